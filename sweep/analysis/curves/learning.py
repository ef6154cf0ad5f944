"""Learning curves, on the grid's own axes or along tied ones."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.comparison import Bounds, named_bounds, with_bounds
from sweep.analysis.selection.selecting import SAME_VALUE, nearest
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.parsing.expression import Expression
from sweep.store.reading.cube import Cube, as_cube
from sweep.workflow.grid import AXES

BOUND_PARTS = ("lower", "upper", "upper_ratio", "coverage", "proven")
AxisRule = str | float | Callable[[Array], Array]
"""One axis as a function of another: arithmetic in that axis's name, a number, or a function of its values."""


def learning_curves(cube: Cube, component: str = "risk", bounds: Bounds = ()) -> xr.Dataset:
    """The `median`, `q25`, `q75` and `mean` over trials, beside each bound's `<name>_upper`, `_lower`, `_upper_ratio`,
    `_coverage` and `_proven`."""
    cube, named = as_cube(cube), named_bounds(bounds)
    return with_bounds(summary(cube, component), cube, named, component, BOUND_PARTS).assign_attrs(bounds=list(named))


def along(cube: Cube, over: str = "N", component: str = "risk", bounds: Bounds = (), **ties: AxisRule) -> xr.Dataset:
    """`learning_curves` with other axes tied to `over`, as in `ridge="0.1 * N**-0.5"` or `M=lambda N: N / 2`.

    Each tied axis becomes a coordinate that holds the grid values used, the nearest in ratio. Beside it are
    `<axis>_wanted`, and `<axis>_outside` where that lies beyond the grid.
    """
    return tie_axes(learning_curves(cube, component, bounds), over, ties)


def tie_axes(maps: xr.Dataset, over: str, ties: dict[str, AxisRule]) -> xr.Dataset:
    """Any maps along tied axes."""
    for axis in (over, *ties):
        if axis not in AXES:
            raise InputError(f"Cannot tie the axis {axis!r}. {suggest(axis, AXES)}.")
        if axis not in maps.dims:
            raise InputError(f"The selection leaves no {axis} axis to tie. Keep that axis whole.")
    if over in ties:
        raise InputError(f"{over} cannot be tied to itself. AxisRule another axis to it, such as M = N/2.")
    index, notes = {}, {}
    for axis, rule in ties.items():
        grid, wanted = maps[axis].values, _wanted(axis, rule, over, maps[over].values.astype(float))
        outside = (wanted < grid.min() * (1 - SAME_VALUE)) | (wanted > grid.max() * (1 + SAME_VALUE))
        index[axis] = xr.Variable(over, nearest(grid, wanted))
        notes[f"{axis}_wanted"] = (over, wanted, {"long_name": f"{axis} that the tie asks for"})
        notes[f"{axis}_outside"] = (over, outside, {"long_name": f"whether that {axis} lies beyond the grid"})
    return maps.isel(index).assign_coords(notes)


def _wanted(axis: str, rule: Any, over: str, values: Array) -> Array:
    try:
        with np.errstate(all="ignore"):
            rule = Expression(re.sub(rf"\b{over}\b", "x", rule)) if isinstance(rule, str) else rule
            wanted = np.broadcast_to(np.asarray(rule(values) if callable(rule) else rule, float), values.shape)
    except ValueError as error:
        cause = re.sub(r"\bx\b", over, str(error))
        raise InputError(f"The tie of {axis} is not arithmetic in {over}: {cause}.") from None
    if len(bad := np.flatnonzero(~(np.isfinite(wanted) & (wanted >= 0)))):
        place = f"{axis} = {wanted[bad[0]]:g} at {over} = {values[bad[0]]:g}"
        raise InputError(f"The tie gives {place}. Change it to be finite and not negative.")
    return wanted
