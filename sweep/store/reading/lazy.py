"""Variables that are computed only for the cells that are selected from them, without Dask."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from sweep.arrays import Array, as_slice

Positions = tuple[tuple[int, ...], ...]
"""The selected positions along each dimension."""


class _Deferred(BackendArray):
    """An array that xarray can index lazily, and that calls `compute` for the positions that are finally read."""

    def __init__(self, compute: Callable[[Positions], Array], shape: tuple[int, ...], dtype: Any) -> None:
        self.compute, self.shape, self.dtype = compute, shape, np.dtype(dtype)

    def __getitem__(self, key: Any) -> Array:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._outer)

    def _outer(self, key: tuple[Any, ...]) -> Array:
        """Return the values for an integer, a slice or an array of positions along each dimension."""
        picks = [np.arange(length)[index] for length, index in zip(self.shape, key, strict=True)]
        shape = [len(pick) for pick in picks if pick.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        values = self.compute(tuple(tuple(pick.ravel().tolist()) for pick in picks))
        return values.astype(self.dtype, copy=False).reshape(shape)


def deferred(sizes: Mapping[Any, int], dtype: Any, compute: Callable[[Positions], Array]) -> xr.Variable:
    """Return a variable over `sizes` whose values come from `compute`, given the positions that are finally read."""
    return xr.Variable(tuple(sizes), indexing.LazilyIndexedArray(_Deferred(compute, tuple(sizes.values()), dtype)))


def values_at(variable: xr.Variable, positions: Iterable[Sequence[int] | Array]) -> Array:
    """Read a variable at some positions along each of its dimensions."""
    return variable[tuple(map(as_slice, positions))].values


def combined(function: Callable[..., Array], sizes: Mapping[Any, int], *operands: xr.Variable) -> xr.Variable:
    """Return a lazy variable over `sizes` that applies `function` to the operands' values, cell by cell."""
    return deferred(sizes, float, partial(_combine, function, tuple(sizes), operands))


def _combine(
    function: Callable[..., Array], dims: tuple[Any, ...], operands: Sequence[xr.Variable], positions: Positions
) -> Array:
    def read(operand: xr.Variable) -> Array:
        values = values_at(operand, [positions[dims.index(dim)] for dim in operand.dims])
        return values[tuple(slice(None) if dim in operand.dims else None for dim in dims)]

    return function(*map(read, operands))


class _Selection:
    """Computes several variables at once, and keeps the latest results, since the next variable will want them too."""

    def __init__(self, compute: Callable[[Positions], Mapping[str, Array]]) -> None:
        self.compute = compute
        self.latest: tuple[Positions, Mapping[str, Array]] | None = None

    def __call__(self, name: str, positions: Positions) -> Array:
        latest = self.latest
        if latest is None or latest[0] != positions:
            latest = self.latest = positions, self.compute(positions)
        return latest[1][name].copy()


def deferred_variables(
    sizes: Mapping[str, int], dtypes: Mapping[str, type], compute: Callable[[Positions], Mapping[str, Array]]
) -> dict[str, xr.Variable]:
    """Return several lazy variables whose values one call of `compute` gives together."""
    selection = _Selection(compute)
    return {name: deferred(sizes, dtype, partial(selection, name)) for name, dtype in dtypes.items()}
