"""What the driver asks of a worker process."""

import asyncio
import os
import pickle
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import cloudpickle
import numpy as np
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before the thread pools are listed)
from threadpoolctl import ThreadpoolController

from sweep.errors import InputError
from sweep.problems.problem import Kernel
from sweep.store.arrays import Store
from sweep.store.faults import StoreError
from sweep.store.location import Location
from sweep.store.lock import holds


class Sealed:
    """Keeps Dask from taking a value apart in search of futures, and from spilling it to disk."""

    def __init__(self, content: Any) -> None:
        self.content = content


def pack(kernels: Mapping[int, Kernel]) -> Sealed:
    """One pickle of every kernel, so that labels on one table share its rows. Arrays are referred to, not copied."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        header = cloudpickle.dumps(kernels, protocol=5, buffer_callback=buffers.append)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"A kernel cannot be sent to workers: {error}. Keep such objects out of it.") from None
    return Sealed((header, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]))


def unpack(parcel: Sealed) -> Sealed:
    """Runs as a task, so that a user's module which the worker lacks gives an ordinary error."""
    header, buffers = parcel.content
    # Small arrays arrive end to end in one message, and BLAS needs them aligned.
    aligned = [buffer.copy() if buffer.ctypes.data % 8 else buffer for buffer in buffers]
    return Sealed(pickle.loads(header, buffers=aligned))


def release() -> str:
    return version("krr-sweep")


async def find_fault(url: str, token: str, wanted: str) -> str | None:
    """Why this worker cannot take part in a run, if it cannot."""
    if release() != wanted:
        return f"has krr-sweep {release()}, not {wanted}. Install the same version everywhere"
    location = Location(url)
    try:
        visible = await asyncio.to_thread(holds, location, token)
    except StoreError as error:
        return f"cannot see the store. {str(error).rstrip('.')}"
    if not visible:
        return f"cannot see the store {url}. Put it on a shared file system, or on an S3 server that all can reach"
    if location.is_local and not os.access(url, os.W_OK):
        return f"may not write to {url}. Change its permissions, or choose another store"
    return None


def execute(call: Sealed, kernels: Sealed | None) -> None:
    task, location, token = call.content
    store = _open_for_run(location, token)
    with _blas().single_threaded():
        task.save(store, token, task.compute(store, kernels.content[task.kernel] if kernels else {}))


@lru_cache(maxsize=4)
def _open_for_run(location: Location, token: str) -> Store:
    return Store(location, writable=True)


class _Blas:
    """Dask limits BLAS threads only under a nanny. The limit is the process's, so it stays until the last task ends."""

    def __init__(self) -> None:
        self.pools, self.tasks = ThreadpoolController(), 0

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        with _GUARD:
            if not self.tasks:
                self.limit = self.pools.limit(limits=1)
            self.tasks += 1
        try:
            yield
        finally:
            with _GUARD:
                self.tasks -= 1
                if not self.tasks:
                    self.limit.restore_original_limits()


_GUARD = threading.Lock()
_controller = cache(_Blas)


def _blas() -> _Blas:
    with _GUARD:
        return _controller()
