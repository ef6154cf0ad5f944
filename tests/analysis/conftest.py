import shutil
from pathlib import Path

import numpy as np
import pytest

import sweep
from tests.support import workflow


@pytest.fixture(scope="session")
def cube(run):
    """Two kernels with one target, on both sides of N = M, with λ = 0."""
    kernels = {
        "slow": {"type": "fourier", "spectrum": {"power": 1}, "target": {"power": 1.5, "modes": 64}},
        "fast": {"type": "fourier", "spectrum": {"power": 3}, "target": {"power": 1.5, "modes": 64}},
    }
    sizes = [3, 7, 15, 60, 240, 960, 3840]
    return run(workflow(M=[3, 7, 15], N=sizes, ridge=[0, 1e-4, 1e-2, 1], trials=12, kernels=kernels))


@pytest.fixture(scope="session")
def trials(cube):
    """That cube's risk in memory, with +∞ for an unresolved trial."""
    return cube.risk.where(cube.status != sweep.Status.UNRESOLVED, np.inf).compute()


@pytest.fixture(scope="session")
def swept(run):
    """Swept parameters, and a label that a spreadsheet would run."""
    kernels = {
        "=SUM(1,2)": {"type": "tntk", "target": "cos(x)"},
        "p": {"type": "legendre", "spectrum": {"power": [1, 2, 3]}, "target": {"power": [1, 2], "modes": 16}},
    }
    return run(workflow(M=[3, 5], N=[20, 40], trials=3, kernels=kernels))


@pytest.fixture(scope="session")
def lone(run):
    """One cell, with zero risk and no δ."""
    return run(workflow(M=3, N=20, ridge=0, noise_var=0, trials=1, fluctuation=False))


@pytest.fixture(scope="session")
def unstarted(run, tmp_path_factory):
    """A store in which nothing is finished."""
    store = tmp_path_factory.mktemp("unstarted") / "store.zarr"
    cube = run(workflow(), store)
    for name in cube.data_vars:
        shutil.rmtree(Path(store, name, "c"), ignore_errors=True)
    return sweep.open(store)


@pytest.fixture(scope="session")
def marked(cube):
    """The cube in memory, with the trials at a selection given another status, and no summaries."""
    loaded = cube.compute()
    loaded.summary_trials[...] = 0

    def marked(status, **where):
        copy = loaded.copy(deep=True)
        copy.status.loc[where] = status
        for name in ("bias", "variance_per_noise", "train_bias", "train_variance_per_noise", "risk", "variance"):
            copy[name].loc[where] = np.nan
        return copy

    return marked
