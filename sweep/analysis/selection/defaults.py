"""Where to look first."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from sweep.analysis.selection.kernels import kernel_specs
from sweep.analysis.selection.selecting import nearest, parameters_of
from sweep.cell_status import Status
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import MAP

PREFERRED_AXES = ("N", "M", "ridge", "noise_var", "kernel")
PAPER_RIDGE, PAPER_NOISE = 1e-3, 0.05


class Selection(NamedTuple):
    """The two axes of a map, and a value for each of the others."""

    x: str
    y: str
    fixed: dict[str, Any]


def default_values(cube: Cube) -> dict[str, Any]:
    """A telling value of each axis.

    They are the first kernel, its largest possible N, a middling M below that, and the ridge and noise nearest to the
    paper's. A table's labels have their own noise, so it gets the least.
    """
    cube = as_cube(cube)
    kernel, ranks, sizes, ridges, noises = (np.atleast_1d(cube[axis].values) for axis in MAP)
    first = cube.status.variable.isel(dict.fromkeys(("kernel", "M", "ridge", "trial"), 0), missing_dims="ignore")
    possible = sizes[np.atleast_1d(first.values != Status.UNDEFINED)]
    size = possible.max() if len(possible) else sizes.min()
    below = np.sort(ranks[2 * ranks <= size])
    noise = 0 if kernel_specs(cube)[kernel[0]].has_noisy_labels else PAPER_NOISE
    return {
        "kernel": str(kernel[0]),
        "M": int(below[len(below) // 2] if len(below) else ranks.min()),
        "N": int(size),
        "ridge": float(ridges[nearest(ridges, PAPER_RIDGE)]),
        "noise_var": float(noises[nearest(noises, noise)]),
    }


def default_selection(cube: Cube, x: str | None = None, y: str | None = None) -> Selection:
    """A map worth seeing: the first two of N, M, ridge, noise_var and kernel that vary, unless `x` or `y` is given."""
    cube = as_cube(cube)
    choices = [*PREFERRED_AXES, *parameters_of(cube)]
    for axis in (x, y):
        if axis is not None and axis not in choices:
            raise InputError(f"Unknown axis {axis!r}. {suggest(axis, choices)}.")
    if x and y and (x == y or ("kernel" in (x, y) and not {x, y} <= set(MAP))):
        raise InputError(f"A map cannot have x = {x} and y = {y}, since they vary together. Change one of them.")
    taken = {axis if axis in MAP else "kernel" for axis in (x, y) if axis is not None}
    free = iter(sorted((axis for axis in PREFERRED_AXES if axis not in taken), key=lambda axis: _is_flat(cube, axis)))
    x, y = x or next(free), y or next(free)
    return Selection(x, y, {axis: value for axis, value in default_values(cube).items() if axis not in (x, y)})


def _is_flat(cube: xr.Dataset, axis: str) -> bool:
    return cube.sizes.get(axis, 1) == 1
