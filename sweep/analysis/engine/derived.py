"""Results that follow from maps, and stay as lazy as the maps are."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.lazy import Outputs, regions
from sweep.analysis.selection.selecting import with_axes
from sweep.arrays import Array, as_slice
from sweep.store.reading.lazy import Positions, deferred_variables
from sweep.store.variables import MAP

EAGER_VALUES = 2**16
PIECE_VALUES = 2**21


def derive(
    maps: xr.Dataset,
    outputs: Outputs,
    compute: Callable[[xr.Dataset], Mapping[str, xr.DataArray]],
    across: Sequence[str] = (),
    new: Mapping[str, Sequence[Any]] | None = None,
) -> xr.Dataset:
    """`compute` on whichever part of `maps` is finally asked for.

    It sees the whole of each dimension in `across` and removes it, and it adds those in `new`.
    """
    new = new or {}
    kept = {dim: maps.sizes[dim] for dim in MAP if dim in maps.dims and dim not in across}
    sizes = {dim: len(labels) for dim, labels in new.items()} | kept
    depth = len(maps.data_vars) * prod(maps.sizes.get(dim, 1) for dim in across)

    def at(positions: Positions) -> dict[str, Array]:
        part = maps.isel({dim: as_slice(picks) for dim, picks in zip(kept, positions[len(new) :], strict=True)})
        shape = (*map(len, new.values()), *(part.sizes[dim] for dim in kept))
        results: dict[str, Any] = {name: np.empty(shape, dtype) for name, (dtype, _) in outputs.items()}
        for region in regions({dim: part.sizes[dim] for dim in kept}, PIECE_VALUES / depth):
            with np.errstate(all="ignore"):
                computed = compute(with_axes(part.isel(region).compute(), *across))
            for name, result in results.items():
                result[..., *region.values()] = computed[name].variable.set_dims(list(sizes)).values
        return {name: result[np.ix_(*positions[: len(new)])] if new else result for name, result in results.items()}

    derived = xr.Dataset(deferred_variables(sizes, {name: dtype for name, (dtype, _) in outputs.items()}, at))
    for name, (_, long_name) in outputs.items():
        derived[name].attrs["long_name"] = long_name
    coords = {name: c.variable for name, c in maps.coords.items() if set(c.dims) <= set(kept) and name not in across}
    derived = derived.assign_coords(coords | {dim: np.array(labels, object) for dim, labels in new.items()})
    derived.attrs = dict(maps.attrs)
    return derived.load() if prod(maps.sizes.values()) <= EAGER_VALUES else derived


def stack(maps: xr.Dataset, names: Sequence[str], suffix: str, dim: str) -> xr.DataArray:
    """The variables `<name>_<suffix>` along a new dimension."""
    return maps[[f"{name}_{suffix}" for name in names]].to_dataarray(dim).assign_coords({dim: np.array(names, object)})
