"""The gap between the groups with the highest and the lowest value of a measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.fairness.statistics.intervals import Limits


@dataclass(frozen=True)
class Gap:
    """The highest group's value minus the lowest group's, or the lowest over the highest, with its interval."""

    value: float
    low: float
    high: float
    highest: str
    lowest: str


def gap_between(
    names: Sequence[str],
    values: Array,
    limits: Callable[[float], Limits],
    is_judged: Array,
    confidence: float,
    as_ratio: bool = False,
) -> Gap | None:
    """Return the gap among the groups that `is_judged` selects, or None if there are fewer than two.

    The extreme groups are picked after seeing the data, so an interval for that pair alone would find gaps in noise.
    The interval comes instead from intervals that hold for all pairs at once, by Bonferroni's correction.
    """
    judged = np.flatnonzero(is_judged)
    if len(judged) < 2 or (as_ratio and not values[judged].any()):
        return None
    low, high = limits((1 - confidence) / (len(judged) * (len(judged) - 1)))
    estimates = np.array([values, low, high])[:, judged]
    with np.errstate(divide="ignore"):
        least, most = _widest_difference(*(np.log(estimates) if as_ratio else estimates))
    lowest, highest = judged[np.argsort(values[judged], kind="stable")[[0, -1]]]
    if as_ratio:
        numbers = values[lowest] / values[highest], np.exp(-most), np.exp(-least)
    else:
        numbers = values[highest] - values[lowest], least, most
    return Gap(float(numbers[0]), float(numbers[1]), float(numbers[2]), names[highest], names[lowest])


@np.errstate(invalid="ignore")
def _widest_difference(values: Array, low: Array, high: Array) -> tuple[float, float]:
    """Return limits for the greatest difference of two values, by Newcombe's way of combining their own limits."""
    lower = values[:, None] - values - np.hypot((values - low)[:, None], high - values)
    # The logarithm of a rate of 0 has no distance to its limits, so there the limits themselves are compared.
    lower = np.where(np.isnan(lower), low[:, None] - high, lower)
    np.fill_diagonal(lower, np.nan)
    # A pair's upper limit is minus the lower limit of the same pair in the other order.
    return max(0.0, np.nanmax(lower)), -np.nanmin(lower)
