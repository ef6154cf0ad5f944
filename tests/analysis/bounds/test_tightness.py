"""`sweep.tightness` and `sweep.summary`: stored summaries, selections, laziness and awkward trials."""

import dask
import numpy as np
import pytest
import xarray as xr

import sweep
from sweep import Status
from sweep.analysis.engine import reduction
from sweep.bounds.registry import BOUNDS
from tests.support import workflow

CELL = {"kernel": "k", "M": 3, "N": 40, "ridge": 1e-3, "noise_var": 0.05}


@pytest.fixture(scope="module")
def cube(run):
    kernel = {"type": "legendre", "target": "abs(x)"}
    return run(workflow(kernel, M=[3, 7, 40], N=[5, 40, 900], noise_var=[0, 0.01, 0.05, 0.1, 1], trials=7, sharp=True))


@pytest.fixture
def planted(cube):
    """One cell with risks 1 to 7 and the given statuses, without stored summaries."""
    cell = cube.sel(CELL).drop_vars("summary_trials").load()

    def plant(*statuses):
        status = np.array([Status.DONE] * (7 - len(statuses)) + list(statuses), "int8")
        bias = np.where(status == Status.DONE, np.arange(1.0, 8), np.nan)
        return cell.assign(status=("trial", status), bias=("trial", bias), variance_per_noise=("trial", 0 * bias))

    return plant


def constant(value):
    return lambda s: value + 0 * s.N


@pytest.mark.parametrize("bound", [name for name, bound in BOUNDS.items() if not bound.loss])
def test_stored_summaries_equal_those_from_trials(cube, bound):
    loaded = cube.compute()
    assert (loaded.status == Status.UNRESOLVED).any()
    for component in ("risk", "bias", "variance"):
        from_trials = sweep.tightness(loaded.drop_vars("summary_trials"), bound, component)
        xr.testing.assert_allclose(sweep.tightness(loaded, bound, component), from_trials, rtol=1e-12)


def test_summaries_equal_xarrays_own(cube):
    resolved = cube.sel(ridge=[1e-3]).compute()
    for component in ("risk", "bias", "variance"):
        found, values = sweep.summary(resolved, component), resolved[component]
        for name, share in (("q25", 0.25), ("median", 0.5), ("q75", 0.75)):
            assert abs(found[name] - values.quantile(share, "trial")).max() < 1e-12
        assert abs(found["mean"] - values.mean("trial")).max() < 1e-12
    xr.testing.assert_allclose(sweep.summary(resolved)["std"], resolved.risk.std("trial", ddof=1))


def test_coverage_is_the_share_of_trials_inside(cube):
    maps, risk = sweep.tightness(cube, "cheng_sums"), cube.risk.fillna(np.inf)
    expected = ((risk <= maps.upper * (1 + 1e-6)) & (risk >= maps.lower * (1 - 1e-6))).mean("trial")
    xr.testing.assert_allclose(maps.coverage, expected.compute())
    assert ((maps.coverage > 0) & (maps.coverage < 1)).any()


def test_selecting_before_or_after_is_the_same(cube):
    picks = {"kernel": "k", "M": [40, 3], "noise_var": 0.1}
    xr.testing.assert_allclose(sweep.tightness(cube.sel(picks)), sweep.tightness(cube).sel(picks))


def test_a_subset_of_trials_does_not_use_the_stored_summaries(cube):
    few = cube.sel(CELL).isel(trial=slice(2))
    maps = sweep.tightness(few)
    assert (maps.trials, maps.actual) == (2, pytest.approx(few.risk.values.mean()))


def test_a_large_cube_gives_lazy_maps(cube, monkeypatch):
    eager = sweep.tightness(cube)
    monkeypatch.setattr(reduction, "EAGER_VALUES", 0)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed before a map was selected")):
        lazy = sweep.tightness(cube).sel(N=[900, 5], noise_var=1)
    xr.testing.assert_identical(lazy.load(), eager.sel(N=[900, 5], noise_var=1))


def test_pending_trials_are_left_out(planted):
    maps = sweep.tightness(planted(Status.PENDING, Status.PENDING), constant(4))
    assert (maps.trials, maps.actual, maps.coverage) == (5, 3, 0.8)


def test_an_unresolved_trial_is_the_worst_one(planted):
    cell = planted(Status.UNRESOLVED, Status.UNRESOLVED)
    summary = sweep.summary(cell)
    assert (summary["median"], summary.q75) == (4, np.inf)
    assert np.isnan(summary["mean"])
    assert sweep.tightness(cell, constant(1e300)).coverage == 5 / 7
    assert sweep.tightness(cell, lambda s: sweep.Limits(risk_lower=0.0)).coverage == 5 / 7
    assert sweep.tightness(cell, constant(np.inf)).coverage == 1


def test_a_failed_trial_spoils_its_summaries(planted):
    maps = sweep.tightness(planted(Status.FAILED), constant(4))
    assert np.isnan([maps.actual, maps.coverage]).all()


def test_a_value_within_the_contract_of_a_bound_is_inside_it(planted):
    assert sweep.tightness(planted(), constant(7 * (1 - 5e-7))).coverage == 1
    assert sweep.tightness(planted(), constant(7 * (1 - 5e-6))).coverage == 6 / 7


def test_a_users_bound_sees_the_spectrum_and_each_draw(cube):
    def own(s):
        trace = s.total(s.eigenvalues / (s.eigenvalues + s.ridge))
        return sweep.Limits(variance_upper=s.noise_var * trace / (s.N * (1 - s.delta)), proven=s.delta < 1)

    cell = cube.sel(CELL)
    eigenvalues = 3 / (np.pi * np.arange(1, 4)) ** 2
    by_draw = 0.05 * np.sum(eigenvalues / (eigenvalues + 1e-3)) / (40 * (1 - cell.delta.values))
    maps = sweep.tightness(cell, own, "variance")
    assert (maps.upper, maps.coverage, maps.proven) == (pytest.approx(np.median(by_draw)), 1, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"bound": "chang"}, "Did you mean 'cheng'"), ({"component": "noise"}, "risk, bias, variance")],
)
def test_unknown_names_list_the_choices(cube, arguments, words):
    with pytest.raises(sweep.InputError, match=words):
        sweep.tightness(cube, **arguments)


@pytest.mark.parametrize(("own", "words"), [(lambda s: None, "returned None"), (lambda s: s.eigenvalues, "`total`")])
def test_a_malformed_bound_is_explained(cube, own, words):
    with pytest.raises(sweep.InputError, match=words):
        sweep.tightness(cube, own)


def test_the_per_draw_bound_asks_for_fluctuation(run):
    with pytest.raises(sweep.InputError, match="fluctuation = true"):
        sweep.tightness(run(workflow(fluctuation=False)), "per_draw")


def test_a_bound_from_the_training_error_counts_unresolved_trials_as_misses(planted):
    maps = sweep.tightness(planted(*[Status.UNRESOLVED] * 7), "mohri")
    assert (maps.judged, maps.coverage) == (7, 0)
    assert np.isnan(maps.upper)


def test_summaries_that_are_half_written_are_not_used(cube):
    late = cube.sel(noise_var=1)
    torn = late.assign({name: late[name] * np.nan for name in ("bias_median", "variance_per_noise_median")})
    xr.testing.assert_allclose(sweep.tightness(torn, component="bias"), sweep.tightness(late, component="bias"))


@pytest.mark.parametrize("bound", ["certified", "per_draw"])
@pytest.mark.parametrize("where", [{"component": "bias"}, {"component": ["bias"]}, {"bound": ["bach"]}])
def test_a_selection_without_the_bounds_summaries_is_judged_from_its_trials(cube, bound, where):
    found = sweep.tightness(cube.sel(where, drop=True), bound)
    xr.testing.assert_allclose(found, sweep.tightness(cube, bound), rtol=1e-12)


@pytest.mark.parametrize(("name", "remedy"), [("holdout_bias", "table"), ("train_bais", "train_bias")])
def test_a_bound_that_reads_a_missing_variable_is_told_how_to_get_it(cube, name, remedy):
    with pytest.raises(sweep.InputError, match=f"The cube has no {name}.*{remedy}"):
        sweep.tightness(cube, lambda s: s.read(name))
