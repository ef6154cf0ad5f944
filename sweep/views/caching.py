"""A cube that remembers what it has read, for the many small and overlapping reads of a page of charts."""

from functools import partial
from math import prod
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from cachetools import LRUCache, cached

from sweep.analysis.lazy import Positions, deferred_variables
from sweep.analysis.selection import as_index
from sweep.arrays import Array
from sweep.store.arrays import Store
from sweep.store.faults import explained
from sweep.store.location import Location
from sweep.store.variables import VARIABLES

CACHE_BYTES = 2**28
CHUNK_VALUES = 2**22


def remembering(cube: xr.Dataset) -> xr.Dataset:
    """A cube from `open_cube`, for charts. It goes stale once the store changes.

    It reads Zarr directly, since Dask takes several times as long for each small chunk. So its stored variables are
    not masked where unfinished: the summaries behind every chart go by `status` and `summary_trials` themselves.
    """
    store = Store(Location(cube.encoding["source"]))
    stored_at = {dim: np.arange(size) for dim, size in cube.sizes.items()}
    stored_at |= {
        dim: pd.Index(axis).get_indexer(cube.indexes[dim])
        for dim, axis in store.layout.axes.items()
        if axis and dim in cube.dims
    }

    def read(name: str, positions: Positions) -> Array:
        with explained(store.location):
            return store.array(name).oindex[tuple(map(as_index, positions))]

    recall = cached(LRUCache(CACHE_BYTES, getsizeof=lambda values: values.nbytes), lock=Lock())(read)

    def values(name: str, positions: Positions) -> dict[str, Array]:
        if name not in VARIABLES:
            return {name: cube.variables[name][tuple(map(as_index, positions))].values}
        array, dims = store.array(name), VARIABLES[name].dims
        wanted = tuple(tuple(stored_at[dim][list(at)].tolist()) for dim, at in zip(dims, positions, strict=True))
        chunks = tuple(map(_whole_chunks, wanted, array.chunks, array.shape))
        if prod(map(len, chunks)) > CHUNK_VALUES:
            return {name: read(name, wanted)}
        return {name: recall(name, chunks)[np.ix_(*map(np.searchsorted, chunks, wanted))]}

    variables: dict[str, xr.Variable] = {}
    for name in map(str, cube.data_vars):
        sizes: Any = cube.variables[name].sizes
        variables |= deferred_variables(sizes, {name: cube.variables[name].dtype.type}, partial(values, name))
    return cube.assign(variables)


def _whole_chunks(positions: tuple[int, ...], chunk: int, length: int) -> tuple[int, ...]:
    """Every position of the chunks that hold these, which cost no more to read."""
    starts = sorted({position - position % chunk for position in positions})
    return tuple(position for start in starts for position in range(start, min(start + chunk, length)))
