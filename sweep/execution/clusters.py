"""Getting a Dask client: on this machine, or on a cluster."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec

import dask
from distributed import Client, LocalCluster

from sweep.execution.forkserver import START_METHOD, warm_up

DEATHS_ALLOWED = 3
LOCAL_CONFIG = {
    "distributed.worker.multiprocessing-method": START_METHOD,
    "distributed.scheduler.allowed-failures": DEATHS_ALLOWED - 1,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.nanny.pre-spawn-environ": {},
}


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """A cluster of single-threaded worker processes that listens on loopback alone."""
    warm_up()
    with (
        dask.config.set(LOCAL_CONFIG),
        _main_script_hidden(),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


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
