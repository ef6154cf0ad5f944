import os
import signal
import socket
import threading
from importlib.metadata import version

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import sweep
from benchmarks.kills import assert_same_results
from sweep.execution.cluster import connection as clusters
from sweep.execution.cluster import stalls
from sweep.execution.cluster.on_worker import pack, unpack
from sweep.store.storage.location import Location
from tests.faults import SeparateCluster, poison_kernels, sabotage, wait_until, workflow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """No workers of its own, and a scheduler that would let a fatal task kill a hundred."""
    folder = tmp_path_factory.mktemp("dask")
    with SeparateCluster(folder, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="100") as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def no_workers_left(request):
    yield
    if "cluster" in request.fixturenames:
        client = request.getfixturevalue("cluster").client
        client.retire_workers(list(client.nthreads()), close_workers=True)


def test_a_worker_without_a_nanny_gets_one_blas_thread_and_the_same_results(cluster, run, tmp_path, monkeypatch):
    def check_threads():
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}

    reference = run(workflow("ab"))
    cluster.add_worker("--no-nanny", OPENBLAS_NUM_THREADS="2")
    sabotage(monkeypatch, check_threads)
    assert_same_results(sweep.run(workflow("ab"), tmp_path, client=cluster.address), reference)


def test_a_fatal_task_fails_after_three_deaths_alone_and_its_neighbours_finish(cluster, tmp_path, monkeypatch):
    deaths = tmp_path / "deaths"

    def die():
        with deaths.open("a") as file:
            file.write("x")
        os.kill(os.getpid(), signal.SIGKILL)

    cluster.add_worker()
    sabotage(monkeypatch, die)
    with pytest.raises(sweep.RunError, match=r"1 task.*killed its worker 3 times while running alone"):
        sweep.run(workflow("ab"), tmp_path / "cube", client=cluster.client)
    report = sweep.status(tmp_path / "cube")
    assert (report["failed"], report["done"], deaths.read_text()) == (16, 16, "xxxx")


def test_a_run_waits_for_workers_and_outlives_them_all(cluster, run, tmp_path, monkeypatch):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    def supply_workers():
        cluster.add_worker("--no-nanny")
        wait_until((tmp_path / "died").exists)
        cluster.add_worker("--no-nanny")

    reference, supplier = run(workflow()), threading.Thread(target=supply_workers)
    sabotage(monkeypatch, die_once)
    supplier.start()
    assert_same_results(sweep.run(workflow(), tmp_path / "cube", client=cluster.address), reference)
    supplier.join()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"sweep/__init__.py": "raise ModuleNotFoundError('sweep')"}, "cannot import krr-sweep"),
        ({"krr_sweep-9.dist-info/METADATA": "Name: krr-sweep\nVersion: 9"}, f"9, not {version('krr-sweep')}"),
    ],
)
def test_a_worker_without_this_release_is_reported_first(cluster, tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    cluster.add_worker("--no-nanny", PYTHONPATH=str(tmp_path))
    with pytest.raises(sweep.InputError, match=words):
        sweep.run(workflow(), tmp_path / "new/cube", client=cluster.client)
    assert not (tmp_path / "new").exists()


def test_a_worker_that_cannot_see_the_store_is_reported_first(run, tmp_path, monkeypatch):
    # A relative path stands in for another host's disk: each process resolves it for itself.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Location, "of", lambda store: Location("cube"))
    with pytest.raises(sweep.InputError, match="cannot see the store"):
        run(workflow())
    assert not list(tmp_path.iterdir())


def test_an_unreachable_scheduler_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "nonsense://127.0.0.1:port", ""):
            with pytest.raises(sweep.InputError, match="No Dask scheduler answers"):
                sweep.run(workflow(), tmp_path / "cube", client=address)
    assert not list(tmp_path.iterdir())


def test_no_workers_is_refused():
    with pytest.raises(sweep.InputError, match="workers = 0"), clusters.connect(0):
        pass


def test_a_worker_that_its_nanny_restarts_for_ever_stops_the_run(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(stalls, "ROUNDS_ALLOWED", 2)
    cluster.add_worker()
    poison_kernels(monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(sweep.RunError, match="Workers keep dying"):
        sweep.run(workflow(), tmp_path, client=cluster.client)
    # The worker must be back before it can be retired.
    cluster.client.wait_for_workers(1)


def test_kernels_are_packed_without_a_copy():
    rows = np.arange(1000.0)
    kernels = unpack(pack({0: (rows, lambda x: x + 1), 1: (rows,)})).content
    assert kernels[0][0] is kernels[1][0] and np.shares_memory(kernels[0][0], rows) and kernels[0][1](1) == 2


def test_a_billion_cells_are_planned_without_listing_tasks():
    ridges = {"start": 1e-6, "stop": 1, "num": 100, "log": True}
    plan = sweep.plan(workflow(trials=1000, M=list(range(1, 101)), N=list(range(10, 1010, 10)), ridge=ridges))
    assert plan.cells == 10**9 and plan.tasks < plan.files < 10**7
