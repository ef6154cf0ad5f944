"""The sharp bound as users meet it: its coverage, its tightness, and its stage of a sweep."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from sweep.bounds.sharp.summaries import sharp_summaries
from sweep.store.arrays import Store
from sweep.store.storage.location import Location
from tests.bounds.sharp.test_inequalities import table
from tests.support import problem_of, workflow

TAU = 0.2
SERIES = {"power": 1, "modes": 40}
KERNELS = {
    "inside": {"type": "tntk", "target": "cos(x)"},
    "kink": {"type": "legendre", "target": "abs(x)"},
    "jump": {"type": "fourier", "spectrum": {"geometric": 0.3}, "target": "1e-20*sign(x - 1)"},
    "gaussian": {"type": "gaussian", "spectrum": {"power": 2}, "target": SERIES},
    "globe": {"type": "sphere", "dim": 3, "kernel": "ntk", "target": SERIES},
    "sphere": {"type": "sphere", "dim": 12, "kernel": "rbf", "target": SERIES},
    "corners": {"type": "hypercube", "dim": 6, "kernel": "rbf", "target": SERIES},
    "cube": {"type": "hypercube", "dim": 20, "kernel": "rbf", "target": SERIES},
    "zero": {"type": "legendre", "target": {"coefficients": [0]}},
    "table": table(1500),
}
DIAMONDS = {"type": "table", "data": str(Path(__file__).parents[3] / "data" / "diamonds.csv"), "target": "price"}


@pytest.fixture(scope="module")
def cube(run):
    grid = {"M": [1, 7, 20], "N": [1, 7, 20, 200, 1500], "ridge": [0, 1e-14, 1e-6, 1e-3, 1e-2, 10]}
    return run(workflow(kernels=KERNELS, trials=40, tau=TAU, fluctuation=False, **grid) | {"sharp": True})


@pytest.mark.parametrize("component", ["risk", "bias", "variance"])
def test_covers_every_cell_and_is_never_above_certified(cube, component):
    maps = sweep.tightness(cube, "sharp", component).load()
    assert maps.proven.all()
    assert (maps.coverage >= 1 - TAU).all()
    assert np.isfinite(maps.upper.sel(ridge=slice(1e-14, None))).all()
    assert (maps.upper <= sweep.tightness(cube, "certified", component).upper).all()


def test_is_tight_for_every_kernel_once_there_are_enough_samples(cube):
    ratios = sweep.tightness(cube, "sharp").upper_ratio.sel(M=7, N=1500, ridge=1e-3, noise_var=0.05)
    assert (ratios < 1.25).all()


@pytest.mark.parametrize(
    ("kernel", "cell", "ceiling"),
    [
        ({"type": "tntk", "target": "cos(x)"}, (7, 200, 1e-3, 0.05), 1.25),
        ({"type": "legendre", "target": {"coefficients": [1 / 3, 0, 2 / 3]}}, (7, 200, 1e-3, 0.05), 3.81),
        ({"type": "legendre", "target": "abs(x)"}, (64, 300, 10**-2.5, 0.1), 2.63),
        ({"type": "fourier", "spectrum": {"power": 2}, "target": "abs(x - pi)"}, (64, 300, 10**-2.25, 0.1), 2.14),
        (DIAMONDS | {"kernel": "rbf", "lengthscale": 10, "features": "nystroem"}, (64, 1200, 10**-5.5, 0), 20),
    ],
)
def test_is_tighter_than_a_plain_evaluation_of_the_proof(run, kernel, cell, ceiling):
    grid = dict(zip(("M", "N", "ridge", "noise_var"), cell, strict=True))
    cube = run(workflow(kernel, trials=50, fluctuation=False, **grid) | {"sharp": True})
    assert 1 < sweep.tightness(cube, "sharp").upper_ratio.item() < ceiling


@pytest.mark.parametrize("label", ["kink", "gaussian", "globe", "cube"])
def test_the_statistics_tend_to_the_populations_errors_at_any_ridge(label):
    problem, ridges = problem_of(KERNELS[label], 30), np.array([0, 1e-300, 1e-30, 1e-12, 1e-4, 1, 1e12])
    found = sharp_summaries(problem, 30, np.array([10**10]), ridges, 0.05)
    kept = problem.eigenvalues / (problem.eigenvalues + ridges[:, None])
    bias = problem.remainder + (1 - kept) ** 2 @ problem.coefficients**2
    np.testing.assert_allclose(found["bias"].mean[0], bias, rtol=1e-4)
    np.testing.assert_allclose(found["variance"].mean[0], np.sum(kept**2, axis=1) / 1e10, rtol=1e-4)


def test_turning_it_on_repeats_no_trial(run, tmp_path):
    plain = workflow(M=[3, 7], N=[10, 60], ridge=[0, 1e-3], trials=3)
    store = shutil.copytree(run(plain).encoding["source"], tmp_path / "cube.zarr")
    with pytest.raises(sweep.InputError, match="sharp = true"):
        sweep.tightness(store, "sharp")
    written = {path: path.stat().st_mtime_ns for name in ("bias", "status") for path in (store / name / "c").rglob("*")}
    assert_same_results(run(plain | {"sharp": True}, store), run(plain | {"sharp": True}))
    assert written and written == {path: path.stat().st_mtime_ns for path in written}
    assert "sharp_tau" in run(plain, store) and sweep.verify(store) == []


def test_growth_keeps_finished_ranks_and_no_value_depends_on_the_grid(run, cube):
    kernels = {label: KERNELS[label] for label in ("kink", "gaussian", "table")}
    settings = {"kernels": kernels, "trials": 1, "tau": TAU, "N": 200, "ridge": 1e-3, "fluctuation": False}
    small = run(workflow(M=7, **settings) | {"sharp": True}).load()
    for name in (name for name in small.data_vars if name.startswith("sharp_")):
        xr.testing.assert_allclose(*xr.align(small[name], cube[name]), rtol=1e-7, atol=0)
    store = small.encoding["source"]
    Store(Location.of(store), writable=True).write("sharp_bias_sd", {}, 123.0)
    grown = run(workflow(M=[7, 20], **settings), store).sharp_bias_sd
    assert (grown.sel(M=7) == 123).all() and (grown.sel(M=20) < 100).all()


def test_falls_back_on_certified_where_the_moments_are_unknown(run):
    kernels = {"tiny": table(3), "hermite": {"type": "hermite", "kernel": "rbf", "target": "x"}}
    cube = run(workflow(kernels=kernels, M=2, N=[2, 5], ridge=0.1) | {"sharp": True})
    found, certified = (sweep.tightness(cube, bound) for bound in ("sharp", "certified"))
    xr.testing.assert_equal(found.upper, certified.upper)
    assert found.proven.values.any(axis=(1, 3, 4)).tolist() == [[True, False], [False, False]]
