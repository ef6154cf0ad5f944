"""Stores as earlier releases wrote them. Never regenerate a fixture: every later release must open it, whole."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from sweep.bounds.registry import TRUE_BOUNDS
from sweep.store.layout import FORMAT_VERSION
from tests.faults import snapshot
from tests.support import workflow

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format_1.zarr"
FIXTURE_2 = FIXTURE.with_name("format_2.zarr")
X = np.arange(40.0)
TABLE = pd.DataFrame({"a": X % 7, "b": X % 11, "site": np.where(X < 12, "north", "south"), "y": X % 5 + X % 7})
KERNELS = {
    "legendre": {"type": "legendre", "target": "abs(x)"},
    "table": {"type": "table", "data": TABLE, "target": "y", "kernel": "linear", "groups": "site"},
}


def written(sizes):
    """Each fixture ran N = [20, 50], and then grew by N = 4."""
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
    for bound in (name for name in TRUE_BOUNDS if name != "sharp"):
        xr.testing.assert_allclose(sweep.tightness(old, bound), sweep.tightness(fresh, bound), rtol=1e-6)


def test_every_stored_value_is_shown(store):
    raw, cube = xr.open_zarr(store).sortby("N"), sweep.open(store)
    for name in ("shift_norm", "filtered_shift_norm"):
        raw[name] = raw[name].where(raw.status == sweep.Status.DONE)
    xr.testing.assert_equal(cube[list(raw)], raw)


@pytest.mark.parametrize("changes", [{}, {"trials": 4, "sharp": True, "grid": written([4, 10, 20, 50])["grid"]}])
def test_it_resumes_or_grows_and_gains_the_new_variables(store, run, changes):
    asked = written([4, 20, 50]) | changes
    assert "unseen_error" not in sweep.open(store)
    assert_same_results(run(asked, store), run(asked))
    assert sweep.status(store)["format_version"] == FORMAT_VERSION and sweep.verify(store) == []
    before = snapshot(store)
    run(asked, store)
    assert snapshot(store) == before


@pytest.mark.parametrize("fixture", [FIXTURE, FIXTURE_2], ids=lambda path: path.stem)
def test_it_gains_a_table_with_classes(fixture, run, tmp_path):
    store, added = (
        shutil.copytree(fixture, tmp_path / "old.zarr"),
        {"classes": KERNELS["table"] | {"task": "classification"}},
    )
    before, asked = sweep.open(store).risk.load(), written([4, 20, 50])
    cube, fresh = run(asked | {"kernels": KERNELS | added}, store), run(asked | {"kernels": added})
    names = ["risk_median", "unseen_error", "unseen_group_confusion"]
    xr.testing.assert_equal(cube[names].sel(kernel=["classes"]), fresh[names])
    xr.testing.assert_allclose(cube.risk.sel(kernel=before.kernel), before, rtol=1e-6)
    assert fresh.unseen_error.notnull().any() and sweep.verify(store) == []


def test_a_table_that_the_workflow_has_dropped_keeps_its_results(store, run):
    names = ["risk", "holdout_error", "group_error", "risk_median", "gram_floor", "delta"]
    before = sweep.open(store)[names].compute()
    cube = run(written([4, 20, 50]) | {"kernels": {"legendre": KERNELS["legendre"]}}, store)
    xr.testing.assert_allclose(cube[names], before, rtol=1e-6)
    assert cube.unseen_error.isnull().all() and sweep.verify(store) == []
    assert_same_results(run(written([4, 20, 50]), store), run(written([4, 20, 50])))


def test_format_2_opens_whole_and_grows(run, tmp_path):
    store = shutil.copytree(FIXTURE_2, tmp_path / "old.zarr")
    assert sweep.verify(store) == []
    old = sweep.open(store)
    assert_same_results(old, run(written([4, 20, 50]))[list(old)].sel(bound=old.bound))
    larger = written([4, 10, 20, 50]) | {"trials": 4}
    assert_same_results(run(larger, store), run(larger))


def test_a_lost_holdout_chunk_of_format_1_is_found(store):
    shutil.rmtree(store / "holdout_bias/c")
    with pytest.raises(sweep.InputError, match="is missing"):
        sweep.advise(store)
    assert sweep.verify(store) == ["holdout_bias/c/1/0/0/0/0"]


def test_a_lost_root_of_format_1_is_named(store):
    (store / "zarr.json").unlink()
    with pytest.raises(sweep.InputError, match="has no backup"):
        sweep.open(store)
