"""The N at which an error reaches a target, as an estimate with a range."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import ceil
from typing import Any

import numpy as np

from sweep.analysis.advice.recommendation import CHOSEN_AXES, Recommendation
from sweep.store.reading.cube import workflow_of

Answer = dict[str, Any]
"""The N that reaches a target and the setting that reaches it, as `SampleSize.answer` gives them."""
Record = dict[str, Any]
"""The best setting at one N and noise level, with its errors, as plain data."""


@dataclass(frozen=True)
class SampleSize:
    """An estimate of the N that reaches a target, with its range from `low` to `high`.

    The `horizon` is the largest N that the measurements say anything about. A figure above it, which may be infinite,
    is not reported.
    """

    estimate: float
    low: float
    high: float
    horizon: int

    def answer(self, recommendation: Recommendation, best: list[Record], setting: Record) -> Answer:
        """Return the rounded figures and the `setting` as plain data.

        `best` has a record for each measured N, in rising order.
        """
        sizes = [record["N"] for record in best]
        choice = {axis: setting[axis] for axis in CHOSEN_AXES}
        size = self._rounded(self.estimate, sizes, 3, ROUND_CEILING)
        low = self._rounded(min(self.low, self.estimate), sizes, 2, ROUND_FLOOR) or self.horizon
        high = self._rounded(max(self.high, size or np.inf), sizes, 2, ROUND_CEILING)
        largest = workflow_of(recommendation.cube).kernels[choice["kernel"]].largest_sample
        grow = {}
        has_more_samples = recommendation.cube.N.values.max() < largest
        if self.estimate > sizes[-1] and (size or low + 1) <= largest and has_more_samples:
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

    def _rounded(self, size: float, measured: list[int], digits: int, rounding: str) -> int | None:
        """Round an N to a few `digits`, or return None beyond the horizon.

        A measured N, or the one after it, is kept as it is.
        """
        if not size <= self.horizon:
            return None
        if size in measured or size - 1 in measured:
            return int(size)
        return min(int(Context(digits, rounding).create_decimal(ceil(size))), self.horizon)
