"""The part of a cube that one chart shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.selection.cross_sections import cross_section, varying_axes
from sweep.analysis.selection.kernels import family_name, has_tables
from sweep.analysis.statistics.error_sources import needs_running_again
from sweep.analysis.statistics.prediction import known_prediction_error
from sweep.analysis.statistics.summaries import summary
from sweep.errors import InputError
from sweep.plot.axis import describe
from sweep.risk.accuracy import BIAS_FLOOR
from sweep.store.reading.cube import Cube, as_cube, workflow_of
from sweep.store.variables import AXIS_NAMES, MAP

SYMBOLS = {"ridge": "λ", "noise_var": "σ²"}
ROW_TITLES = {"unseen": "on unseen rows", "population": "with training rows"}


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
    _results: list[tuple[tuple[Any, ...], xr.Dataset]] = field(default_factory=list)
    """Not a dict, since a user's bound need not be hashable."""

    @classmethod
    def of(cls, cube: "Source", free: Sequence[str], fixed: Mapping[str, Any], most: int | None = None) -> "Slice":
        """The `cross_section` of a cube, with any long axis thinned. A slice is taken as it is."""
        if isinstance(cube, Slice):
            return cube
        if most is not None and most < 2:
            raise InputError(f"most = {most} leaves no axis to draw. Give at least 2, or None to keep every value.")
        chosen = cross_section(as_cube(cube), free, fixed)
        words = [setting(axis, chosen[axis].item()) for axis in MAP if axis not in varying_axes(free)]
        if not set(free) <= set(MAP):
            first = np.atleast_1d(chosen.kernel.values)[0]
            others = {k: v for k, v in workflow_of(chosen).kernels[first].swept.items() if k not in free}
            words = [describe(family_name(first)), *(setting(*item) for item in others.items()), *words]
        for axis in MAP:
            if most and (length := chosen.sizes.get(axis, 1)) > most:
                chosen = chosen.isel({axis: spread(length, most)})
                words.append(f"{most} of {length:,} values of {SYMBOLS.get(axis, axis)}")
        return cls(chosen, tuple(free), ",  ".join(words))

    def analysed(self, analysis: Callable[..., xr.Dataset], *arguments: Any) -> xr.Dataset:
        """`analysis(cube, *arguments)`, computed once for all the charts of this slice."""
        for call, result in self._results:
            if call == (analysis, *arguments):
                return result
        self._results.append(((analysis, *arguments), result := analysis(self.cube, *arguments)))
        return result

    def error(self, component: str | None) -> xr.Dataset:
        """The summary of a component, or for None of the prediction error."""
        if component is None and has_tables(self.cube):
            return self.analysed(known_prediction_error)
        return self.analysed(summary, component or "risk").assign_attrs(error=component or "risk")

    def caption_for(self, component: str | None) -> str:
        """The caption of a chart of that error. It warns of a table's training rows, and of errors that are missing."""
        if component is not None and has_tables(self.cube):
            return f"{self.caption},  training rows included"
        if component is None and needs_running_again(self.cube):
            return f"{self.caption},  run the sweep again for σ² > 0"
        return self.caption

    @cached_property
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


Source = Cube | Slice
"""What a chart is made from. Charts that are given the same slice share the work on it."""
