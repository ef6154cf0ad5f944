"""Each workflow still shows what docs/findings.md says of it."""

from pathlib import Path

import numpy as np
import pytest

import sweep
from sweep import analysis

WORKFLOWS = Path(__file__).parents[2] / "workflows"


def test_the_theorems_lower_bound_fails_at_large_N(run):
    failed = analysis.failures(run(WORKFLOWS / "table1.toml").sel(kernel="tntk"), "cheng")
    assert set(failed.ridge.values) == {0.01} and failed.N.min() == 10_000
    assert (failed.lower > failed.actual).all() and (failed.coverage == 0).all()


def test_the_ridgeless_bound_fails_at_a_large_rank(run):
    cube = run(WORKFLOWS / "ridgeless.toml").sel(M=31, ridge=0, noise_var=0)
    assert analysis.coverage(cube, "cheng_ridgeless", "bias").high.max() < 0.3
    assert analysis.fluctuation(cube).below_rate.max() == 0


def test_bachs_bound_fails_outside_the_span(run):
    cube = run(WORKFLOWS / "outside_span.toml").sel(M=16, N=10_000, ridge=1e-6, noise_var=0)
    assert sweep.tightness(cube, "bach").coverage.values.tolist() == [1, 0, 0]


def test_the_best_ridge_is_a_power_of_N(run):
    best = analysis.best_ridge(run(WORKFLOWS / "scaled_ridge.toml")).best_ridge.squeeze()
    assert np.polyfit(np.log(best.N), np.log(best), 1)[0] == pytest.approx(-0.75, abs=0.02)


def test_ridge_lowers_and_then_removes_the_peak(run):
    peaks = analysis.double_descent(run(WORKFLOWS / "double_descent.toml").sel(M=16)).squeeze()
    np.testing.assert_array_equal(peaks.peak_N, [16, 16, 16, 12, np.nan])
