"""A bound's tightness over two axes."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.selection.cross_sections import cross_section, map_axes
from sweep.analysis.selection.selecting import with_axes
from sweep.bounds.setting import BoundFunction
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import MAP


def tightness_map(
    cube: Cube,
    x: str | None = None,
    y: str | None = None,
    bound: str | BoundFunction = "certified",
    component: str = "risk",
    *,
    against: str = "median",
    **fixed: Any,
) -> xr.Dataset:
    """Return `sweep.tightness` over two axes, with one value of every other axis.

    A swept parameter may be an axis of the map. It then varies among the kernels that differ from the fixed kernel in
    that parameter alone.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    x, y : str, optional
        The axes or swept parameters along the map's two sides. By default they are the first of N, M, ridge, noise_var
        and kernel that have several values.
    bound : str or callable, default "certified"
        The name of a built-in bound, or your own function of a `sweep.Setting`.
    component : {"risk", "bias", "variance"}, default "risk"
        The error that the bound is compared with.
    against : {"median", "quantile"}, default "median"
        The statistic of the trials that ratios are taken to: their median, or their 1 − τ quantile.
    **fixed : value, list or slice
        The value of another axis, which by default comes from `default_values`. A list or a slice narrows `x` or `y`.

    Returns
    -------
    xarray.Dataset
        The variables of `sweep.tightness` over (y, x), in memory.

    Examples
    --------
    >>> found = sweep.analysis.tightness_map("results/workflow.zarr", "N", "M", kernel="ntk", ridge=1e-3)
    >>> dict(found.upper_ratio.sizes)
    {'M': 3, 'N': 9}
    """
    whole = as_cube(cube)
    x, y = map_axes(whole, x, y, fixed)
    maps = tightness(cross_section(whole, (x, y), fixed), bound, component, against=against).load()
    if parameters := [axis for axis in (x, y) if axis not in MAP]:
        maps = _over_parameters(maps, parameters, whole)
    return with_axes(maps, x, y).transpose(y, x)


def _over_parameters(maps: xr.Dataset, parameters: list[str], cube: xr.Dataset) -> xr.Dataset:
    """Replace the kernel axis of `maps` by an axis for each of the one or two swept `parameters`."""
    maps = with_axes(maps, "kernel")
    maps = maps.assign_coords({name: ("kernel", np.atleast_1d(maps[name]), cube[name].attrs) for name in parameters})
    indexed = maps.rename_dims(kernel="sibling").drop_indexes("kernel").set_index(sibling=parameters)
    if len(parameters) == 1:
        return indexed.rename(sibling=parameters[0])
    return indexed.unstack(fill_value={"proven": False, "trials": 0, "judged": 0})
