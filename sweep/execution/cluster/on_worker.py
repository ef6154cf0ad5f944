"""The functions that run on a worker, and the form in which the driver sends them their data."""

import asyncio
import os
import pickle
from collections.abc import Mapping
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import cloudpickle
import numpy as np
from distributed.protocol import dask_deserialize, dask_serialize

from sweep.errors import InputError
from sweep.linalg.threads import single_threaded
from sweep.problems.problem import ProblemsByRank
from sweep.store.arrays import Store
from sweep.store.storage.faults import StoreError
from sweep.store.storage.location import Location
from sweep.store.storage.lock import holds


class Sealed:
    """A wrapper that keeps Dask from searching its content for futures, and from spilling it to disk."""

    def __init__(self, content: Any) -> None:
        self.content = content


class PackedKernels:
    """The problems of a run's kernels, ready to send: a pickle, followed by the arrays that it refers to."""

    def __init__(self, frames: list[memoryview]) -> None:
        self.frames = frames


@dask_serialize.register(PackedKernels)
def _send(packed_kernels: PackedKernels) -> tuple[dict[str, Any], list[memoryview]]:
    return {}, list(packed_kernels.frames)


@dask_deserialize.register(PackedKernels)
def _receive(header: dict[str, Any], frames: list[Any]) -> PackedKernels:
    return PackedKernels([memoryview(frame) for frame in frames])


def pack(kernels: Mapping[int, ProblemsByRank]) -> PackedKernels:
    """Pickle the problems of all kernels together, so that kernels on the same table share one copy of its rows.

    Arrays are referred to, not copied.
    """
    buffers: list[pickle.PickleBuffer] = []
    try:
        header = cloudpickle.dumps(kernels, protocol=5, buffer_callback=buffers.append)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"A kernel cannot be sent to workers: {error}. Keep such objects out of it.") from None
    # Dask reads the first frame that is not `bytes` into the message's own buffer, where an array would be misaligned.
    return PackedKernels([memoryview(bytearray(header)), *(buffer.raw() for buffer in buffers)])


def unpack(packed_kernels: PackedKernels) -> Sealed:
    """Rebuild what `pack` was given.

    This runs as a Dask task, so that a worker which lacks a user's module gives an ordinary error.
    """
    header, *frames = packed_kernels.frames
    buffers = (np.frombuffer(frame, np.uint8) for frame in frames)
    # BLAS needs aligned arrays, which Dask does not promise.
    aligned = [buffer.copy() if buffer.ctypes.data % 8 else buffer for buffer in buffers]
    return Sealed(pickle.loads(header, buffers=aligned))


def installed_version() -> str:
    return version("krr-sweep")


async def why_unusable(url: str, token: str, wanted: str) -> str | None:
    """Return the reason why this worker cannot take part in a run, or None if it can.

    `url` is the store's, `token` identifies the run in the store's lock, and `wanted` is the driver's version.
    """
    if installed_version() != wanted:
        return f"has krr-sweep {installed_version()}, not {wanted}. Install the same version everywhere"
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
    """Compute one task and write its results. `call` holds the task, the store's location and the run's token."""
    task, location, token = call.content
    store = _open_for_run(location, token)
    with single_threaded():
        task.save(store, token, task.compute(store, kernels.content[task.kernel] if kernels else {}))


@lru_cache(maxsize=4)
def _open_for_run(location: Location, token: str) -> Store:
    """Open a store once for each run. `token` is only part of the cache's key, since a later run may grow the store."""
    return Store(location, writable=True)
