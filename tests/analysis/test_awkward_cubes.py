"""Every analysis on every awkward store, and on stores too large to compute at once."""

import json
import re

import pytest
import xarray as xr

import sweep
from sweep import analysis
from sweep.analysis.engine import derived, reduction

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MAIN_RESULT = {
    "tightness_map": "actual",
    "coverage": "low",
    "tightest": "holding_value",
    "learning_curves": "median",
    "best_ridge": "best_ridge",
    "double_descent": "peak",
    "decay_exponents": "exponent",
    "fluctuation": "median",
    "spectrum": "beyond",
    "training": "median",
}


@pytest.mark.parametrize("name", MAIN_RESULT)
def test_nothing_finished_gives_no_number(unstarted, name):
    assert getattr(analysis, name)(unstarted)[MAIN_RESULT[name]].isnull().all()


def test_nothing_finished_gives_no_finding_and_no_advice(unstarted):
    assert analysis.failures(unstarted).sizes == {"cell": 0}
    assert analysis.findings(unstarted)[0].startswith("No setting has a finite median")
    advice = sweep.advise(unstarted, 0.1)
    assert {row["kernel"] for row in advice.rows} == {None}
    assert [(target["reachable"], target["measured"]) for target in advice.targets] == [(None, None)] * 2
    assert "still wait" in str(advice)


def test_one_cell_with_zero_risk(lone):
    assert analysis.tightness_map(lone).actual.values.tolist() == [[0]]
    assert analysis.best_ridge(lone).best_ridge.item() == 0
    assert analysis.tightest(lone).holding_value.item() == 0
    assert analysis.double_descent(lone).peak.isnull().all()
    assert analysis.decay_exponents(lone).exponent.isnull().all()
    assert not re.search(r"\b(nan|inf)\b", " ".join(analysis.findings(lone)))
    (row,) = json.loads(json.dumps(sweep.advise(lone, 1e-9).to_dict(), allow_nan=False))["best"]
    assert (row["risk"], row["stderr"], row["smallest_M"]) == (0, None, 3)


@pytest.mark.parametrize(
    ("name", "remedy"), [("fluctuation", "fluctuation = true"), ("holdout", "holdout above 0"), ("groups", "groups =")]
)
def test_what_was_not_swept_gets_its_remedy(lone, name, remedy):
    with pytest.raises(sweep.InputError, match=remedy):
        getattr(analysis, name)(lone)


@pytest.mark.parametrize("name", ["coverage", "tightest", "best_ridge", "decay_exponents", "fluctuation"])
def test_selecting_before_or_after_is_the_same_even_when_lazy(cube, monkeypatch, name):
    cube, place = cube.compute(), {"kernel": "fast", "M": [3, 15], "noise_var": 0.05}
    before = getattr(analysis, name)(cube.sel(place))
    monkeypatch.setattr(reduction, "EAGER_VALUES", 0)
    monkeypatch.setattr(derived, "EAGER_VALUES", 0)
    monkeypatch.setattr(derived, "BLOCK_VALUES", 200)
    after = getattr(analysis, name)(cube)
    xr.testing.assert_equal(after.sel({dim: at for dim, at in place.items() if dim in after.dims}).compute(), before)


def test_a_large_cube_computes_only_the_selected_cells(cube, monkeypatch):
    monkeypatch.setattr(reduction, "EAGER_VALUES", 0)
    monkeypatch.setattr(derived, "EAGER_VALUES", 0)
    seen = set()

    def watched(s):
        seen.update(s.N.ravel())
        return 1.0

    results = [
        analysis.tightest(cube, watched),
        analysis.coverage(cube, watched),
        analysis.along(cube, bounds=watched, M=7),
    ]
    assert not seen
    for result in results:
        result.sel(N=60).load()
    assert seen == {60}


def test_findings_give_the_cubes_own_numbers(cube):
    text, last = " ".join(analysis.findings(cube)), cube.risk_median.sel(N=3840, noise_var=0.05)
    assert f"least median risk is {float(last.min()):.3g}" in text
    assert f"in {cube.risk_median.size} of {cube.risk_median.size} settings" in text
    assert f"cheng_sums in {analysis.failures(cube, 'cheng_sums').sizes['cell']} of" in text
    assert "double-descent peak" in text and "sample" not in text


@pytest.mark.parametrize("status", [sweep.Status.FAILED, sweep.Status.UNRESOLVED, sweep.Status.PENDING])
def test_findings_pass_over_cells_without_numbers(marked, status):
    text = " ".join(analysis.findings(marked(status, N=3840).sel(kernel="slow")))
    assert "N = 960" in text and "nan" not in text
    assert ("still wait" in text) == (status == sweep.Status.PENDING)
