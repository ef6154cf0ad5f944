"""A cube that remembers what it has read, for the many small and overlapping reads of an analysis or a chart."""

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
CACHED_VALUES = 2**21
"""A larger read is not kept."""


def with_cache(cube: xr.Dataset) -> xr.Dataset:
    """The same cube, still lazy but without Dask. It goes stale once the store changes."""
    memory = _Memory(cube)
    variables = {}
    for name in cube.data_vars:
        original = cube.variables[name]
        variables[name] = variable = deferred(original.sizes, original.dtype, partial(memory.values, name))
        variable.attrs, variable.encoding = original.attrs, original.encoding
    return cube.assign(variables)


def chunk_lengths(variable: xr.Variable) -> dict[Any, int]:
    """The store's chunk length along each of the variable's dimensions, or 1 where that is not known."""
    return {dim: variable.encoding.get("preferred_chunks", {}).get(dim, 1) for dim in variable.dims}


class _Memory:
    def __init__(self, cube: xr.Dataset) -> None:
        self.cube = cube
        # Values must not push the status out: read afresh, it could vouch for values that were kept while pending.
        self.recall_status, self.recall = (
            cached(LRUCache(CACHE_BYTES, getsizeof=lambda values: values.nbytes), lock=Lock())(self.read)
            for _ in range(2)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memory, (self.cube,)

    def read(self, name: Any, positions: Positions) -> Array:
        with explained(self.cube.encoding.get("source")):
            return values_at(self.cube.variables[name], positions)

    def values(self, name: Any, positions: Positions) -> Array:
        variable = self.cube.variables[name]
        chunks = tuple(map(_whole_chunks, positions, chunk_lengths(variable).values(), variable.shape))
        if not positions or prod(map(len, chunks)) > CACHED_VALUES:
            return self.read(name, positions)
        recall = self.recall_status if name == "status" else self.recall
        kept = xr.Variable(variable.dims, recall(name, chunks))
        return values_at(kept, map(np.searchsorted, chunks, positions)).copy()


def _whole_chunks(positions: tuple[int, ...], chunk: int, length: int) -> tuple[int, ...]:
    """Every position of the chunks that hold these, which cost no more to read."""
    starts = sorted({position - position % chunk for position in positions})
    return tuple(position for start in starts for position in range(start, min(start + chunk, length)))
