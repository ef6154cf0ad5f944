"""Behaviour of Zarr and xarray that the store is built around."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import sweep
from sweep.execution.tasks.stages import stages
from sweep.execution.tasks.summary import SummaryTask
from sweep.store.arrays import Store
from sweep.store.layout import Layout
from sweep.store.publishing import publish
from sweep.store.storage.location import Location
from sweep.store.storage.lock import writing
from sweep.workflow.schema import load_workflow
from tests.faults import workflow


@pytest.fixture(scope="module")
def store(run):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="zarr|xarray|sweep")
        return Path(run(workflow(ridge={"start": 1e-8, "stop": 1, "num": 9, "log": True})).encoding["source"])


@settings(max_examples=8)
@given(st.lists(st.integers(1, 4), min_size=6, max_size=6), st.integers(1, 7))
def test_each_chunk_of_a_ragged_grid_has_one_writer(tmp_path_factory, lengths, trials):
    chunks = dict(zip(("M", "N", "ridge", "noise_var", "trial", "mode"), lengths, strict=True))
    layout = Layout.fresh(load_workflow(workflow("ab", trials, M=[2, 3, 400], N=[5, 6, 7, 8, 90_000])), chunks)
    location = Location.of(tmp_path_factory.mktemp("ragged"))
    publish(location, layout)
    store = Store(location)
    marker = {"TrialTask": "status", "ProblemTask": "certified_tau", "SummaryTask": "summary_trials"}
    tasks = [task for stage in stages(layout, ["a", "b"]) for task in stage]
    keys = [key for task in tasks for key, _ in store.chunks(marker[type(task).__name__], task.region)]
    assert len(keys) == len(set(keys)) == sum(layout.chunk_count(layout.variables[m].dims) for m in marker.values())


def test_the_marker_is_written_last(store, monkeypatch):
    opened, written = Store(Location.of(store)), []
    monkeypatch.setattr(opened, "write", lambda name, region, values: written.append(name))
    task = next(stages(opened.layout, ["a"])[1])
    assert isinstance(task, SummaryTask)
    with writing(opened.location) as token:
        task.save(opened, token, task.compute(opened, {}))
    assert written[-1] == "summary_trials"


def test_an_unwritten_chunk_is_nan_and_pending(tmp_path):
    chunks = dict.fromkeys(("M", "N", "ridge", "noise_var", "trial", "mode"), 2)
    publish(Location.of(tmp_path), Layout.fresh(load_workflow(workflow()), chunks))
    cube = xr.open_zarr(tmp_path)
    assert cube.bias.isnull().all() and (cube.status == sweep.Status.PENDING).all()


def test_plain_xarray_opens_a_store_without_a_warning(store):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cube = xr.open_zarr(store)
    assert cube.kernel.values.tolist() == ["a"] and cube.status.dtype == np.int8
    assert all("long_name" in variable.attrs for variable in cube.variables.values())


def test_the_fill_value_is_zarrs_own(store):
    metadata = json.loads((store / "bias/zarr.json").read_text())
    assert metadata["fill_value"] == "NaN" and "_FillValue" not in metadata["attributes"]


def test_generated_ridges_can_be_selected(store):
    assert xr.open_zarr(store).sel(ridge=1e-5).bias.notnull().all()
