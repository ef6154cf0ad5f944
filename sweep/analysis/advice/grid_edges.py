"""Which way to grow the grid, where a recommended setting lies on its edge."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.selection.kernels import family_name
from sweep.analysis.selection.selecting import with_axes
from sweep.arrays import Array
from sweep.store.reading.cube import workflow_of


class Edges:
    """The edges of one cube's grid. Call it with a setting."""

    def __init__(self, cube: xr.Dataset) -> None:
        self.problems = with_axes(cube[["rank", "tail"]].compute(), "kernel", "M")
        self.ridges = np.atleast_1d(cube.ridge.values)
        self.specs = workflow_of(cube).kernels

    def __call__(self, kernel: str, M: int, ridge: float) -> dict[str, str]:
        """For each such axis or swept parameter: "up", "down", or "both" where it has one value."""
        problem = self.problems.sel(kernel=kernel, M=M)
        # More modes cannot help a target that is in the span already, or a kernel that has none left.
        gains = bool(problem["rank"] == M) and bool(problem["tail"] > 0)
        ways = {
            "M": _way(M, self.problems.M.values, M > 1, gains),
            "ridge": _way(ridge, self.ridges, ridge > 0, True),
        }
        family = [label for label in self.problems.kernel.values if family_name(label) == family_name(kernel)]
        for name, value in self.specs[kernel].swept.items():
            if name.startswith("target_"):
                continue
            ways[name] = _way(value, [self.specs[label].swept.get(name, value) for label in family], value != 0, True)
        return {axis: way for axis, way in ways.items() if way}

    def shared(self, tied: Array, kernels: Array, ranks: Array, ridges: Array) -> dict[str, str]:
        """The ways that all the `tied` settings agree on. One inside the grid shows that growing gains nothing."""
        agreed: dict[str, str] | None = None
        for setting in zip(kernels[tied], ranks[tied], ridges[tied], strict=True):
            ways = self(*setting)
            agreed = ways if agreed is None else {axis: way for axis, way in agreed.items() if ways.get(axis) == way}
            if not agreed:
                break
        return agreed or {}

    def beyond_the_ranks(self) -> dict[str, str]:
        """To grow M, unless every kernel has run out of modes."""
        largest = self.problems.M.values.max()
        return {"M": "up"} if (self.problems["rank"] == largest).any() else {}


def _way(value: float, axis: Any, may_fall: bool, may_rise: bool) -> str:
    down, up = may_fall and value == min(axis), may_rise and value == max(axis)
    return "both" if down and up else "down" if down else "up" if up else ""
