import numpy as np
import pytest
from scipy.stats import binomtest

import sweep
from sweep import analysis


def constant(value, proven=False):
    return lambda s: sweep.Limits(risk_upper=value, proven=proven)


def test_the_interval_is_clopper_and_pearsons(cube, trials):
    found = analysis.coverage(cube, constant(0.09), confidence=0.9)
    inside = (trials <= 0.09).sum("trial")
    assert {0, 12} < set(inside.values.ravel())
    for count in np.unique(inside):
        interval, cells = binomtest(count, 12).proportion_ci(0.9), inside.values == count
        np.testing.assert_allclose(found.low.values[cells], interval.low)
        np.testing.assert_allclose(found.high.values[cells], interval.high)


def test_an_undefined_bound_has_no_interval(cube):
    found = analysis.coverage(cube.sel(ridge=0), "bach")
    assert found[["coverage", "low", "high"]].to_dataarray().isnull().all()


def test_failures_are_the_cells_with_too_few_trials_inside(cube, trials):
    found = analysis.failures(cube, constant(0.09), level=0.75)
    share = (trials <= 0.09).mean("trial").to_series()
    assert set(zip(*(found[dim].values for dim in share.index.names), strict=True)) == set(share.index[share < 0.75])
    assert (np.diff(found.coverage) >= 0).all()
    assert found.significant[0] and not found.significant[-1]
    assert found.attrs["judged_cells"] == len(share)


def test_the_certified_bound_fails_nowhere(cube):
    assert analysis.failures(cube).sizes == {"cell": 0}


def test_tightest_among_a_users_bounds(cube, trials):
    bounds = {
        "none": constant(np.nan),
        "vacuous": constant(np.inf, True),
        "far": constant(50, True),
        "near": constant(1),
    }
    found, worst = analysis.tightest(cube, bounds), trials.max("trial")
    np.testing.assert_array_equal(found.holding, np.select([worst <= 1, worst <= 50], ["near", "far"], ""))
    assert set(found.holding.values.ravel()) == {"near", "far", ""}
    assert (found.proven == "far").all()
    np.testing.assert_allclose(found.proven_ratio, 50 / cube.risk_median)


@pytest.mark.parametrize(("side", "choose"), [("upper", min), ("lower", max)])
def test_tightest_of_the_built_in_bounds(cube, side, choose):
    cell = cube.sel(kernel="slow", M=7, N=3840, ridge=1e-2, noise_var=0.05).compute()
    found = analysis.tightest(cell, side=side)
    each = {name: sweep.tightness(cell, name) for name in cube.bound.values if name != "sharp"}
    for kind, eligible in (("holding", lambda t: t.coverage == 1), ("proven", lambda t: t.proven)):
        values = {name: float(t[side]) for name, t in each.items() if eligible(t) and np.isfinite(t[side])}
        assert len(values) > 1
        assert found[kind].item() == choose(values, key=values.get)


def test_a_bound_for_only_some_draws_does_not_hold(cube):
    def lucky(s):
        return np.where(s.delta < np.median(s.delta, axis=-1, keepdims=True), 1e6, np.nan)

    assert (analysis.tightest(cube.sel(N=60), lucky).holding == "").all()


def test_bounds_with_one_name_stay_apart(cube):
    bounds = [constant(9), constant(8), constant(8), "cheng", "cheng"]
    labels = ["<lambda>(proven=False, value=9)", "<lambda>(proven=False, value=8)", "<lambda>(proven=False, value=8)'"]
    assert analysis.tightest(cube.sel(N=60, ridge=1), bounds).attrs["bounds"] == [*labels, "cheng"]
