"""A cube that remembers what it has read, for the many small and overlapping reads of a page of charts."""

from functools import partial
from math import prod
from threading import Lock
from typing import Any

import numpy as np
import xarray as xr
from cachetools import LRUCache, cached

from sweep.analysis.lazy import Positions, deferred_variables
from sweep.analysis.selection import as_index
from sweep.arrays import Array

CACHE_BYTES = 2**28
WHOLE_VALUES, CHUNK_VALUES = 2**18, 2**22
ALWAYS_NARROW = ("kernel", "bound")


def remembering(cube: xr.Dataset) -> xr.Dataset:
    """The same values, without Dask's cost for each selection. It goes stale once the store changes."""

    @cached(LRUCache(CACHE_BYTES, getsizeof=lambda values: values.nbytes), lock=Lock())
    def recall(name: str, positions: Positions) -> Array:
        return read(name, positions)

    def read(name: str, positions: Positions) -> Array:
        return cube.variables[name][tuple(map(as_index, positions))].values

    def values(name: str, positions: Positions) -> dict[str, Array]:
        if (wider := _widened(cube.variables[name], positions)) is None:
            return {name: read(name, positions)}
        return {name: recall(name, wider)[np.ix_(*map(np.searchsorted, wider, positions))]}

    variables = {}
    for name, variable in cube.data_vars.variables.items():
        sizes: Any = variable.sizes
        variables |= deferred_variables(sizes, {str(name): variable.dtype.type}, partial(values, str(name)))
        variables[str(name)].attrs = variable.attrs
    return cube.assign(variables)


def _widened(variable: xr.Variable, positions: Positions) -> Positions | None:
    """What is worth reading along with `positions`: a kernel's whole array if small, else the chunks they touch."""
    chunked, whole = [], []
    for dim, lengths, at in zip(variable.dims, variable.chunks or (), positions, strict=True):
        chunk_of = np.repeat(np.arange(len(lengths)), lengths)
        chunked.append(tuple(np.flatnonzero(np.isin(chunk_of, chunk_of[list(at)])).tolist()))
        whole.append(chunked[-1] if dim in ALWAYS_NARROW else tuple(range(len(chunk_of))))
    for wider, limit in ((whole, WHOLE_VALUES), (chunked, CHUNK_VALUES)):
        if prod(map(len, wider)) <= limit:
            return tuple(wider)
    return None
