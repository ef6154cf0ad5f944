"""One store never mixes cells that came from different features."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sweep
from benchmarks.kills import assert_same_results
from sweep.store.arrays import Store
from sweep.store.publishing import publish
from sweep.store.storage.location import Location
from tests.faults import sabotage, snapshot
from tests.store.test_formats import FIXTURE, written
from tests.support import workflow

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "y"])
TABLE = {"type": "table", "data": ROWS, "target": "y", "kernel": "rbf"}
CODE = """import pathlib, numpy as np, sweep
def width():
    return float(pathlib.Path({path!r}).read_text())
def kernel(X, Z):
    return np.exp(-np.linalg.norm(X[:, None] - Z, axis=2) / width())
def cosines(x, M):
    return np.sqrt(2) * np.cos(np.pi * x[:, None] * (width() + np.arange(M)))
basis = sweep.CustomBasis(cosines, interval=(0, 1))
"""


@pytest.fixture(params=["table", "circle", "basis"])
def coded(request, tmp_path):
    """A kernel whose code reads the file `width`."""
    (tmp_path / "width").write_text("1")
    (code := tmp_path / "code.py").write_text(CODE.format(path=str(tmp_path / "width")))
    function = {"kernel": "custom", "function": f"{code}:kernel"}
    return {
        "table": TABLE | function,
        "circle": {"type": "circle", "target": "cos(x)"} | function,
        "basis": {
            "type": "custom",
            "basis": f"{code}:basis",
            "spectrum": {"power": 2},
            "target": {"coefficients": [1]},
        },
    }[request.param]


def test_code_that_gives_other_values_is_refused(run, coded, tmp_path):
    run(workflow(coded), store := tmp_path / "cube.zarr")
    assert run(workflow(coded, trials=5), store).risk_median.notnull().all()
    before = snapshot(store)
    (tmp_path / "width").write_text("2")
    for trials in (5, 6):
        with pytest.raises(sweep.InputError, match="gives other values than it did"):
            run(workflow(coded, trials=trials), store)
    assert snapshot(store) == before


@pytest.mark.parametrize("coded", ["basis"], indirect=True)
def test_a_file_that_changes_during_a_run_gives_no_cell(run, coded, tmp_path, monkeypatch):
    sabotage(monkeypatch, lambda: (tmp_path / "width").write_text("2"))
    with pytest.raises(sweep.RunError, match="other features"):
        run(workflow(coded), tmp_path / "cube.zarr")
    assert sweep.status(tmp_path / "cube.zarr")["done"] == 0


def test_a_table_whose_features_differ_here_is_recomputed_whole(run, tmp_path, capsys):
    run(workflow(TABLE), tmp_path)
    # This is how another processor would have left the store.
    store = Store(Location.of(tmp_path), writable=True)
    store.write("bias", {}, 1.004 * store.read("bias", {}))
    signatures = {rank: [1.004 * value for value in values] for rank, values in store.layout.signatures["k"].items()}
    publish(store.location, replace(store.layout, signatures={"k": signatures}))
    assert_same_results(run(workflow(TABLE, trials=5), tmp_path), run(workflow(TABLE, trials=5)))
    assert "all its cells are recomputed" in capsys.readouterr().err


def test_a_target_that_an_earlier_release_projected_otherwise_is_recomputed_whole(run, tmp_path):
    store = Store(Location.of(shutil.copytree(FIXTURE, tmp_path / "old.zarr")), writable=True)
    for name in ("tail", "bias"):
        store.write(name, {"kernel": 0}, 0.9 * store.read(name, {"kernel": 0}))
    assert_same_results(run(written([4, 20, 50]), store.location.url), run(written([4, 20, 50])))
