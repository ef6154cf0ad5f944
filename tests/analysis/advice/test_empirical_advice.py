"""The certified N, where the empirical bound gives it."""

import numpy as np
import pytest
from scipy.stats import binom

import sweep
from sweep.analysis.advice.empirical_size import empirical_size
from tests.support import workflow

KERNEL = {"type": "legendre", "spectrum": {"power": 2}, "target": "abs(x)"}
GRID = {"M": [4, 8, 16], "N": [20, 40, 80, 160], "ridge": [1e-4, 1e-3, 1e-2, 1e-1], "noise_var": 0.05}
AXES = ("kernel", "M", "N", "ridge")


@pytest.fixture(scope="module")
def swept(run):
    return run(workflow(KERNEL, **GRID, trials=380, fluctuation=False)).load()


def test_following_the_advice_meets_the_target_on_fresh_draws(run, swept):
    fresh = run(workflow(KERNEL, **GRID, trials=400, fluctuation=False, seed=1)).risk.load()
    # At this target, one draw in ten misses it at N = 40 even with the best setting.
    target = float(fresh.sel(N=40).quantile(0.9, "trial").min())
    shares = []
    for start in range(0, 380, 38):
        (answers,) = sweep.advise(swept.isel(trial=slice(start, start + 38)), target).targets
        certified = answers["certified"]
        assert certified["bound"] == "empirical" and certified["N"] <= 80 < answers["proven"]["N"]
        shares.append(float((fresh.sel({axis: certified[axis] for axis in AXES}) <= target).mean()))
        assert binom.cdf(0, 38, 1 - certified["share"]) == pytest.approx(0.05)
    assert np.mean(shares) >= 0.95


def test_lucky_trials_among_many_settings_certify_nothing(swept):
    """Every setting misses the target in one draw of five, and the settings' trials are independent."""
    cube = swept.isel(trial=slice(19), noise_var=0).drop_vars("summary_trials")
    random, naive, certified = np.random.default_rng(0), 0, 0
    for _ in range(40):
        bias = cube.bias.copy(data=random.uniform(size=cube.bias.shape))
        planted = cube.assign(bias=bias, variance_per_noise=0 * bias)
        naive += bool((bias.max("trial") <= 0.8).any())
        certified += empirical_size(planted, GRID["N"], 0.8) is not None
    assert naive >= 12 and certified <= 2


def test_the_search_ends_at_the_first_size_that_fails(swept):
    cube = swept.isel(trial=slice(19), noise_var=0).drop_vars("summary_trials")
    spoiled = cube.assign(bias=cube.bias.where(cube.N != 40, 1e9))
    assert empirical_size(cube, GRID["N"], 10)["N"] == 20
    assert empirical_size(spoiled, GRID["N"], 10)["N"] == 80


def test_the_advice_says_what_it_rests_on(swept):
    advice = sweep.advise(swept, 0.01)
    certified = advice.targets[0]["certified"]
    setting = swept.risk.sel({axis: certified[axis] for axis in AXES})
    assert certified["risk"] == pytest.approx(np.sort(setting.values.ravel())[361]) and certified["risk"] <= 0.01
    assert "by the empirical bound" in str(advice) and "proven without the trials" in str(advice)
    few = sweep.advise(swept.isel(trial=slice(18)), 0.01)
    assert few.targets[0]["certified"] == few.targets[0]["proven"] and "needs 19 trials" in str(few)
    assert sweep.advise(swept, 1e3).targets[0]["certified"]["bound"] == "certified"
