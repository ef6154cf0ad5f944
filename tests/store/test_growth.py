import json
import shutil

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import sweep
from benchmarks.kills import assert_same_results
from sweep.execution import running
from sweep.store import metadata
from sweep.store.arrays import Store
from sweep.store.storage.location import Location
from sweep.workflow import grid, schema
from sweep.workflow import labels as kernels
from tests.faults import snapshot, workflow

WHOLE = {"M": [2, 5, 12], "N": [4, 9, 30], "ridge": [0.0, 0.01, 1.0], "noise_var": [0.0, 0.1, 1.0]}


@pytest.fixture(scope="module")
def fresh(run):
    return run(workflow("ab", 19, **WHOLE)).compute()


@pytest.fixture(scope="module")
def original(run):
    return run(workflow()).encoding["source"]


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "cube.zarr")


@settings(max_examples=4)
@given(
    st.fixed_dictionaries({axis: st.lists(st.sampled_from(v), min_size=1, max_size=2) for axis, v in WHOLE.items()}),
    st.integers(1, 19),
    st.booleans(),
    st.sampled_from([0.05, 0.2]),
)
def test_any_growth_equals_a_fresh_run(run, fresh, grid, trials, fluctuation, tau):
    store = run(workflow("a", trials, fluctuation=fluctuation, tau=tau, **grid)).encoding["source"]
    assert_same_results(run(workflow("ab", 19, **WHOLE), store), fresh)
    assert sweep.verify(store) == []


def test_growth_computes_only_new_cells(run, store):
    Store(Location.of(store), writable=True).write("bias", {"kernel": 0}, 123.0)
    bias = run(workflow(N=[6, 10, 20], trials=3), store).bias.compute()
    assert (bias.sel(N=[6, 20], trial=[0, 1]) == 123).all()
    assert (bias.sel(N=10) < 100).all() and (bias.sel(trial=2) != 123).all()


def test_a_finished_or_narrower_sweep_touches_nothing(run, store):
    before = snapshot(store.parent)
    run(workflow(), store)
    assert run(workflow(M=3, trials=1), store).sizes["M"] == 2
    assert sweep.verify(store) == []
    assert snapshot(store.parent) == before


@pytest.mark.parametrize(
    ("change", "words"),
    [({"seed": 1}, "seed was 0 and is now 1"), ({"kernels": {"a": {"type": "tntk", "target": "x"}}}, "a.target was")],
)
def test_a_change_to_stored_results_is_refused(run, store, change, words):
    before = snapshot(store)
    with pytest.raises(sweep.InputError, match=words):
        run(workflow() | change, store)
    assert snapshot(store) == before


def test_every_step_of_growth_leaves_a_true_store(run, store, monkeypatch):
    old, write, opened = sweep.open(store).compute(), Location.write, []

    def write_and_look(location, key, content, **options):
        write(location, key, content, **options)
        if key.startswith(("bias/", "status/", "N/", "trial/")):
            cube = xr.open_zarr(store, chunks=None)
            np.testing.assert_array_equal(cube.bias, old.bias)
            assert cube.N.values.tolist() == [6, 20] and cube.risk_mean.isnull().all()
            opened.append(key)
        if key == "trial/zarr.json":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Location, "write", write_and_look)
        run(workflow(N=[5, 7], trials=4), store)
    assert len(opened) >= 4
    assert_same_results(run(workflow(N=8), store), run(workflow(N=[6, 8, 20])))


def test_a_store_made_by_a_rival_while_preparing_is_grown(run, original, tmp_path, monkeypatch):
    create = running.create_folder

    def lose_the_race(location, layout):
        shutil.copytree(original, location.url)
        return create(location, layout)

    monkeypatch.setattr(running, "create_folder", lose_the_race)
    cube = run(workflow(M=15), tmp_path / "cube.zarr")
    assert cube.M.values.tolist() == [3, 9, 15] and (cube.status == sweep.Status.DONE).all()
    assert [path.name for path in tmp_path.iterdir()] == ["cube.zarr"]


def test_leftovers_are_removed(run, store):
    (store / "bias/c/0.0123.partial").write_text("half")
    (store.parent / ".cube.zarr.0123abcd.partial").mkdir()
    run(workflow(trials=3), store)
    assert not list(store.parent.rglob("*.partial"))


@pytest.mark.parametrize("name", ["notes.txt", "folder/notes.txt", "folder/zarr.json"])
def test_other_paths_are_never_overwritten(run, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"attributes": {}}')
    before = snapshot(tmp_path)
    with pytest.raises(sweep.InputError, match="not a sweep store"):
        run(workflow(), tmp_path / name.split("/")[0])
    assert snapshot(tmp_path) == before


def test_an_empty_folder_will_do(run, tmp_path):
    assert (run(workflow(), tmp_path).status == sweep.Status.DONE).all()


def test_an_export_is_read_but_not_grown(run, store, tmp_path):
    sweep.export(store, tmp_path / "copy.zarr")
    assert sweep.status(tmp_path / "copy.zarr")["done"] == 16
    with pytest.raises(sweep.InputError, match="exported copy"):
        run(workflow(trials=3), tmp_path / "copy.zarr")


def test_a_newer_format_is_refused(run, store):
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"]["format_version"] += 1
    (store / "zarr.json").write_text(json.dumps(root))
    for use in (sweep.open, sweep.status, sweep.verify, lambda store: run(workflow(), store)):
        with pytest.raises(sweep.InputError, match="Upgrade krr-sweep"):
            use(store)


@pytest.mark.parametrize("axis", ["ridge", "noise_var"])
def test_values_that_differ_by_round_off_are_one(run, axis):
    store = run(workflow(**{axis: [0.1 + 0.2, 0.3]})).encoding["source"]
    assert run(workflow(**{axis: [0.1 + 0.2, 0.3001]}), store)[axis].values.tolist() == [0.3, 0.3001]


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ({"kernels": {"p": {"type": "fourier", "target": "x", "spectrum": {"power": list(range(1000))}}}}, "1,001"),
        (workflow(ridge={"start": 1, "stop": 100_000, "step": 1}), "grid.ridge has 100,002 values"),
        (workflow(M=3, N=6, ridge={"start": 1, "stop": 50_000, "step": 1}, trials=10**6), "at most 1e.11"),
    ],
)
def test_growth_past_a_limit_is_refused(run, store, addition, words):
    before = snapshot(store)
    with pytest.raises(sweep.InputError, match=words):
        run(workflow() | addition, store)
    assert snapshot(store) == before


@pytest.mark.parametrize(("limit", "value"), [("MAX_KERNELS", 1), ("MAX_CELLS", 20), ("MAX_AXIS_LENGTH", 2)])
def test_a_store_that_is_past_a_limit_still_opens_and_resumes(run, store, tmp_path, monkeypatch, limit, value):
    risk = run(workflow("ab", N=[6, 7, 20]), store).risk.compute()
    for module in (grid, kernels, schema):
        monkeypatch.setattr(module, limit, value, raising=False)
    for cached in (metadata.parse_workflow, metadata._parse_layout):
        cached.cache_clear()
    xr.testing.assert_equal(run(workflow(), store).risk, risk)
    assert sweep.verify(store) == [] and sweep.export(store, tmp_path / "out.csv").exists()
