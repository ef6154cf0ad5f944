"""The N at which the risk reaches a target: as measured, and as certified."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.advice.recommendation import CHOSEN_AXES, Recommendation
from sweep.analysis.advice.sample_size import Answer, Record, SampleSize
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.engine.ranking import place_of_least
from sweep.analysis.selection.selecting import select, with_axes
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.store.reading.cube import workflow_of

REACH = 1000
"""A curve is continued to this many times its largest N. That can be far, since its limit and last rate are known."""
STANDARD_ERRORS = 2
"""A range allows for means that are off by this many standard errors."""
SLOWEST, FASTEST = 0.5, 2.0
"""The limits on p, where an excess over the limit falls as N^−p."""
MARGIN = 1.1
"""The factor by which an extrapolated range is widened, for the terms that a power of N leaves out."""


class RiskTarget:
    """A target risk at one noise level. `best` has a record for each N that has a best setting, in rising order."""

    def __init__(self, recommendation: Recommendation, noise_var: float, best: list[Record], risk: float) -> None:
        self.recommendation, self.edges, self.best, self.risk = recommendation, recommendation.edges, best, risk
        self.cube = select(recommendation.cube, noise_var=noise_var)
        self.sizes = [record["N"] for record in best]

    def answer(self) -> dict[str, Any]:
        """Whether any N can reach the target, given the least tail on the grid, and which N does."""
        tail = self.edges.problems["tail"]
        problem = place_of_least(tail)
        floor = problem and problem | {"tail": float(tail.sel(problem)), "grow": self.edges.rank_growth()}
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
        means = np.array([record["risk"] for record in self.best])
        margins = STANDARD_ERRORS * np.array([record["stderr"] or 0 for record in self.best])
        perhaps, reached, surely = (self._first(means + side * margins <= self.risk) for side in (-1, 0, 1))
        beyond = None if surely is not None else self._measured_beyond()
        low = None if perhaps is None else self._above_previous(perhaps)
        if reached is not None:
            high = self.sizes[surely] if surely is not None else beyond[0].high if beyond else np.inf
            return self._answer(SampleSize(self.sizes[reached], low or 1, high, self._horizon), self.best[reached])
        if beyond is None:
            return None
        size, choice = beyond
        answer = self._answer(replace(size, low=low or size.low), choice | {"error": self.risk, "risk": self.risk})
        if choice["ridge"] not in self.edges.ridges:
            answer["grow"] |= {"ridge": "down"}
        return answer

    def _measured_beyond(self) -> tuple[SampleSize, Record] | None:
        """Each setting's excess over its limit falls as 1/N in the end. The range allows for its present rate too."""
        last = self._excess(-1)
        choice = place_of_least(self._needed(last[1], 1))
        if choice is None:
            return self._ridgeless()
        fast: Any = FASTEST
        slow: Any = SLOWEST
        if len(self.sizes) > 1:
            before = self._excess(-2)
            fast = self._power(before[2], last[0]).clip(1, FASTEST).fillna(FASTEST)
            slow = self._power(before[0], last[2]).clip(SLOWEST, 1).fillna(SLOWEST)
        low, high = self._needed(last[0], fast), self._needed(last[2], slow)
        return self._size(self._needed(last[1], 1).sel(choice), low.min() / MARGIN, high.sel(choice) * MARGIN), choice

    def _excess(self, position: int) -> list[xr.DataArray]:
        """Each setting's mean risk over its limit at one N: the least it may be, as measured, and the most."""
        maps = summary(self._at(self.sizes[position]))[["mean", "std", "trials"]].compute()
        excess = _plane(maps["mean"]) - self._limit
        # With one trial there is no standard error, so the excess may be off by half.
        margin = (STANDARD_ERRORS * _plane(maps["std"] / maps.trials**0.5)).fillna(excess / 2)
        return [(excess + side * margin).clip(min=0) for side in (-1, 0, 1)]

    def _ridgeless(self) -> tuple[SampleSize, Record] | None:
        """Where every ridge on the grid is too large for any N: at λ = 0 the risk is near t² + (t² + σ²)·M/(N − M)."""
        rank, tail = self.edges.problems["rank"], self.edges.problems["tail"]
        extra = rank * (tail + float(self.cube.noise_var)) / (self.risk - tail).where(tail < self.risk)
        choice = place_of_least(rank + extra)
        if choice is None:
            return None
        modes, more = float(rank.sel(choice)), float(extra.sel(choice))
        # The formula is exact only for Gaussian features. Others need about M log M samples before it holds.
        high = 2 * (modes * (1 + np.log(modes)) + more) + 1
        return SampleSize(modes + more + 1, modes + more / 2, high, self._horizon), choice | {"ridge": 0.0}

    def _certified(self) -> Answer | None:
        upper = cache(lambda size: _plane(tightness(self._at(size)).upper))
        # The bound falls with N, and is costly on a large grid.
        first = bisect_left(self.sizes, True, key=lambda size: bool((upper(size) <= self.risk).any()))
        if first < len(self.sizes):
            size = self.sizes[first]
            choice = place_of_least(upper(size)) or {}
            bound = float(upper(size).sel(choice))
            found = SampleSize(size, self._above_previous(first), size, self._horizon)
            return self._answer(found, choice | {"error": bound, "risk": bound})
        excess = upper(self.sizes[-1]) - self._limit
        power: Any = SLOWEST
        fast: Any = FASTEST
        if len(self.sizes) > 1:
            # Its terms fall as 1/N and as 1/√N, so the last step tells which of them leads.
            seen = self._power(upper(self.sizes[-2]) - self._limit, excess)
            power, fast = seen.clip(SLOWEST, 1).fillna(SLOWEST), seen.clip(min=1).fillna(np.inf)
        needed = self._needed(excess, power)
        if (chosen := place_of_least(needed)) is None:
            return None
        low, high = self._needed(excess, fast).min() / MARGIN, self._needed(excess, SLOWEST).sel(chosen) * MARGIN
        return self._answer(self._size(needed.sel(chosen), low, high), chosen | {"error": self.risk, "risk": self.risk})

    @cached_property
    def _limit(self) -> xr.DataArray:
        """t² + I, which the risk and the certified bound approach as N → ∞."""
        return _plane(tightness(self._at(self.sizes[-1]), "fixed_design", "bias").upper)

    @cached_property
    def _horizon(self) -> int:
        """A table's risk is over its population, so it has no meaning at an N above that."""
        largest = workflow_of(self.cube).kernels[self.best[-1]["kernel"]].largest_sample
        return min(REACH * self.sizes[-1], largest)

    def _needed(self, excess: xr.DataArray, power: Any) -> xr.DataArray:
        """The N at which each setting reaches the target, if its excess at the largest N goes on as N^−power."""
        room = (self.risk - self._limit).where(self._limit < self.risk)
        return (self.sizes[-1] * (excess / room) ** (1 / power)).where(room.notnull() & excess.notnull())

    def _power(self, before: xr.DataArray, last: xr.DataArray) -> xr.DataArray:
        """The p for which an excess fell as N^−p between the two largest N."""
        return xr.ufuncs.log(before / last) / np.log(self.sizes[-1] / self.sizes[-2])

    def _size(self, *figures: xr.DataArray) -> SampleSize:
        estimate, low, high = (max(float(figure), self.sizes[-1] + 1) for figure in figures)
        return SampleSize(estimate, low, high, self._horizon)

    def _answer(self, size: SampleSize, setting: Record) -> Answer:
        return size.answer(self.recommendation, self.best, setting)

    def _above_previous(self, position: int) -> int:
        return self.sizes[position - 1] + 1 if position else 1

    @staticmethod
    def _first(found: Array) -> int | None:
        return int(found.argmax()) if found.any() else None

    def _at(self, size: int) -> xr.Dataset:
        return self.cube.sel(N=size) if "N" in self.cube.dims else self.cube


def _plane(values: xr.DataArray) -> xr.DataArray:
    plane = with_axes(values.compute().to_dataset(name="value"), *CHOSEN_AXES).value
    return plane.reset_coords(drop=True)
