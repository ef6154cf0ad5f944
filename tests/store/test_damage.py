"""Stores that lost a file, were killed, or were deleted while they ran."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from sweep.execution import running
from sweep.execution.tasks.summary import SummaryTask
from sweep.execution.tasks.trial import TrialTask
from tests.faults import sabotage, snapshot, workflow
from tests.store.interruption import client_in_process, run_until

WORKFLOW = workflow(N=[20, 400], noise_var=[0.05, 1], tau=1e-6)


@pytest.fixture(scope="module")
def sound(run):
    return run(WORKFLOW).compute()


@pytest.fixture
def store(sound, tmp_path):
    return shutil.copytree(sound.encoding["source"], tmp_path / "cube.zarr")


@pytest.mark.parametrize("name", ["gram_floor", "error_ceiling"])
def test_a_kill_during_a_change_of_tau_leaves_no_limit_of_the_other_tau(run, sound, store, name):
    with client_in_process() as client:
        # The first is the old chunk's removal, and the second the new chunk.
        run_until(f"/{name}/c/", 2, WORKFLOW | {"tau": 0.9}, store, client)
    assert (store / name / "c").exists() and sweep.status(store)["workflow"]["tau"] == 0.9
    maps = sweep.tightness(store)
    assert maps.upper.isnull().all() and not maps.proven.any()
    assert_same_results(run(WORKFLOW, store), sound)


@pytest.mark.parametrize("axis", ["noise_var", "ridge", "kernel", "trial"])
def test_a_lost_axis_changes_no_number(run, sound, store, axis):
    shutil.rmtree(store / axis / "c")
    assert_same_results(sweep.open(store), sound)
    run(WORKFLOW, store)
    xr.testing.assert_equal(xr.open_zarr(store)[axis], sound[axis])


@pytest.mark.parametrize("name", ["bias", "delta", "eigenvalue", "gram_floor", "risk_mean", "bound_proven"])
def test_a_lost_chunk_is_an_error_until_a_run_recomputes_it(run, sound, store, name):
    shutil.rmtree(store / name / "c")
    with pytest.raises(sweep.InputError, match=f"{name} in .* is missing"):
        sweep.open(store)[name].load()
    assert_same_results(run(WORKFLOW, store), sound)


@pytest.mark.parametrize("name", ["noise_var", "bias", "status", "eigenvalue"])
def test_an_export_that_lost_a_chunk_says_so(sound, store, tmp_path, name):
    copy = sweep.export(store, tmp_path / "copy.zarr")
    shutil.rmtree(copy / name / "c")
    with pytest.raises(sweep.InputError, match="Export it again"):
        sweep.open(copy).load()


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:100])])
@pytest.mark.parametrize("key", ["zarr.json", "sweep-backup.json", "bias/zarr.json"])
def test_lost_metadata_is_restored(run, sound, store, key, harm):
    harm(store / key)
    if key == "zarr.json":
        with pytest.raises(sweep.InputError, match="--verify"):
            sweep.open(store)
    assert sweep.verify(store) == [key]
    assert sweep.verify(store) == []
    assert_same_results(sweep.open(store), sound)
    harm(store / key)
    assert_same_results(run(WORKFLOW, store), sound)
    assert sweep.verify(store) == []


def test_the_root_is_on_the_disk_before_it_replaces_the_old_one(run, store, monkeypatch):
    events, replace = [], Path.replace
    monkeypatch.setattr("os.fsync", lambda descriptor: events.append("sync"))
    monkeypatch.setattr(Path, "replace", lambda path, to: (events.append(str(to)), replace(path, to)))
    run(WORKFLOW | {"trials": 3}, store)
    for key in ("zarr.json", "sweep-backup.json"):
        at = events.index(str(store / key))
        assert events[at - 1] == events[at + 1] == "sync"


def test_a_chunk_older_than_its_marker_is_found(run, store):
    """A copy that is made during a run can take a chunk before its task writes, and the marker afterwards."""
    old = (store / "bias/c/0/0/0/0/0").read_bytes()
    grown = run(WORKFLOW | {"trials": 3}, store).compute()
    (store / "bias/c/0/0/0/0/0").write_bytes(old)
    with pytest.raises(sweep.InputError, match="--verify"):
        sweep.open(store).risk.load()
    assert sweep.verify(store) == ["bias/c/0/0/0/0/0"]
    assert_same_results(run(WORKFLOW | {"trials": 3}, store), grown)


def test_a_store_deleted_during_its_run_starts_afresh(run, sound, store):
    """These are the files of a task that was writing just then. Its marker must not survive."""
    for path in store.iterdir():
        if path.name in ("status", "delta"):
            (path / "zarr.json").unlink()
        else:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert_same_results(run(WORKFLOW, store), sound)


def test_a_store_with_no_root_and_no_backup_is_not_overwritten(run, store):
    for name in ("zarr.json", "sweep-backup.json"):
        (store / name).unlink()
    before = snapshot(store)
    with pytest.raises(sweep.InputError, match="not a sweep store"):
        run(WORKFLOW, store)
    assert snapshot(store) == before


def test_a_task_that_fails_to_add_a_variable_keeps_the_results(run, tmp_path, monkeypatch):
    before = run(workflow(fluctuation=False), tmp_path).risk.compute()
    sabotage(monkeypatch, lambda: 1 / 0, TrialTask)
    with pytest.raises(sweep.RunError):
        run(workflow(), tmp_path)
    xr.testing.assert_equal(sweep.open(tmp_path).risk, before)
    assert sweep.verify(tmp_path) == []


@pytest.mark.parametrize("name", ["status", "bias", "eigenvalue"])
@pytest.mark.parametrize("attempts", [1, 99])
def test_complete_means_that_every_summary_is_in(run, sound, tmp_path, monkeypatch, name, attempts):
    """A worker on NFS may be told for a while that a new file does not exist."""
    store, shown, hidden = tmp_path / "cube.zarr", tmp_path / "cube.zarr" / name / "c", tmp_path / "hidden"

    def hide():
        with (tmp_path / "attempts").open("a+") as file:
            file.write("x")
            if file.tell() > attempts:
                hidden.rename(shown)
            elif shown.exists():
                shown.rename(hidden)

    sabotage(monkeypatch, hide, SummaryTask)
    monkeypatch.setattr(running, "SUMMARY_RETRY_SECONDS", (0, 0))
    if attempts == 1:
        assert_same_results(run(WORKFLOW, store), sound)
    else:
        with pytest.raises(sweep.RunError, match="summaries are missing"):
            run(WORKFLOW, store)
        assert sweep.open(store).risk_mean.isnull().all()


def test_a_trial_without_its_number_spoils_its_summary(sound):
    cube = sound.copy(deep=True)
    cube.summary_trials[...] = 0
    cube.bias[..., 0] = np.nan
    assert sweep.tightness(cube)[["actual", "coverage"]].to_dataarray().isnull().all()
