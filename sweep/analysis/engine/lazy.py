"""Maps that are computed only for the cells that are selected from them. Every analysis is built on `lazy_maps`.

A map is a variable over some of (kernel, M, N, ridge, noise_var). `reduce_trials` makes maps from a cube's trials, and
`derive` makes maps from other maps.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np
import xarray as xr

from sweep.arrays import Array, blocks
from sweep.store.reading.lazy import Positions, deferred_variables
from sweep.store.variables import MAP

Outputs = Mapping[str, tuple[type, str]]
"""The variables that an analysis gives: for each name, its type and its long name."""
SelectedCells = Mapping[str, tuple[int, ...]]
"""The cells that are asked for, as the selected positions along each axis."""
AxisSlices = dict[Any, slice]
"""A block of cells, as a slice along each axis."""
ComputedBlock = tuple[AxisSlices, Mapping[str, xr.Variable]]
"""A region of the cells that were asked for, and the values of every output there."""


def lazy_maps(
    source: xr.Dataset,
    outputs: Outputs,
    compute: Callable[[SelectedCells], Iterable[ComputedBlock]],
    *,
    removed: Collection[str],
    added: Mapping[str, Sequence[Any]] | None = None,
    eager: bool,
) -> xr.Dataset:
    """Return the `outputs` as maps over the axes of `source`, with its coordinates.

    When values are needed, `compute` gets the selected cells and yields blocks that cover them, so that it can bound
    its memory. The maps lack the axes in `removed`, and begin with those in `added`, which gives each its labels. With
    `eager` they are computed at once, which is quicker where they are small.
    """
    added = added or {}
    kept = {dim: source.sizes[dim] for dim in MAP if dim in source.dims and dim not in removed}
    added_sizes = {dim: len(labels) for dim, labels in added.items()}
    dtypes = {name: dtype for name, (dtype, _) in outputs.items()}
    assemble = partial(_assemble, compute, dtypes, added_sizes, list(kept))
    variables = deferred_variables(added_sizes | kept, dtypes, assemble)
    for name, (_, long_name) in outputs.items():
        variables[name].attrs["long_name"] = long_name
    coords = {
        name: coord.variable
        for name, coord in source.coords.items()
        if set(coord.dims) <= set(kept) and name not in removed
    }
    labels = {dim: np.array(values, object) for dim, values in added.items()}
    maps = xr.Dataset(variables).assign_coords(coords | labels)
    return maps.load() if eager else maps


def _assemble(
    compute: Callable[[SelectedCells], Iterable[ComputedBlock]],
    dtypes: Mapping[str, type],
    added_sizes: Mapping[str, int],
    kept: list[str],
    positions: Positions,
) -> dict[str, Array]:
    """Join the computed blocks into each output's values at `positions`. An added axis is always computed whole."""
    added_positions, kept_positions = positions[: len(added_sizes)], positions[len(added_sizes) :]
    dims = [*added_sizes, *kept]
    shape = (*added_sizes.values(), *map(len, kept_positions))
    results: dict[str, Array] = {}
    for region, values in compute(dict(zip(kept, kept_positions, strict=True))):
        index: tuple[Any, ...] = (..., *(region[dim] for dim in kept))
        for name, dtype in dtypes.items():
            # A result is allocated after the first block, since it is quicker to reuse the memory that block freed.
            if name not in results:
                results[name] = np.empty(shape, dtype)
            results[name][index] = values[name].set_dims(dims).values
    if not added_sizes:
        return results
    return {name: result[np.ix_(*added_positions)] for name, result in results.items()}


def regions(sizes: Mapping[Any, int], limit: float) -> Iterator[AxisSlices]:
    """Cut axes of these `sizes` into regions of at most `limit` cells, which keep the order of a table's rows."""
    steps: list[int] = []
    for length in reversed(list(sizes.values())):
        steps.insert(0, int(np.clip(limit // prod(steps), 1, max(length, 1))))
    return tile(sizes, steps)


def tile(sizes: Mapping[Any, int], steps: Sequence[int]) -> Iterator[AxisSlices]:
    """Cut axes of these `sizes` into regions that are at most `steps` long."""
    return (dict(zip(sizes, block, strict=True)) for block in blocks(list(sizes.values()), steps))
