"""Runs whose workers keep dying stop with the cause, and runs that advance do not."""

import os
import signal
from types import SimpleNamespace

import pandas as pd
import pytest

import sweep
from sweep.execution.cluster import stalls
from sweep.execution.cluster import workers as workers_module
from sweep.execution.cluster.local import local_client
from sweep.tuning.workers import cluster
from tests.faults import poison_kernels, sabotage, workflow


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(stalls, "CHECK_SECONDS", 0)


class FatalOnArrival:
    def __init__(self, *_):
        self.frames = []

    def __reduce__(self):
        # Dask tries a pickle out in the driver.
        return eval, (f"__import__('os').getpid() == {os.getpid()} or __import__('os')._exit(9)",)


def test_workers_that_die_unpacking_the_kernels_stop_the_run_and_fail_no_task(tmp_path, monkeypatch):
    poison_kernels(monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(sweep.RunError, match=r"Workers keep dying.*memory.*kernels \(.*B\)\. Use fewer workers"):
        sweep.run(workflow(), tmp_path, workers=2)
    assert (sweep.status(tmp_path)["pending"], sweep.status(tmp_path)["failures"]) == (16, [])


def test_workers_that_die_receiving_the_kernels_stop_the_run(tmp_path, monkeypatch):
    send = workers_module.send
    monkeypatch.setattr(workers_module, "send", lambda client, _, address: send(client, FatalOnArrival(), address))
    with pytest.raises(sweep.RunError, match="Workers keep dying"):
        sweep.run(workflow(), tmp_path, workers=1)


def test_workers_that_die_receiving_the_table_stop_a_search(monkeypatch):
    monkeypatch.setattr(cluster, "Sealed", FatalOnArrival)
    with pytest.raises(sweep.RunError, match=r"Workers keep dying.*the table"):
        sweep.tune(pd.DataFrame({"x": range(40), "y": range(40)}), "y", budget=1, workers=1, store=None)


def test_a_fatal_task_does_not_stop_a_local_run(tmp_path, monkeypatch):
    sabotage(monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(sweep.RunError, match=r"1 task.*killed its worker 3 times"):
        sweep.run(workflow("ab"), tmp_path, workers=1)
    assert sweep.status(tmp_path)["done"] == 16


def test_a_run_whose_workers_have_all_paused_stops(tmp_path, monkeypatch):
    def pause(dask_worker):
        dask_worker.status = type(dask_worker.status).paused

    monkeypatch.setattr(stalls, "PAUSED_SECONDS", 0)
    with local_client(1) as client, pytest.raises(sweep.RunError, match="paused every worker"):
        client.run(pause)
        sweep.run(workflow(), tmp_path, client=client)


class ScriptedCluster:
    """Shows a watch one state after another. A state names its workers by letters, and a death precedes each."""

    def __init__(self):
        self.time = 0
        self.watch = stalls.StallWatch(
            SimpleNamespace(cluster=None, status="running", run_on_scheduler=lambda _: None), "data", "Remedy"
        )

    def show(self, present, busy):
        self.time += 1
        self.watch.client.run_on_scheduler = lambda _: stalls._ClusterState(set(present), set(busy), self.time, False)
        self.watch.check()


def test_jobs_that_reach_their_time_limits_together_are_one_round():
    cluster, workers = ScriptedCluster(), "abcdefghijklmnopqrstuvwxyz"
    for gone in range(len(workers) + 1):
        cluster.show(workers[gone:], workers[gone:])
    assert cluster.watch.rounds == 1


def test_deaths_beside_a_long_task_or_between_finished_tasks_stop_nothing():
    cluster = ScriptedCluster()
    for other in "bcdefghijklmnopqrstuvwxyz":
        cluster.show("a" + other, "a" + other)
    assert cluster.watch.rounds == 0
    for worker in "bcdefghijklmnopqrstuvwxyz":
        cluster.show(worker, worker)
        cluster.show("", "")
        assert cluster.watch.rounds <= 2
        cluster.watch.record_progress()


def test_workers_that_die_in_every_task_stop_the_run_too():
    cluster = ScriptedCluster()
    cluster.watch.record_death_in_task()
    with pytest.raises(sweep.RunError, match="lost 12 times"):
        for worker in "abcdefghijklm":
            cluster.show(worker, worker)
