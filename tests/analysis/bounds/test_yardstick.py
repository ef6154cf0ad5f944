"""Ratios against the 1 − τ quantile, and the empirical bound."""

import json
from fractions import Fraction
from math import ceil

import dask
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep import Status, analysis
from sweep.analysis.engine import reduction
from sweep.bounds.trials import empirical_rank, fewest_trials
from tests.support import workflow

KERNEL = {"type": "legendre", "target": "abs(x)"}
GRID = {"M": [3, 7], "N": [10, 40], "ridge": [1e-4, 1e-2], "fluctuation": False}


@pytest.fixture(scope="module")
def many(run):
    return run(workflow(KERNEL, **GRID, trials=45))


def older(cube):
    """The cube of a store whose summaries have no statistic that depends on τ."""
    return cube.drop_vars([name for name in cube if name.endswith(("_quantile", "_empirical"))])


@pytest.mark.parametrize("component", ["risk", "bias", "variance"])
def test_both_equal_numpys_whether_or_not_they_are_stored(many, component):
    values = many[component].broadcast_like(many.risk).transpose(*many.risk.dims).values
    for cube in (many, older(many), many.drop_vars("summary_trials")):
        maps = sweep.tightness(cube, "cheng", component, against="quantile")
        np.testing.assert_allclose(maps.actual, np.quantile(values, 0.95, axis=-1), rtol=1e-12)
        xr.testing.assert_allclose(maps.upper_ratio, maps.upper / maps.actual)
        xr.testing.assert_equal(maps.coverage, sweep.tightness(cube, "cheng", component).coverage)
        empirical = sweep.tightness(cube, "empirical", component)
        np.testing.assert_allclose(empirical.upper, np.sort(values)[..., 43], rtol=1e-12)
        assert empirical.proven.all() and empirical.coverage.isnull().all() and not empirical.judged.any()


def test_maps_are_lazy_and_read_no_trial(many, monkeypatch):
    eager = sweep.tightness(many, "empirical", against="quantile")
    monkeypatch.setattr(reduction, "EAGER_VALUES", 0)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed before a map was selected")):
        lazy = sweep.tightness(many.drop_vars(["bias", "status"]), "empirical", against="quantile")
    xr.testing.assert_identical(lazy.load(), eager)


def test_a_new_tau_changes_both(run, tmp_path):
    run(workflow(KERNEL, **GRID, trials=10), tmp_path)
    cube = run(workflow(KERNEL, **GRID, trials=10, tau=0.2), tmp_path)
    maps = sweep.tightness(cube, "empirical", against="quantile")
    np.testing.assert_allclose(maps.upper, np.sort(cube.risk.values)[..., 8], rtol=1e-12)
    np.testing.assert_allclose(maps.actual, np.quantile(cube.risk.values, 0.8, axis=-1), rtol=1e-12)


@given(st.integers(1, 5000), st.integers(1, 999))
def test_the_rank_is_that_of_exact_arithmetic(count, thousandths):
    rank = ceil((count + 1) * (1 - Fraction(thousandths, 1000)))
    assert empirical_rank(count, thousandths / 1000) == rank
    assert (count >= fewest_trials(thousandths / 1000)) == (rank <= count)


def test_it_covers_the_draws_of_another_seed(run):
    grid = {"M": 7, "N": [10, 40], "ridge": 1e-4, "noise_var": 0.05, "fluctuation": False}
    made, fresh = (run(workflow(KERNEL, **grid, trials=950, seed=seed)).load() for seed in (1, 2))
    bounds = [sweep.tightness(made.isel(trial=slice(at, at + 19)), "empirical").upper for at in range(0, 950, 19)]
    # With 19 trials the chance is exactly 0.95, and this estimate of it has a standard error of 0.012.
    covered = (fresh.risk <= xr.concat(bounds, "sweep")).mean(["sweep", "trial"])
    assert covered.values == pytest.approx(0.95, abs=0.03)


def test_too_few_trials_give_nan_and_say_how_many(cube, many, command):
    for few in (cube, many.isel(trial=slice(18))):
        for component in ("risk", "variance"):
            maps = sweep.tightness(few, "empirical", component)
            assert maps.upper.isnull().all() and not maps.proven.any() and "needs 19 trials" in maps.bound_note
    assert "needs 19 trials" in sweep.plot.tightness_map(cube, bound="empirical").chart.subtitle
    assert "needs 19 trials" in sweep.plot.learning_curves(cube, "empirical").chart.subtitle
    result = command("query", cube.encoding["source"], "--bound", "empirical", "--format", "json")
    assert json.loads(result.stdout) and "needs 19 trials at τ = 0.05, and has 12" in result.stderr


@pytest.mark.parametrize(
    ("status", "count", "expected"),
    [
        (Status.PENDING, 26, 45),
        (Status.PENDING, 27, np.nan),
        (Status.UNRESOLVED, 1, 45),
        (Status.UNRESOLVED, 2, np.inf),
        (Status.FAILED, 1, np.nan),
    ],
)
def test_trials_without_a_number(many, status, count, expected):
    cell = many.isel(M=0, N=0, ridge=0, noise_var=0, kernel=0).drop_vars("summary_trials").load()
    bias = np.where(np.arange(45) < count, np.nan, np.arange(1.0, 46))
    codes = np.where(np.isnan(bias), status, Status.DONE)
    cell = cell.assign(status=("trial", codes), bias=("trial", bias), variance_per_noise=("trial", 0 * bias))
    np.testing.assert_equal(sweep.tightness(cell, "empirical").upper.item(), expected)


def test_it_competes_only_if_asked(many):
    assert "empirical" not in analysis.tightest(many).bounds
    asked = analysis.tightest(many, ["certified", "empirical"], against="quantile")
    assert (asked.holding == "empirical").all() and (asked.proven == "empirical").all()
    xr.testing.assert_allclose(asked.holding_ratio, (asked.holding_value / many.risk_quantile).compute())
    assert (analysis.tightest(many, ["certified", "empirical"], level=1).holding == "certified").all()
    assert analysis.failures(many, "empirical").judged_cells == 0
    limits = analysis.decay_exponents(many, "empirical").limit
    np.testing.assert_equal(limits.sel(curve="empirical").values, limits.sel(curve="actual").values)


def test_every_interface_takes_the_quantile(many, command, tmp_path):
    cell = {"kernel": "k", "M": 7, "N": 40, "ridge": 1e-2, "noise_var": 0.05}
    quantile = np.quantile(many.risk.sel(cell).values, 0.95)
    ratio = pytest.approx(float(sweep.tightness(many.sel(cell)).upper) / quantile)
    found = sweep.query(many, cell, bounds="certified", against="quantile")
    assert (float(found.risk_quantile), float(found.certified_upper_ratio)) == (pytest.approx(quantile), ratio)
    assert float(analysis.along(many, bounds="certified", against="quantile").sel(cell).certified_upper_ratio) == ratio
    assert analysis.tightness_map(many, "N", "M", against="quantile", ridge=1e-2).upper_ratio[-1, -1].item() == ratio
    chart = sweep.plot.tightness_map(many, "N", "M", against="quantile", ridge=1e-2).chart
    assert chart.table.ratio.iloc[-1] == ratio and "95% quantile" in chart.color_bar.label
    exported = sweep.export(many, tmp_path / "ratios.nc", cell, bounds="certified", against="quantile")
    assert float(xr.load_dataset(exported).certified_upper_ratio) == ratio
    options = [f"--sel={axis}={value}" for axis, value in cell.items()]
    result = command("query", many.encoding["source"], *options, "--bound=certified", "--against=quantile")
    assert "quantile" in result.stdout and f"{quantile:.4g}" in result.stdout
    assert any("× the 95% quantile of the risk" in sentence for sentence in analysis.findings(many))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"against": "quantiles"}, "Did you mean 'quantile'"),
        ({"against": "quantile", "analysis": "coverage"}, "has no ratios"),
        ({"coverage": 0.9}, "Only the analyses"),
        ({"coverage": 95, "analysis": "failures"}, "coverage = 95"),
        ({"analysis": "fit-constant"}, "needs a bound"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(many, options, words):
    with pytest.raises(sweep.InputError, match=words):
        sweep.query(many, **options)
