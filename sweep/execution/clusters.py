"""Getting a Dask client: on this machine, or on a cluster."""

import logging
import multiprocessing
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

import dask
import distributed.utils
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Nanny, Worker
from distributed.comm import get_address_host_port
from distributed.comm.tcp import TCP
from distributed.core import Status
from distributed.utils import silence_logging_cmgr

from sweep.errors import InputError
from sweep.execution.forkserver import START_METHOD, warm_up
from sweep.execution.planning import check_workers

CONNECT_SECONDS = 8
LOCAL_CONFIG = {
    "distributed.worker.multiprocessing-method": START_METHOD,
    "distributed.scheduler.allowed-failures": 2,
    "distributed.worker.profile.enabled": False,
    # Monitoring that nothing here reads would take a tenth of a core from the workers.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.nanny.pre-spawn-environ": {},
}
PRIVATE_SCHEDULER: dict[str, Any] = {
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}


@contextmanager
def connect(workers: int | None = None, client: Client | str | None = None) -> Iterator[Client]:
    """The given client, left open; or one for the scheduler at that address; or else one for local processes."""
    check_workers(workers)
    if client is None:
        with local_client(workers or CPU_COUNT) as local:
            yield local
    elif isinstance(client, str):
        with silence_logging_cmgr(logging.CRITICAL), _reach(client) as remote:
            yield remote
    elif isinstance(client, Client) and client.status == "running" and not client.asynchronous:
        yield client
    else:
        raise InputError("client must be an open, synchronous distributed.Client, or a scheduler's address.")


def _reach(address: str) -> Client:
    try:
        get_address_host_port(address, strict=False)
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` prints, "
            "such as tcp://HOST:8786, and check that it is running."
        ) from None


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """A cluster of single-threaded worker processes that listens on loopback alone."""
    warm_up()
    # Dask would import pandas here, to preload a fork server that is already running.
    distributed.utils._forkserver_preload_set = True
    _send_arrays_whole()
    with (
        dask.config.set(LOCAL_CONFIG),
        _main_script_hidden(),
        # The cluster's own silence ends just before the last of its connections complains of closing.
        silence_logging_cmgr(logging.CRITICAL),
        LocalCluster(
            n_workers=0, threads_per_worker=1, memory_limit=0, host="127.0.0.1", **PRIVATE_SCHEDULER
        ) as cluster,
    ):
        cluster.new_spec["cls"] = _AbruptNanny
        cluster.new_spec["options"]["worker_class"] = _KillableWorker
        cluster.scale(workers)
        cluster.sync(_started, cluster)
        with Client(cluster, set_as_default=False) as client:
            yield client


def _send_arrays_whole() -> None:
    """Dask reads its `comm.shard` setting on import. Joining shards would hold a table twice on each worker."""
    TCP.max_shard_size = sys.maxsize


async def _started(cluster: LocalCluster) -> None:
    await cluster


class _KillableWorker(Worker):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        if START_METHOD == "forkserver":
            # Blosc makes a process lock. Under any other method it has a name, which a kill would leak with a warning.
            multiprocessing.set_start_method("fork", force=True)
        _send_arrays_whole()
        super().__init__(*arguments, **options)


class _AbruptNanny(Nanny):
    """Does not wait for a running task when it closes. Tasks are safe to kill, and their results are in the store."""

    async def kill(self, timeout: float = 5, reason: str = "nanny-kill") -> None:
        worker = self.process
        if worker and worker.process and worker.status == Status.running and self.status == Status.closing:
            await worker.process.kill()
            await worker.stopped.wait()
        else:
            await super().kill(timeout, reason)


@contextmanager
def _main_script_hidden() -> Iterator[None]:
    """Keep new processes from running the user's script again, so that it needs no `__main__` guard."""
    main = sys.modules["__main__"]
    original = getattr(main, "__spec__", None)
    main.__spec__ = ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = original
