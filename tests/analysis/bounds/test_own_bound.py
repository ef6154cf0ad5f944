"""A researcher's own bound: its constant, its label, and what a `Setting` offers it."""

import inspect
import json
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep import Status, analysis
from sweep.analysis.bounds.own_bound import load_bound
from sweep.analysis.engine import derived, reduction
from sweep.store.variables import MAP


def guess(s, C=1, power=1):
    return C * (s.tail + s.shrinkage_bias + s.noise_var * s.M / s.N**power)


@pytest.fixture(scope="module")
def part(cube):
    return cube.sel(N=slice(60, None)).load()


@pytest.mark.parametrize("bound", [guess, lambda s: guess(s) * (1 + s.delta), lambda s: guess(s) / (s.N > 100)])
@pytest.mark.parametrize("coverage", [0.5, 0.75, 0.95, 1])
def test_the_constant_is_the_least_that_holds(part, bound, coverage):
    fit = analysis.fit_constant(part, bound, coverage)
    constant = float(fit.constant)
    assert not analysis.failures(part, lambda s: constant * bound(s), level=coverage).sizes["cell"]
    failing = analysis.failures(part, lambda s: constant * (1 - 1e-5) * bound(s), level=coverage)
    deciding = tuple(fit[f"deciding_{axis}"].item() for axis in MAP)
    assert deciding in zip(*(failing[axis].values for axis in MAP), strict=True)


def test_the_constants_equal_numpys_in_small_blocks_too(part, monkeypatch):
    ratios = part.risk / sweep.tightness(part, guess).upper
    expected = ratios.quantile(0.75, "trial", method="inverted_cdf").drop_vars("quantile")
    whole = analysis.fit_constant(part, guess, 0.75)
    xr.testing.assert_allclose(whole.by_setting, expected)
    for axis in "NM":
        xr.testing.assert_allclose(whole[f"by_{axis}"], expected.max([dim for dim in MAP if dim != axis]))
    monkeypatch.setattr(reduction, "EAGER_VALUES", 0)
    monkeypatch.setattr(derived, "BLOCK_VALUES", 20)
    xr.testing.assert_identical(analysis.fit_constant(part, guess, 0.75).load(), whole)


def test_a_wrong_rate_shows_as_a_drift(part):
    ridgeless = part.sel(ridge=0, noise_var=0.05, N=slice(240, None))

    def variance(s, M_power=1, N_power=1):
        return sweep.Limits(variance_upper=s.noise_var * s.M**M_power / s.N**N_power)

    right = analysis.fit_constant(ridgeless, variance, component="variance")
    wrong = analysis.fit_constant(ridgeless, partial(variance, M_power=0, N_power=0.5), component="variance")
    assert (float(right.N_exponent), float(right.M_exponent)) == pytest.approx((0, 0), abs=0.06)
    assert (float(wrong.N_exponent), float(wrong.M_exponent)) == pytest.approx((-0.5, 1), abs=0.06)
    chart = sweep.plot.constant_drift(ridgeless, variance, "M", "variance").chart
    assert chart.table.constant[:3].tolist() == right.by_M.values.tolist()


def test_awkward_settings(part, marked):
    assert analysis.fit_constant(part, lambda s: np.where(s.N > 60, 1.0, np.nan)).judged_cells == 2 * 3 * 3 * 4 * 2
    negative = analysis.fit_constant(part, lambda s: s.N - 100)
    assert (negative.constant, negative.deciding_N) == (np.inf, 60) and "No constant" in negative.bound_note
    unresolved = marked(Status.UNRESOLVED, N=240, trial=0).sel(N=slice(60, None))
    assert analysis.fit_constant(unresolved, guess).constant == np.inf
    assert analysis.fit_constant(unresolved, guess, 0.9).constant < np.inf
    one = analysis.fit_constant(part.isel(dict.fromkeys(MAP, 1)), guess)
    assert one.constant == one.by_setting == one.by_N.item() and one.N_exponent.isnull()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["empirical"], "has no constant"), ([lambda s: np.nan], "no upper limit"), ([guess, 95], "coverage = 95")],
)
def test_a_constant_that_cannot_be_fitted_is_explained(part, arguments, words):
    with pytest.raises(sweep.InputError, match=words):
        analysis.fit_constant(part, *arguments)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(inspect.getsource(guess))
    return tmp_path / "mine.py"


def test_the_command_fits_a_bound_with_parameters(cube, part, file, command):
    options = ["--sel=N=60:", "--analysis=fit-constant", f"--bound={file}:guess(C=2)", "--coverage=0.75"]
    rows = json.loads(command("query", cube.encoding["source"], *options, "--format=json").stdout)
    fit = analysis.fit_constant(part, guess, 0.75)
    assert [row["least_constant"] for row in rows] == pytest.approx([*fit.by_N.values / 2, *fit.by_M.values / 2])
    assert (rows[0]["bound"], rows[0]["deciding_N"]) == ("guess(C=2, power=1)", fit.deciding_N)


@pytest.mark.parametrize(
    ("brackets", "words"),
    [("(D=2)", "unexpected keyword"), *((text, "cannot be read") for text in ("(2)", "(C=2", "(C=len('a'))", "()()"))],
)
def test_bad_parameters_are_explained(file, brackets, words):
    with pytest.raises(sweep.InputError, match=words):
        load_bound(f"{file}:guess{brackets}")


@dataclass
class Scaled:
    C: float

    def __call__(self, s):
        return guess(s, self.C)


def scaled(C):
    def bound(s):
        return guess(s, C)

    return bound


@pytest.mark.parametrize(
    ("make", "label"),
    [(lambda C: partial(guess, C=C), "guess(C={}, power=1)"), (Scaled, "Scaled(C={})"), (scaled, "bound(C={})")],
)
def test_a_label_shows_the_parameters(part, make, label):
    found = sweep.query(part, bounds=[make(2), make(np.float64(0.5))])
    xr.testing.assert_allclose(found[f"{label.format(2)}_upper"], 4 * found[f"{label.format(0.5)}_upper"])
    assert label.format(2) in sweep.plot.tightness_map(part, bound=make(2)).chart.title
    assert f"{label.format(2)} upper" in set(sweep.plot.learning_curves(part, make(2)).chart.table.series)


def test_a_plain_function_keeps_its_name_in_a_query(part):
    assert "guess_upper" in sweep.query(part, bounds=[guess, guess])


def test_effective_dimensions_at_any_level(part):
    cell = part.sel(kernel="slow", M=7, N=60, ridge=1e-2, noise_var=0)
    eigenvalues = cell.eigenvalue.values[:7]
    for bound, level, power in [
        (lambda s: s.effective_dimension(), 1e-2, 1),
        (lambda s: s.degrees_of_freedom, 1e-2, 2),
        (lambda s: s.effective_dimension(0), 0, 1),
        (lambda s: s.effective_dimension(1 / s.N, power=3), 1 / 60, 3),
    ]:
        expected = sum((value / (value + level)) ** power for value in eigenvalues)
        assert sweep.tightness(part, bound).upper.sel({a: cell[a] for a in MAP}) == pytest.approx(expected)
    for level in (-1, [1, 2]):
        with pytest.raises(sweep.InputError, match="level of an effective dimension"):
            sweep.tightness(cell, lambda s, level=level: s.effective_dimension(level))


def test_each_field_of_a_setting_is_documented():
    for name in (name for name in vars(sweep.Setting) if not name.startswith("_")):
        member = getattr(sweep.Setting, name)
        assert member.__doc__ and (callable(member) or name in sweep.Setting.__doc__)
