"""The part of a cube that one chart shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.defaults import default_values
from sweep.analysis.selection import parameters_of, select
from sweep.errors import InputError, suggest
from sweep.plot.axis import describe
from sweep.risk.accuracy import BIAS_FLOOR
from sweep.store.cube import Cube, as_cube, workflow_of
from sweep.store.variables import AXIS_NAMES, MAP

SYMBOLS = {"ridge": "λ", "noise_var": "σ²"}


def axis_label(name: str) -> str:
    return AXIS_NAMES.get(name, name.replace("_", " "))


def setting(name: str, value: Any) -> str:
    """Such as "λ = 10⁻³"."""
    return describe(value) if name == "kernel" else f"{SYMBOLS.get(name, name)} = {describe(value)}"


def spread(length: int, most: int) -> np.ndarray:
    """At most `most` positions, evenly spread, with both ends."""
    return np.unique(np.linspace(0, length - 1, min(length, most)).round().astype(int))


@dataclass(frozen=True)
class Slice:
    """A cube with some axes or swept parameters left free, and one value of each other axis."""

    cube: xr.Dataset
    free: tuple[str, ...]
    caption: str

    @classmethod
    def of(cls, cube: Cube, free: Sequence[str], fixed: Mapping[str, Any], most: int | None = None) -> Self:
        """`fixed` may narrow a free axis. An axis that it omits gets its default value, and a long one is thinned."""
        whole = as_cube(cube)
        for name in free:
            if name not in (choices := [*MAP, *parameters_of(whole)]):
                raise InputError(f"Unknown axis {name!r}. {suggest(name, choices)}.")
        parameters = [name for name in free if name not in MAP]
        if len(set(free)) < len(free) or (parameters and "kernel" in free):
            raise InputError(f"{' and '.join(free)} vary together, so one chart cannot have both. Change one of them.")
        if parameters:
            fixed = {**fixed, "kernel": _family(whole, select(whole, fixed), parameters)}
        chosen = select(whole, fixed)
        varying = {name if name in MAP else "kernel" for name in free}
        unset = [axis for axis in MAP if axis in chosen.dims and axis not in varying]
        if several := [axis for axis in unset if axis in fixed and chosen.sizes[axis] > 1]:
            raise InputError(f"This chart takes one value of {several[0]}. Give one, or make it an axis of the chart.")
        if unset:
            chosen = select(chosen, {axis: value for axis, value in default_values(chosen).items() if axis in unset})
        words = [setting(axis, chosen[axis].item()) for axis in MAP if axis not in varying]
        if parameters:
            first = np.atleast_1d(chosen.kernel.values)[0]
            others = {k: v for k, v in workflow_of(whole).kernels[first].swept.items() if k not in parameters}
            words = [describe(first.rpartition("[")[0]), *(setting(*item) for item in others.items()), *words]
        for axis in MAP:
            if most and (length := chosen.sizes.get(axis, 1)) > most:
                chosen = chosen.isel({axis: spread(length, most)})
                words.append(f"{most} of {length:,} values of {SYMBOLS.get(axis, axis)}")
        return cls(chosen, tuple(free), ",  ".join(words))

    def zero(self) -> float:
        """The greatest error that the accuracy contract cannot tell from 0."""
        return BIAS_FLOOR * float(np.nan_to_num(np.fmin.reduce(self.cube.target_norm.values, axis=None)))

    def rows(self, maps: xr.Dataset, **columns: str) -> pd.DataFrame:
        """The free axes, then each variable under the name of its keyword."""
        sizes = {dim: self.cube.sizes[dim] for dim in MAP if dim in self.cube.dims}
        variables = {name: self.cube.variables[name] for name in self.free}
        variables |= {column: maps.variables[name] for column, name in columns.items()}
        return pd.DataFrame(
            {c: v.to_base_variable().load().set_dims(sizes).values.ravel() for c, v in variables.items()}
        )


def _family(whole: xr.Dataset, chosen: xr.Dataset, parameters: list[str]) -> list[str]:
    """The kernels that differ in `parameters` alone from the first chosen one that sweeps them."""
    specs = workflow_of(whole).kernels
    candidates = [label for label in np.atleast_1d(chosen.kernel.values) if set(parameters) <= set(specs[label].swept)]
    if not candidates:
        raise InputError(f"No selected kernel sweeps {' and '.join(parameters)}. Choose another kernel or axis.")

    def rest(label: str) -> tuple[str, dict[str, float]]:
        return label.rpartition("[")[0], {k: v for k, v in specs[label].swept.items() if k not in parameters}

    return [label for label in np.atleast_1d(whole.kernel.values) if rest(label) == rest(candidates[0])]
