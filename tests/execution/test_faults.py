import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import sweep
from benchmarks import kills
from sweep.execution.cluster import dispatch
from sweep.execution.tasks.problem import ProblemTask
from sweep.execution.tasks.summary import SummaryTask
from sweep.execution.tasks.trial import TrialTask
from sweep.store.storage.faults import explained
from tests.faults import sabotage, stop_group, workflow

LONG = "trials = 5000\n[grid]\nM = 600\nN = 4000\nridge = 0.1\n" + kills.KERNEL.format("a", "tntk")


@pytest.mark.parametrize("kind", [TrialTask, ProblemTask, SummaryTask])
def test_a_task_that_raises_fails_alone_and_is_retried(run, tmp_path, monkeypatch, kind):
    with monkeypatch.context() as patch, pytest.raises(sweep.RunError, match=r"1 task.*ZeroDivisionError"):
        sabotage(patch, lambda: 1 / 0, kind)
        run(workflow("ab"), tmp_path)
    report = sweep.status(tmp_path)
    assert (report["failed"], report["done"]) == ((16, 16) if kind is TrialTask else (0, 32))
    assert [failure["reason"] for failure in report["failures"]] == ["ZeroDivisionError: division by zero"]
    assert sweep.open(tmp_path).risk_mean.sel(kernel="b").notnull().all()
    assert run(workflow("ab"), tmp_path).risk_mean.notnull().all()
    assert sweep.status(tmp_path)["failures"] == []


def test_a_full_disk_stops_the_run_and_fails_nothing(run, tmp_path, monkeypatch):
    def fill():
        with explained(tmp_path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(sweep.RunError, match="make room"):
        sabotage(patch, fill)
        run(workflow(), tmp_path)
    assert sweep.status(tmp_path)["pending"] == 16 and not list(tmp_path.glob("*.lock"))
    assert run(workflow(), tmp_path).risk_mean.notnull().all()


def test_a_task_without_the_lock_writes_nothing(run, tmp_path, monkeypatch):
    sabotage(monkeypatch, lambda: [claim.unlink() for claim in tmp_path.glob("*.lock")])
    with pytest.raises(sweep.RunError, match="lost its lock"):
        run(workflow(), tmp_path)
    assert not (tmp_path / "bias/c").exists()


def test_tasks_in_flight_are_bounded(run, monkeypatch):
    in_flight, collect = [], dispatch.Dispatcher._collect
    monkeypatch.setattr(
        dispatch.Dispatcher, "_collect", lambda self: (in_flight.append(len(self.running)), collect(self))
    )
    run(workflow() | {"kernels": {"k": {"type": "fourier", "target": "x", "spectrum": {"power": [1, 2, 3, 4, 5, 6]}}}})
    assert max(in_flight) == 2 * dispatch.TASKS_PER_THREAD


def test_seeded_kills_end_equal_to_an_unbroken_run(run, tmp_path):
    experiment = kills.Experiment(tmp_path, run)
    assert {experiment.kill(seed)[1] for seed in (1, 2, 5)} == {"driver", "worker"}


@pytest.mark.parametrize(
    ("number", "moment"), [(signal.SIGINT, "*.lock"), (signal.SIGINT, "rank/c"), (signal.SIGTERM, "rank/c")]
)
def test_a_signal_stops_the_run_with_one_line(tmp_path, number, moment):
    (tmp_path / "long.toml").write_text(LONG)
    driver = kills.start(tmp_path / "long.toml", store := tmp_path / "cube.zarr")
    try:
        kills.wait_for_write(driver, store, moment)
        (os.killpg if number == signal.SIGINT else os.kill)(driver.pid, number)
        # An orphan would hold the pipe open.
        errors = driver.communicate(timeout=60)[1]
    finally:
        stop_group(driver)
    (line,) = (line for line in errors.splitlines() if line and "elapsed" not in line)
    assert line.startswith("Stopped.") and driver.returncode == 128 + number
    assert sweep.status(store)["pending"] and not list(store.glob("*.lock"))


def test_a_script_needs_no_main_guard_and_imports_nothing_heavy(tmp_path):
    script = Path(tmp_path, "script.py")
    script.write_text(
        "import sys\nfrom sweep.execution.running import run_sweep\n"
        f"run_sweep({workflow()!r}, workers=1)\nprint(*sys.modules.keys() & {{'pandas', 'xarray', 'bokeh'}}, 'end')"
    )
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.stdout == "end\n"
    assert result.stderr.splitlines()[-1].startswith("100%") and "remaining" in result.stderr
