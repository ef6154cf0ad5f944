"""A store as the first release wrote it. Never regenerate the fixture: every later release must open it, whole."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sweep
from sweep.bounds.registry import TRUE_BOUNDS
from tests.support import workflow

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format_1.zarr"
X = np.arange(40.0)
TABLE = pd.DataFrame({"a": X % 7, "b": X % 11, "site": np.where(X < 12, "north", "south"), "y": X % 5 + X % 7})
KERNELS = {
    "legendre": {"type": "legendre", "target": "abs(x)"},
    "table": {"type": "table", "data": TABLE, "target": "y", "kernel": "linear", "groups": "site"},
}


def written(sizes):
    """The fixture ran N = [20, 50], and then grew by N = 4."""
    return workflow(kernels=KERNELS, M=[2, 20], N=sizes, ridge=[0, 1e-3], trials=3)


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old.zarr")


def test_it_opens_whole_and_equals_a_fresh_run(store, run):
    with warnings.catch_warnings(action="error"):
        assert list(xr.open_zarr(store).load().N) == [20, 50, 4]
    assert sweep.verify(store) == []
    old, fresh = sweep.open(store), run(written([4, 20, 50]))
    assert set(np.unique(old.status)) == {sweep.Status.DONE, sweep.Status.UNRESOLVED, sweep.Status.UNDEFINED}
    results = ["status", "risk", "train_error", "holdout_error", "group_error", "delta", "risk_median", "eigenvalue"]
    xr.testing.assert_allclose(old[results], fresh[results], rtol=1e-6)
    for bound in TRUE_BOUNDS:
        xr.testing.assert_allclose(sweep.tightness(old, bound), sweep.tightness(fresh, bound), rtol=1e-6)


def test_it_grows(store, run):
    larger = written([4, 10, 20, 50]) | {"trials": 4}
    xr.testing.assert_allclose(run(larger, store).risk, run(larger).risk, rtol=1e-6)
