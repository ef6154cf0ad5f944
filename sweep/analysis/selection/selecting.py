"""Selecting from a cube by axis or swept parameter, with errors that say what is there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from sweep.arrays import Array, as_slice
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_dataset, workflow_of
from sweep.store.variables import MAP

SAME_VALUE = 1e-9
"""Two numbers whose relative difference is within this are the same value of an axis."""


def select(cube: Cube, where: Mapping[str, Any] | None = None, /, **more: Any) -> xr.Dataset:
    """Select a part of a cube by its axes or swept parameters.

    Unlike `xarray.Dataset.sel`, it takes numbers as text too, allows for round-off in them, and names the nearest
    values when one is not on its axis.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    where : dict, optional
        A value, a list or an inclusive slice for each named axis or swept parameter. One value drops its axis. A swept
        parameter keeps the kernels that have that value.
    **more : value, list or slice
        More selections, given as keywords.

    Returns
    -------
    xarray.Dataset
        The selected part of the cube, which is as lazy as the cube was.

    Examples
    --------
    >>> part = sweep.analysis.select("results/workflow.zarr", kernel="ntk", N=slice(100, 600))
    >>> part.N.values.tolist()
    [128, 256, 512]
    """
    cube = as_dataset(cube)
    where = {**(where or {}), **more}
    choices = [*(dim for dim in cube.indexes if dim in cube.dims), *parameters_of(cube)]
    index: dict[str, Any] = {}
    for name, wanted in where.items():
        if name not in cube.coords:
            raise InputError(f"Unknown axis {name!r}. {suggest(name, choices)}.")
        found = _positions(name, np.atleast_1d(cube[name].values), wanted)
        for dim in map(str, cube[name].dims):
            index[dim] = np.intersect1d(index.get(dim, found), found)
            if not len(index[dim]):
                asked = " and ".join(f"{key} = {where[key]}" for key in where if dim in cube[key].dims)
                raise InputError(f"No kernel has {asked}. {suggest('', cube.kernel.values)}.")
    single = {name for name, wanted in where.items() if not isinstance(wanted, slice) and np.ndim(wanted) == 0}
    if not index:
        return cube
    return cube.isel({dim: found[0] if dim in single else as_slice(found) for dim, found in index.items()})


def parameters_of(cube: xr.Dataset) -> list[str]:
    """Return the names of the kernel parameters that were swept."""
    names = {name: None for spec in workflow_of(cube).kernels.values() for name in spec.swept}
    return [name for name in names if name in cube.coords]


def trial_count(cube: xr.Dataset) -> int:
    """Return the number of trials in the cube, which is 1 where a selection has dropped that axis."""
    return cube.sizes.get("trial", 1)


def require_axes(cube: xr.Dataset, axes: Iterable[str]) -> None:
    """Refuse a cube that no longer says where it lies on one of `axes`."""
    for axis in axes:
        if axis not in cube.coords:
            raise InputError(f"The cube has lost its {axis} coordinate. Select from it without drop=True.")


def with_axes(cube: xr.Dataset, *axes: str) -> xr.Dataset:
    """Return the cube with each of `axes` as a dimension, even where a selection has left one value of it."""
    require_axes(cube, axes)
    dropped = [axis for axis in axes if axis not in cube.dims]
    if not dropped:
        return cube
    cube = cube.expand_dims(dropped)
    return cube.transpose(*(dim for dim in MAP if dim in cube.dims), ...)


def nearest(values: Array, wanted: Array | float) -> Array:
    """Return the position of the value nearest in ratio to each of `wanted`. Zero is nearest only to zero."""
    tiny = np.finfo(float).tiny
    logs, wanted_logs = (np.log(np.maximum(np.asarray(numbers, float), tiny)) for numbers in (values, wanted))
    order = np.argsort(logs)
    midpoints = (logs[order][1:] + logs[order][:-1]) / 2
    return order[np.searchsorted(midpoints, wanted_logs)]


def describe(values: Mapping[str, Any]) -> str:
    """Return named values as text, such as "M = 7, ridge = 0.001"."""
    return ", ".join(f"{name} = {v:g}" if isinstance(v, float) else f"{name} = {v}" for name, v in values.items())


def _positions(name: str, values: Array, wanted: Any) -> Array:
    """Return the sorted positions on an axis of the value, list or slice that is `wanted`."""
    each = list(wanted) if np.ndim(wanted) else [wanted]
    if not each:
        raise InputError(f"The selection of {name} is empty. Give at least one value.")
    return np.unique(np.concatenate([_matches(name, values, value) for value in each]))


def _matches(name: str, values: Array, wanted: Any) -> Array:
    """Return the positions on an axis of one value or slice, or raise an error that says what the axis has."""
    wanted = wanted.item() if isinstance(wanted, xr.DataArray) else wanted
    if values.dtype.kind not in "if":
        if str(wanted) not in values:
            raise InputError(f"Unknown {name} {wanted!r}. {suggest(wanted, values)}.")
        return np.flatnonzero(values == str(wanted))
    if isinstance(wanted, slice):
        low = -np.inf if wanted.start is None else _number(name, wanted.start)
        high = np.inf if wanted.stop is None else _number(name, wanted.stop)
        found = np.flatnonzero((values >= low - SAME_VALUE * abs(low)) & (values <= high + SAME_VALUE * abs(high)))
        if not len(found):
            raise InputError(f"No {name} lies from {low:g} to {high:g}. {_neighbours(values, low)}.")
        return found
    number = _number(name, wanted)
    found = np.flatnonzero(values == number)
    if not len(found) and values.dtype.kind == "f":
        found = np.flatnonzero(np.isclose(values, number, rtol=SAME_VALUE, atol=0))
    if not len(found):
        raise InputError(f"{name} = {wanted} is not on the axis. {_neighbours(values, number)}.")
    return found


def _number(name: str, wanted: Any) -> float:
    try:
        return float(wanted)
    except (TypeError, ValueError):
        raise InputError(f"{name} = {wanted!r} is not a number. Give a value of that axis.") from None


def _neighbours(values: Array, number: float) -> str:
    """Return a sentence that names the two values of an axis that are nearest to `number`."""
    known = np.unique(values[~np.isnan(values)])
    if not len(known):
        return "The selected kernels do not sweep it"
    first = int(np.clip(np.searchsorted(known, number) - 1, 0, max(len(known) - 2, 0)))
    return "Nearest: " + " and ".join(f"{value:.12g}" for value in known[first : first + 2])
