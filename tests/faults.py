"""A small workflow, ways to make its tasks go wrong, and a Dask cluster of separately started processes."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from distributed import Client

from sweep.execution import running
from sweep.execution.cluster import workers as workers_module
from sweep.execution.cluster.on_worker import unpack
from sweep.execution.tasks.trial import TrialTask

KERNELS = {"a": {"type": "tntk", "target": "cos(x)"}, "b": {"type": "legendre", "target": "x**2"}}


def workflow(kernels="a", trials=2, **changes):
    grid = {"M": [3, 9], "N": [6, 20], "ridge": [0.001, 0.1]}
    grid |= {axis: changes.pop(axis) for axis in ("M", "N", "ridge", "noise_var") if axis in changes}
    return {"trials": trials, "grid": grid, "kernels": {label: KERNELS[label] for label in kernels}} | changes


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [Path(folder), *Path(folder).rglob("*")]}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def sabotage(monkeypatch, action, kind=TrialTask, kernel=0):
    """Make a kernel's tasks of one kind call `action` on their worker before they compute."""

    class Sabotaged(kind):
        def compute(self, store, kernels):
            action()
            return kind.compute(self, store, kernels)

    def swap(task):
        return Sabotaged(**vars(task)) if isinstance(task, kind) and task.kernel == kernel else task

    stages = running.stages
    monkeypatch.setattr(running, "stages", lambda *given: [map(swap, stage) for stage in stages(*given)])


def poison_kernels(monkeypatch, action):
    """Make each worker call `action` as it unpacks the kernels."""
    monkeypatch.setattr(workers_module, "unpack", lambda packed_kernels: (action(), unpack(packed_kernels))[1])


class SeparateCluster(ExitStack):
    def __init__(self, folder, **environment):
        super().__init__()
        self.folder = folder
        file = folder / "scheduler.json"
        self._start(["scheduler", "--port", "0", "--scheduler-file", str(file)], environment)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def add_worker(self, *options, **environment):
        def arrivals():
            return sum(event.get("action") == "add-worker" for _, event in self.client.get_events("all"))

        before = arrivals()
        self._start(["worker", self.address, "--nthreads", "2", *options], environment)
        wait_until(lambda: arrivals() > before)

    def _start(self, arguments, environment):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *private],
            env=os.environ | environment,
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.callback(stop_group, process)


def stop_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
