"""Datasets that are computed only for the cells that are selected from them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from sweep.arrays import Array

Positions = tuple[tuple[int, ...], ...]
"""The selected positions along each dimension."""


class _Selection:
    """Computes every variable at once, and remembers the latest selection, since the next variable will want it too."""

    def __init__(self, compute: Callable[[Positions], Mapping[str, Array]]) -> None:
        self.compute = compute
        self.latest: tuple[Positions, Mapping[str, Array]] | None = None

    def __call__(self, positions: Positions) -> Mapping[str, Array]:
        latest = self.latest
        if latest is None or latest[0] != positions:
            latest = self.latest = positions, self.compute(positions)
        return latest[1]


class _Deferred(BackendArray):
    def __init__(self, selection: _Selection, name: str, shape: tuple[int, ...], dtype: type) -> None:
        self.selection, self.name, self.shape, self.dtype = selection, name, shape, np.dtype(dtype)

    def __getitem__(self, key: Any) -> Array:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._outer)

    def _outer(self, key: tuple[Any, ...]) -> Array:
        picks = [np.arange(length)[index] for length, index in zip(self.shape, key, strict=True)]
        shape = [len(pick) for pick in picks if pick.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        values = self.selection(tuple(tuple(pick.ravel().tolist()) for pick in picks))[self.name]
        return values.astype(self.dtype).reshape(shape)


def deferred_variables(
    sizes: Mapping[str, int], dtypes: Mapping[str, type], compute: Callable[[Positions], Mapping[str, Array]]
) -> dict[str, xr.Variable]:
    """Variables over `sizes` whose values come from `compute`, given the positions that are finally asked for."""
    selection, shape = _Selection(compute), tuple(sizes.values())
    return {
        name: xr.Variable(tuple(sizes), indexing.LazilyIndexedArray(_Deferred(selection, name, shape, dtype)))
        for name, dtype in dtypes.items()
    }
