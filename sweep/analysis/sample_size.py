"""The N at which the risk reaches a target: as measured, and as certified."""

from bisect import bisect_left
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.derived import place_of_least
from sweep.analysis.recommendation import CHOICE, Edges
from sweep.analysis.selection import with_axes
from sweep.analysis.summaries import summary
from sweep.analysis.tightness import tightness
from sweep.store.cube import workflow_of

Answer = dict[str, Any]
"""`N`, the `kernel`, `M` and `ridge` to use, the `risk` there, whether it is `extrapolated`, and the way to `grow`."""


class Target:
    """A target risk at one noise level. `best` has a record for each N that has a best setting, in rising order."""

    def __init__(self, cube: xr.Dataset, risk: float, best: list[dict[str, Any]], edges: Edges) -> None:
        self.cube, self.risk, self.best, self.edges = cube, risk, best, edges
        self.sizes = [row["N"] for row in best]

    def answer(self) -> dict[str, Any]:
        """Whether any N can reach the target, given the least tail on the grid, and which N does."""
        tail = self.edges.problems["tail"]
        problem = place_of_least(tail)
        floor = problem and problem | {"tail": float(tail.sel(problem)), "grow": self.edges.beyond_the_ranks()}
        # A problem that is still pending may yet have a smaller tail.
        reachable = True if floor and self.risk > floor["tail"] else None if tail.isnull().any() else False
        known = reachable and self.best
        return {
            "reachable": reachable,
            "floor": floor,
            "measured": self._measured() if known else None,
            "certified": self._certified() if known else None,
        }

    def _measured(self) -> Answer | None:
        for row in self.best:
            if row["risk"] <= self.risk:
                return self._answer(row["N"], {axis: row[axis] for axis in CHOICE}, row["risk"])
        last = _plane(summary(self._at(self.sizes[-1]))["mean"])
        return self._extrapolated(last, 1.0) or self._ridgeless()

    def _certified(self) -> Answer | None:
        planes: dict[int, xr.DataArray] = {}

        def upper(size: int) -> xr.DataArray:
            if size not in planes:
                planes[size] = _plane(tightness(self._at(size)).upper)
            return planes[size]

        # The bound falls with N, and is costly on a large grid.
        first = bisect_left(self.sizes, True, key=lambda size: bool((upper(size) <= self.risk).any()))
        if first < len(self.sizes):
            plane = upper(self.sizes[first])
            choice = place_of_least(plane) or {}
            return self._answer(self.sizes[first], choice, float(plane.sel(choice)))
        last = upper(self.sizes[-1])
        power: Any = 0.5
        if len(self.sizes) > 1:
            # Its terms fall as 1/N and as 1/√N, so the last step tells which of them leads.
            fall = (upper(self.sizes[-2]) - self._limit) / (last - self._limit)
            power = (xr.ufuncs.log(fall) / np.log(self.sizes[-1] / self.sizes[-2])).clip(0.5, 1).fillna(0.5)
        return self._extrapolated(last, power)

    @cached_property
    def _limit(self) -> xr.DataArray:
        """t² + I, which the risk and the certified bound approach as N → ∞."""
        return _plane(tightness(self._at(self.sizes[-1]), "fixed_design", "bias").upper)

    def _extrapolated(self, last: xr.DataArray, power: Any) -> Answer | None:
        """The least N over all settings, if each one's excess over its limit goes on falling as N^−power."""
        room = (self.risk - self._limit).where(self._limit < self.risk)
        needed = self.sizes[-1] * ((last - self._limit) / room) ** (1 / power)
        choice = place_of_least(needed)
        return choice and self._answer(max(ceil(needed.sel(choice)), self.sizes[-1] + 1), choice, self.risk)

    def _ridgeless(self) -> Answer | None:
        """Where every ridge on the grid is too large for any N: at λ = 0 the risk is near t² + (t² + σ²)·M/(N − M)."""
        rank, tail = self.edges.problems["rank"], self.edges.problems["tail"]
        needed = rank + rank * (tail + float(self.cube.noise_var)) / (self.risk - tail).where(tail < self.risk)
        choice = place_of_least(needed)
        if choice is None:
            return None
        answer = self._answer(ceil(needed.sel(choice)) + 1, choice | {"ridge": 0.0}, self.risk)
        return answer | {"extrapolated": True, "grow": answer["grow"] | {"ridge": "down"}}

    def _answer(self, size: int, choice: dict[str, Any], risk: float) -> Answer:
        beyond = size > self.sizes[-1]
        grow = {"N": "up"} if beyond else {"N": "down"} if size == self.sizes[0] and size > 1 else {}
        largest = workflow_of(self.cube).kernels[choice["kernel"]].largest_sample
        grow = (grow if size <= largest else {}) | self.edges(**choice)
        return {"N": size, **choice, "risk": risk, "extrapolated": beyond, "largest_N": largest, "grow": grow}

    def _at(self, size: int) -> xr.Dataset:
        return self.cube.sel(N=size) if "N" in self.cube.dims else self.cube


def _plane(values: xr.DataArray) -> xr.DataArray:
    plane = with_axes(values.compute().to_dataset(name="value"), *CHOICE).value
    return plane.reset_coords(drop=True)
