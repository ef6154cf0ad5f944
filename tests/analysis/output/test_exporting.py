import csv
import shutil
import warnings
from functools import partial
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from moto.server import ThreadedMotoServer

import sweep
from sweep.analysis.output import batches, exporting
from sweep.spreadsheets import escape_formulas
from tests.store.test_formats import FIXTURE
from tests.support import workflow

READERS = {".parquet": pd.read_parquet, ".csv": partial(pd.read_csv, engine="pyarrow")}


@pytest.mark.parametrize("extension", READERS)
def test_a_row_for_each_trial_however_it_is_cut(cube, tmp_path, monkeypatch, extension):
    monkeypatch.setattr(batches, "READ_VALUES", 3000)
    monkeypatch.setattr(batches, "BATCH_ROWS", 300)
    frame = READERS[extension](sweep.export(cube.chunk(N=3), tmp_path / f"out{extension}"))
    expected = cube.risk.to_series()
    found = frame.set_index(list(expected.index.names)).loc[expected.index]
    assert len(frame) == len(expected)
    np.testing.assert_array_equal(found.risk, expected)
    np.testing.assert_array_equal(found.status == "done", expected.notna())


def test_a_label_is_no_formula_in_csv_and_is_unchanged_elsewhere(swept, tmp_path):
    with sweep.export(swept, tmp_path / "out.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["kernel"] == "'=SUM(1,2)"
    assert pd.read_parquet(sweep.export(swept, tmp_path / "out.parquet")).kernel[0] == "=SUM(1,2)"


@pytest.mark.parametrize("label", ["+a", "-2+3", "@a", " =a", "\ta", "\xa0=a", "\v=a", "-1", "a=b", "-0.5"])
def test_only_text_that_could_run_is_marked(label):
    (escaped,) = escape_formulas(pa.array([label])).to_pylist()
    assert escaped == (label if label in ("-1", "a=b", "-0.5") else f"'{label}")


def test_netcdf_holds_the_cube_or_a_summary(swept, tmp_path):
    with xr.open_dataset(sweep.export(swept, tmp_path / "all.nc")) as copy:
        xr.testing.assert_equal(copy, swept)
    with xr.open_dataset(sweep.export(swept, tmp_path / "map.nc", {"N": 40}, bounds="bach")) as copy:
        xr.testing.assert_equal(copy, sweep.query(swept, {"N": 40}, bounds="bach"))


def test_a_zarr_export_of_a_grown_store_is_a_store_that_also_holds_the_risk(run, tmp_path):
    run(workflow(N=40), tmp_path / "grown.zarr")
    cube = run(workflow(N=[5, 20]), tmp_path / "grown.zarr")
    path = sweep.export(cube, tmp_path / "copy.zarr")
    with warnings.catch_warnings(action="error"):
        xr.testing.assert_equal(xr.open_zarr(path).risk, cube.risk)
    xr.testing.assert_identical(sweep.open(path), cube)
    assert sweep.status(path)["done"] == sweep.status(tmp_path / "grown.zarr")["done"]
    with pytest.raises(sweep.InputError, match="exported copy"):
        run(workflow(N=10), path)


def test_an_unfinished_store_exports_its_status(unstarted, tmp_path):
    frame = pd.read_csv(sweep.export(unstarted, tmp_path / "out.csv"))
    assert (frame.status == "pending").all() and frame.risk.isna().all()


@pytest.mark.parametrize("extension", list(exporting.WRITERS))
def test_nothing_is_replaced_unasked(lone, tmp_path, extension):
    path = sweep.export(lone, tmp_path / f"out{extension}")
    first = path.stat().st_ino
    with pytest.raises(sweep.InputError, match="--force"):
        sweep.export(lone, path)
    assert path.stat().st_ino == first != sweep.export(lone, path, overwrite=True).stat().st_ino
    assert list(tmp_path.iterdir()) == [path]


def test_a_failure_half_way_keeps_the_old_file_and_leaves_no_other(cube, tmp_path, monkeypatch):
    def fails_late(s):
        if s.N.max() > 1000:
            raise KeyboardInterrupt
        return 1.0

    monkeypatch.setattr("sweep.analysis.engine.reduction.EAGER_VALUES", 0)
    monkeypatch.setattr(batches, "BATCH_ROWS", 16)
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        sweep.export(cube, path, bounds=fails_late, overwrite=True)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_bad_destinations_are_refused_even_with_force(lone, tmp_path):
    (folder := tmp_path / "mine.zarr").mkdir()
    (folder / "notes").write_text("keep")
    source = Path(lone.encoding["source"])
    for out, message in [
        (source, "the store itself"),
        (source / "inside.csv", "the store itself"),
        (folder, "no export wrote"),
        (folder / "notes" / "out.csv", "Cannot write"),
        (tmp_path / "out.xlsx", "Choose from: .parquet"),
    ]:
        with pytest.raises(sweep.InputError, match=message):
            sweep.export(lone, out, overwrite=True)
    with pytest.raises(sweep.InputError, match="whole store"):
        sweep.export(lone, tmp_path / "part.zarr", {"N": 20})
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "notes"]


def test_exports_from_an_object_store(lone, command, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        files = fsspec.filesystem("s3", endpoint_url=endpoint, key="test", secret="test")
        files.mkdir("sweeps")
        files.put(lone.encoding["source"], "sweeps/lone.zarr", recursive=True)
        keys = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        keys |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1", "NO_PROXY": "127.0.0.1"}
        for name in ("out.csv", "out.zarr"):
            result = command("export", "s3://sweeps/lone.zarr", tmp_path / name, env=keys)
            assert result.returncode == 0, result.stderr
    finally:
        server.stop()
    assert pd.read_csv(tmp_path / "out.csv").train_error.tolist() == lone.train_error.values.ravel().tolist()
    xr.testing.assert_identical(sweep.open(tmp_path / "out.zarr"), lone)


def test_force_never_replaces_another_sweep(run, lone, tmp_path):
    other = run(workflow(), tmp_path / "other.zarr").compute()
    old = shutil.copytree(FIXTURE, tmp_path / "old.zarr")
    (tmp_path / "other.zarr/zarr.json").rename(tmp_path / "root")
    for out in (old, tmp_path / "other.zarr"):
        with pytest.raises(sweep.InputError, match="results of a sweep"):
            sweep.export(lone, out, overwrite=True)
    (tmp_path / "root").rename(tmp_path / "other.zarr/zarr.json")
    xr.testing.assert_identical(sweep.open(tmp_path / "other.zarr"), other)


@pytest.mark.parametrize("extension", [".csv", ".parquet"])
def test_force_never_replaces_the_sweeps_table(run, tmp_path, extension):
    frame, path = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30.0) % 7}), tmp_path / f"rows{extension}"
    getattr(frame, f"to_{extension[1:]}")(path, index=False)
    cube = run(workflow({"type": "table", "data": str(path), "target": "y", "kernel": "linear"}))
    with pytest.raises(sweep.InputError, match="a table that this sweep reads"):
        sweep.export(cube, path, overwrite=True)
    with pytest.raises(sweep.InputError, match="a table that this sweep reads"):
        sweep.export(cube, path.rename(path.with_stem("moved")), overwrite=True)
    pd.testing.assert_frame_equal(READERS[extension](path.with_stem("moved")), frame, check_dtype=False)
    (unrelated := path.with_stem("notes")).write_text("x,y\n1,2\n")
    assert "risk" in READERS[extension](sweep.export(cube, unrelated, overwrite=True))
