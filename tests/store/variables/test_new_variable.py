"""One new file, added to a copy of the package, declares variables that work everywhere, in a store made before it."""

import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from tests.extended_package import copy_package, python
from tests.faults import workflow

WORKFLOW = workflow("ab", trials=3)
NEW = ["bias_in_span", "mean_input", "gram_spread", "kernel_trace", "risk_max"]
SCRIPT = f"""
import pathlib, pickle, sweep
from sweep.execution.cluster.local import local_client

with local_client(1) as client:
    def run(store, **changes):
        return sweep.run({WORKFLOW!r} | changes, store, client=client, progress=False)

    cube = run("old.zarr")
    found = dict(sound=sweep.verify("old.zarr"), query=sweep.query(cube, var={NEW!r}).load())
    sweep.export(cube, "rows.csv")
    found["gained"] = cube.compute()
    found["lost"] = []
    for name, kernel in (("bias_in_span", 0), ("kernel_trace", 0), ("risk_max", 1)):
        chunk = min(path for path in pathlib.Path("old.zarr", name, "c", str(kernel)).rglob("*") if path.is_file())
        chunk.unlink()
        found["lost"].append(chunk.relative_to("old.zarr").as_posix())
    found["damaged"] = sweep.verify("old.zarr")
    found["repaired"] = run("old.zarr").compute()
    found["without_fluctuation"] = list(run("new.zarr", fluctuation=False))
with open("found.pickle", "wb") as file:
    pickle.dump(found, file)
"""


@pytest.fixture(scope="module")
def old(run):
    return run(WORKFLOW).load()


@pytest.fixture(scope="module")
def found(old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_variable")
    copy_package(folder, Path(__file__).with_name("extra_variables.py"), "store/variables/declared")
    shutil.copytree(old.encoding["source"], folder / "old.zarr")
    python(folder, "-c", SCRIPT)
    results = pickle.loads((folder / "found.pickle").read_bytes())
    return SimpleNamespace(**results, rows=pd.read_csv(folder / "rows.csv"))


def test_an_old_store_gains_them_and_keeps_its_results(found, old):
    cube = found.gained
    assert_same_results(cube.drop_vars(NEW), old)
    xr.testing.assert_allclose(cube.bias_in_span, old.bias - old["tail"])
    xr.testing.assert_allclose(cube.gram_spread, old.gram_max - old.gram_min)
    xr.testing.assert_allclose(cube.kernel_trace, old.eigenvalue.sum("mode"))
    xr.testing.assert_allclose(cube.risk_max, old.risk.max("trial"))
    inputs = sweep.draw(old.encoding["source"], "b", 2, 20)
    np.testing.assert_allclose(cube.mean_input.sel(kernel="b", N=20, trial=2), inputs.mean())


def test_a_store_has_only_those_that_apply_to_its_workflow(found):
    assert set(NEW) - set(found.without_fluctuation) == {"gram_spread"}


def test_their_lost_chunks_are_found_and_recomputed(found):
    assert found.sound == [] and sorted(found.damaged) == sorted(found.lost)
    xr.testing.assert_allclose(found.repaired[NEW], found.gained[NEW])


def test_a_query_summarises_those_that_have_trials(found):
    np.testing.assert_allclose(found.query.bias_in_span_median, found.gained.bias_in_span.median("trial"))
    np.testing.assert_allclose(found.query.mean_input_mean, found.gained.mean_input.mean("trial"))
    np.testing.assert_allclose(found.query.kernel_trace, found.gained.kernel_trace)


def test_an_export_has_a_column_for_those_that_have_trials(found):
    usual = ["status", "risk", "bias", "variance", "train_error", "delta"]
    assert found.rows.columns[-9:].tolist() == [*usual, *NEW[:3]]
    np.testing.assert_allclose(found.rows.bias_in_span, found.gained.bias_in_span.values.ravel())
