"""Learning curves, on the grid's own axes or with some axes tied to another."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.availability import shared_quantity
from sweep.analysis.bounds.comparison import Bounds, named_bounds, with_bounds
from sweep.analysis.bounds.tightness import usable_bound
from sweep.analysis.bounds.yardstick import yardstick
from sweep.analysis.selection.selecting import SAME_VALUE, nearest
from sweep.analysis.statistics.summaries import quantity_summary, summary
from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.parsing.expression import Expression
from sweep.store.reading.cube import Cube, as_cube
from sweep.workflow.grid import AXES

BOUND_PARTS = ("lower", "upper", "upper_ratio", "coverage", "proven")
"""The variables of `tightness` that are given with an error's statistics."""
AxisRule = str | float | Callable[[Array], Array]
"""A rule that ties one axis to another: arithmetic in the other's name, a number, or a function of its values."""


def learning_curves(cube: Cube, component: str = "risk", bounds: Bounds = (), *, against: str = "median") -> xr.Dataset:
    """Return an error's statistics over trials together with some bounds, ready to plot against N or any other axis.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    component : {"risk", "bias", "variance"}, default "risk"
        The error to summarise.
    bounds : str, callable, list or dict, optional
        Bounds to give with the error: names of built-in bounds, or your own functions of a `sweep.Setting`. A dict
        gives each the name to show.
    against : {"median", "quantile"}, default "median"
        The statistic of the trials that ratios are taken to: their median, or their 1 − τ quantile.

    Returns
    -------
    xarray.Dataset
        The variables of `sweep.summary`. Each bound adds `<name>_lower`, `<name>_upper`, `<name>_upper_ratio`,
        `<name>_coverage` and `<name>_proven`, as in `sweep.tightness`. Ratios against the quantile add that as the
        variable `quantile`. With bounds on another quantity, such as `mistakes`, the statistics are of that.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, ridge=1e-3, noise_var=0.05)
    >>> curves = sweep.analysis.learning_curves(cube, bounds="certified").sel(N=[256, 1024])
    >>> curves["median"].values.round(4).tolist(), curves.certified_upper.values.round(4).tolist()
    ([0.0013, 0.0003], [0.0025, 0.0005])
    """
    cube, named = as_cube(cube), named_bounds(bounds)
    quantity = shared_quantity(usable_bound(cube, bound) for bound in named.values())
    errors = quantity_summary(cube, quantity) if quantity else summary(cube, component)
    if against != "median":
        errors[against] = yardstick(cube, component, against, quantity).variables["actual"]
    return with_bounds(errors, cube, named, component, BOUND_PARTS, against).assign_attrs(bounds=list(named))


def along(
    cube: Cube,
    over: str = "N",
    component: str = "risk",
    bounds: Bounds = (),
    *,
    against: str = "median",
    **ties: AxisRule,
) -> xr.Dataset:
    """Return `learning_curves` along a path through the grid, on which other axes change with one axis.

    Nothing is interpolated: each tied axis takes the value on the grid that is nearest in ratio to the one wanted.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    over : {"N", "M", "ridge", "noise_var"}, default "N"
        The axis that the others follow.
    component : {"risk", "bias", "variance"}, default "risk"
        The error to summarise.
    bounds : str, callable, list or dict, optional
        Bounds to give with the error: names of built-in bounds, or your own functions of a `sweep.Setting`. A dict
        gives each the name to show.
    against : {"median", "quantile"}, default "median"
        The statistic of the trials that ratios are taken to: their median, or their 1 − τ quantile.
    **ties : str, float or callable
        The rule for each tied axis: arithmetic in the name of `over`, as in ``ridge="0.1 * N**-0.5"``, a function of
        its values, as in ``M=lambda N: N / 2``, or a number.

    Returns
    -------
    xarray.Dataset
        The variables of `learning_curves`. Each tied axis becomes a coordinate along `over` that holds the values used.
        `<axis>_wanted` holds those that its rule asked for, and `<axis>_outside` marks any that lie beyond the grid.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(N=[32, 64, 128])
    >>> curves = sweep.analysis.along(cube, M="N / 4")
    >>> curves.M_wanted.values.tolist(), curves.M.values.tolist()
    ([8.0, 16.0, 32.0], [7, 15, 31])
    """
    return tie_axes(learning_curves(cube, component, bounds, against=against), over, ties)


def tie_axes(maps: xr.Dataset, over: str, ties: dict[str, AxisRule]) -> xr.Dataset:
    """Return `maps` along the path on which each axis in `ties` follows its rule, as `along` describes."""
    for axis in (over, *ties):
        if axis not in AXES:
            raise InputError(f"Cannot tie the axis {axis!r}. {suggest(axis, AXES)}.")
        if axis not in maps.dims:
            raise InputError(f"The selection leaves no {axis} axis to tie. Keep that axis whole.")
    if over in ties:
        raise InputError(f"{over} cannot be tied to itself. Tie another axis to it, such as M = N/2.")
    index, coords = {}, {}
    for axis, rule in ties.items():
        grid, wanted = maps[axis].values, _wanted(axis, rule, over, maps[over].values.astype(float))
        outside = (wanted < grid.min() * (1 - SAME_VALUE)) | (wanted > grid.max() * (1 + SAME_VALUE))
        index[axis] = xr.Variable(over, nearest(grid, wanted))
        coords[f"{axis}_wanted"] = (over, wanted, {"long_name": f"{axis} that the tie asks for"})
        coords[f"{axis}_outside"] = (over, outside, {"long_name": f"whether that {axis} lies beyond the grid"})
    return maps.isel(index).assign_coords(coords)


def _wanted(axis: str, rule: Any, over: str, values: Array) -> Array:
    """Return the values of `axis` that its rule asks for at these `values` of the axis `over`."""
    try:
        with np.errstate(all="ignore"):
            if isinstance(rule, str):
                # An expression's variable is always called x.
                rule = Expression(re.sub(rf"\b{over}\b", "x", rule))
            wanted = np.broadcast_to(np.asarray(rule(values) if callable(rule) else rule, float), values.shape)
    except ValueError as error:
        cause = re.sub(r"\bx\b", over, str(error))
        raise InputError(f"The tie of {axis} is not arithmetic in {over}: {cause}.") from None
    bad = np.flatnonzero(~(np.isfinite(wanted) & (wanted >= 0)))
    if len(bad):
        place = f"{axis} = {wanted[bad[0]]:g} at {over} = {values[bad[0]]:g}"
        raise InputError(f"The tie gives {place}. Change it to be finite and not negative.")
    return wanted
