"""A cube that caches what it has read, for the many small and overlapping reads of an analysis or a chart."""

from functools import partial
from math import prod
from threading import Lock
from typing import Any

import numpy as np
import xarray as xr
from cachetools import LRUCache, cached

from sweep.arrays import Array
from sweep.store.reading.lazy import Positions, deferred, values_at
from sweep.store.storage.faults import explained

CACHE_BYTES = 2**26
"""The size of the cache for `status`, and of the cache that all the other variables share."""
LARGEST_CACHED_READ = 2**21
"""The most values in a read that is cached."""


def with_cache(cube: xr.Dataset) -> xr.Dataset:
    """Return the same cube with a cache, still lazy but without Dask. It does not show later changes to the store."""
    cache = _Cache(cube)
    variables = {}
    for name in cube.data_vars:
        original = cube.variables[name]
        variables[name] = variable = deferred(original.sizes, original.dtype, partial(cache.values, name))
        variable.attrs, variable.encoding = original.attrs, original.encoding
    return cube.assign(variables)


def chunk_lengths(variable: xr.Variable) -> dict[Any, int]:
    """Return the store's chunk length along each of the variable's dimensions, or 1 where that is not known."""
    return {dim: variable.encoding.get("preferred_chunks", {}).get(dim, 1) for dim in variable.dims}


class _Cache:
    """Reads a cube's variables in whole chunks, and keeps the latest ones."""

    def __init__(self, cube: xr.Dataset) -> None:
        self.cube = cube
        # The status has its own cache. If values could evict it, a fresh status could show cells as done whose values
        # were cached while they were pending.
        self.cached_status, self.cached_values = (
            cached(LRUCache(CACHE_BYTES, getsizeof=lambda values: values.nbytes), lock=Lock())(self.read)
            for _ in range(2)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # A lock cannot be pickled, so a copy starts with an empty cache.
        return _Cache, (self.cube,)

    def read(self, name: Any, positions: Positions) -> Array:
        with explained(self.cube.encoding.get("source")):
            return values_at(self.cube.variables[name], positions)

    def values(self, name: Any, positions: Positions) -> Array:
        variable = self.cube.variables[name]
        chunks = tuple(map(_whole_chunks, positions, chunk_lengths(variable).values(), variable.shape))
        if not positions or prod(map(len, chunks)) > LARGEST_CACHED_READ:
            return self.read(name, positions)
        read = self.cached_status if name == "status" else self.cached_values
        kept = xr.Variable(variable.dims, read(name, chunks))
        return values_at(kept, map(np.searchsorted, chunks, positions)).copy()


def _whole_chunks(positions: tuple[int, ...], chunk: int, length: int) -> tuple[int, ...]:
    """Return every position in the chunks that hold `positions`, since a whole chunk costs no more to read."""
    starts = sorted({position - position % chunk for position in positions})
    return tuple(position for start in starts for position in range(start, min(start + chunk, length)))
