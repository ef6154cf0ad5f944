"""A bound's tightness over two axes."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.defaults import default_selection
from sweep.analysis.selection import select, with_axes
from sweep.analysis.tightness import tightness
from sweep.bounds.setting import BoundFunction
from sweep.errors import InputError
from sweep.store.cube import Cube, as_cube, workflow_of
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
    chosen = select(whole, fixed)
    parameters = [axis for axis in (x, y) if axis in whole.coords and axis not in MAP and axis != "trial"]
    for parameter in parameters:
        if "kernel" in whole[parameter].dims and "kernel" in chosen.dims:
            chosen = chosen.isel(kernel=np.flatnonzero(chosen[parameter].notnull()))
    if not chosen.kernel.size or any(chosen[name].isnull().any() for name in parameters if name in whole.kernel.coords):
        raise InputError(f"No selected kernel sweeps {' and '.join(map(str, parameters))}. Choose other axes.")
    x, y, values = default_selection(chosen, x, y)
    if several := [axis for axis in values if axis in fixed and chosen.sizes.get(axis, 1) > 1]:
        raise InputError(
            f"{several[0]} is not an axis of this map, so it takes one value. Give one, or make it x or y."
        )
    if parameters:
        chosen = select(whole, fixed | {"kernel": _siblings(whole, values.pop("kernel"), parameters)})
    maps = tightness(select(chosen, values), bound, component).load()
    if parameters:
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


def _siblings(cube: xr.Dataset, kernel: str, parameters: list[Any]) -> list[str]:
    """The labels that differ from `kernel` in `parameters` alone."""
    specs = workflow_of(cube).kernels

    def family(label: str) -> tuple[str, dict[str, float]]:
        return label.rpartition("[")[0], {key: v for key, v in specs[label].swept.items() if key not in parameters}

    return [label for label in np.atleast_1d(cube.kernel.values) if family(label) == family(kernel)]
