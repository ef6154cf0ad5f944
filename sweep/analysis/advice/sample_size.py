"""The N at which an error reaches a target, as an estimate with a range."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import ceil
from typing import Any

import numpy as np

from sweep.analysis.advice.recommendation import CHOSEN_AXES, Recommendation
from sweep.store.reading.cube import workflow_of

Answer = dict[str, Any]
"""The fields of `SampleSize.answer`."""
Record = dict[str, Any]
"""The best setting at one N and noise level."""


@dataclass(frozen=True)
class SampleSize:
    """An estimate of N and its range. A figure above `horizon`, which may be infinite, has nothing to support it."""

    estimate: float
    low: float
    high: float
    horizon: int

    def answer(self, recommendation: Recommendation, best: list[Record], setting: Record) -> Answer:
        """The figures and the `setting` as plain data. `best` has a record for each measured N, in rising order."""
        sizes = [record["N"] for record in best]
        choice = {axis: setting[axis] for axis in CHOSEN_AXES}
        size = self._figure(self.estimate, sizes, 3, ROUND_CEILING)
        low = self._figure(min(self.low, self.estimate), sizes, 2, ROUND_FLOOR) or self.horizon
        high = self._figure(max(self.high, size or np.inf), sizes, 2, ROUND_CEILING)
        largest = workflow_of(recommendation.cube).kernels[choice["kernel"]].largest_sample
        grow = {}
        if self.estimate > sizes[-1] and (size or low + 1) <= largest:
            grow = {"N": "up"}
        elif size == sizes[0] > 1:
            grow = {"N": "down"}
        return {
            "N": size,
            "N_low": low,
            "N_high": high,
            "horizon": self.horizon,
            **choice,
            "error": setting["error"] if size else None,
            "risk": setting.get("risk") if size else None,
            "extrapolated": size not in sizes,
            "largest_N": largest,
            "grow": grow | recommendation.edges.growth(**choice),
        }

    def _figure(self, size: float, measured: list[int], digits: int, rounding: str) -> int | None:
        """A measured N or the one after it as it is, any other to a few digits, and None beyond the horizon."""
        if not size <= self.horizon:
            return None
        if size in measured or size - 1 in measured:
            return int(size)
        return min(int(Context(digits, rounding).create_decimal(ceil(size))), self.horizon)
