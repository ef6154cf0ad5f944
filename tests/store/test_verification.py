import shutil
from pathlib import Path

import numpy as np
import pytest

import sweep
from benchmarks.kills import assert_same_results
from tests.faults import snapshot, workflow
from tests.store.test_formats import TABLE

WORKFLOW = workflow("ab", M=[1, 9, 40], N=[1, 20], ridge=[0, 0.1], noise_var=[0, 0.1, 0.2, 0.3, 0.4])


@pytest.fixture(scope="module")
def sound(run):
    return run(WORKFLOW).compute()


@pytest.fixture
def store(sound, tmp_path):
    return shutil.copytree(sound.encoding["source"], tmp_path / "cube.zarr")


def first_chunk(store, name):
    return min(path for path in (store / name / "c").rglob("*") if path.is_file())


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        *((name, Path.unlink) for name in ("bias", "delta", "eigenvalue", "gram_floor", "bias_mean", "bound_upper")),
        *((name, flip_a_bit) for name in ("status", "certified_tau", "summary_trials", "N")),
    ],
)
def test_harm_is_found_and_recomputed(run, sound, store, name, harm):
    chunk = first_chunk(store, name)
    harm(chunk)
    (found,) = sweep.verify(store)
    assert chunk.is_relative_to(store / found)
    assert sweep.verify(store) == []
    assert sweep.status(store)["done"] >= np.count_nonzero(sound.status.sel(kernel="b") == sweep.Status.DONE)
    assert_same_results(run(WORKFLOW, store), sound)


def test_a_lost_status_chunk_is_found(store):
    first_chunk(store, "status").unlink()
    assert sweep.verify(store)


def test_tables_with_groups_and_undefined_cells_are_sound(run, tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    (tmp_path / "t.csv").write_text("u,v,y,g\n" + "".join(f"{u},{v},{y},{'pq'[int(u > 0)]}\n" for u, v, y in rows))
    table = {"type": "table", "data": str(tmp_path / "t.csv"), "target": "y", "kernel": "rbf", "groups": "g"}
    store = run(workflow(N=[6, 500])).encoding["source"]
    run(workflow() | {"kernels": {"t": table}}, store)
    assert sweep.verify(store) == []
    first_chunk(Path(store), "group_bias").unlink()
    assert len(sweep.verify(store)) == 1


def test_damage_met_in_passing_gives_one_message(run, store, command):
    flip_a_bit(first_chunk(store, "bias"))
    result = command("export", store, store.parent / "out.csv")
    assert result.returncode == 2 and "--verify" in result.stderr and "Traceback" not in result.stderr
    with pytest.raises(sweep.RunError, match="--verify"):
        run(WORKFLOW | {"trials": 3}, store)


@pytest.mark.parametrize("groups", [{}, {"groups": "site"}])
def test_a_table_without_a_holdout_is_sound(run, groups):
    table = {"type": "table", "data": TABLE, "target": "y", "kernel": "linear", "holdout": 0} | groups
    store = run(workflow(N=[6, 40]) | {"kernels": {"t": table}}).encoding["source"]
    before = snapshot(store)
    assert sweep.verify(store) == [] and snapshot(store) == before


def test_only_the_damaged_chunk_and_markers_are_deleted(store):
    flip_a_bit(first_chunk(store, "delta"))
    before = set(snapshot(store))
    sweep.verify(store)
    assert {path.relative_to(store).parts[0] for path in before - set(snapshot(store))} == {
        "delta",
        "status",
        "summary_trials",
    }
