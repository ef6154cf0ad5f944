"""A bound's tightness over two axes."""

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
    **fixed: Any,
) -> xr.Dataset:
    """`tightness` over (y, x), with every other axis at its value in `fixed` or else at `default_values`.

    `x` and `y` may be swept parameters, which then vary among the siblings of the fixed kernel.
    """
    whole = as_cube(cube)
    x, y = map_axes(whole, x, y, fixed)
    maps = tightness(cross_section(whole, (x, y), fixed), bound, component).load()
    if parameters := [axis for axis in (x, y) if axis not in MAP]:
        maps = with_axes(maps, "kernel")
        maps = maps.assign_coords(
            {name: ("kernel", np.atleast_1d(maps[name]), whole[name].attrs) for name in parameters}
        )
        labelled = maps.rename_dims(kernel="sibling").drop_indexes("kernel").set_index(sibling=parameters)
        maps = (
            labelled.unstack(fill_value={"proven": False, "trials": 0, "judged": 0})
            if parameters[1:]
            else labelled.rename(sibling=parameters[0])
        )
    return with_axes(maps, x, y).transpose(y, x)
