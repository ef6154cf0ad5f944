"""The part of a cube that one map or curve shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from sweep.analysis.selection.defaults import default_selection, default_values
from sweep.analysis.selection.kernels import kernel_specs, siblings
from sweep.analysis.selection.selecting import parameters_of, select
from sweep.errors import InputError, suggest
from sweep.store.variables import MAP


def map_axes(cube: xr.Dataset, x: str | None, y: str | None, fixed: Mapping[str, Any]) -> tuple[str, str]:
    """Return `x` and `y`. One that is not given becomes an axis that still varies after selecting `fixed`."""
    if x is None or y is None:
        x, y, _ = default_selection(select(cube, fixed), x, y)
    return x, y


def cross_section(cube: xr.Dataset, free: Sequence[str], fixed: Mapping[str, Any]) -> xr.Dataset:
    """Return the cube with the axes or swept parameters in `free` left to vary, and one value of each other axis.

    `fixed` may narrow a free axis. An axis that it omits gets its default value.
    """
    choices = [*MAP, *parameters_of(cube)]
    for name in free:
        if name not in choices:
            raise InputError(f"Unknown axis {name!r}. {suggest(name, choices)}.")
    parameters = [name for name in free if name not in MAP]
    if len(set(free)) < len(free) or (parameters and "kernel" in free):
        raise InputError(f"{' and '.join(free)} vary together, so one chart cannot have both. Change one of them.")
    if parameters:
        kernel = _first_sweeping(select(cube, fixed), parameters)
        fixed = {**fixed, "kernel": siblings(cube, kernel, parameters)}
    chosen = select(cube, fixed)
    unset = [axis for axis in MAP if axis in chosen.dims and axis not in varying_axes(free)]
    several = [axis for axis in unset if axis in fixed and chosen.sizes[axis] > 1]
    if several:
        raise InputError(f"This chart takes one value of {several[0]}. Give one, or make it an axis of the chart.")
    if not unset:
        return chosen
    return select(chosen, {axis: value for axis, value in default_values(chosen).items() if axis in unset})


def varying_axes(free: Sequence[str]) -> set[str]:
    """Return the cube's own axes that vary with those named. A swept parameter varies along `kernel`."""
    return {name if name in MAP else "kernel" for name in free}


def _first_sweeping(cube: xr.Dataset, parameters: list[str]) -> str:
    """Return the label of the first kernel that sweeps all of `parameters`."""
    for label, spec in kernel_specs(cube).items():
        if set(parameters) <= set(spec.swept):
            return label
    raise InputError(f"No selected kernel sweeps {' and '.join(parameters)}. Choose another kernel or axis.")
