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
    clearest: tuple[str, str] | None
    """The higher and the lower of the two groups that most clearly differ, or None if chance could explain the gap."""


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
    The lower limit therefore holds for all pairs at once, by Bonferroni's correction. The upper limit is the greatest
    of any pair, and needs no correction because the truly extreme pair is one of them.
    """
    judged = np.flatnonzero(is_judged)
    if len(judged) < 2 or (as_ratio and not values[judged].any()):
        return None

    def lower_limits(tails: int) -> Array:
        estimates = np.array([values, *limits((1 - confidence) / tails)])[:, judged]
        with np.errstate(divide="ignore"):
            return _lower_limits(*(np.log(estimates) if as_ratio else estimates))

    corrected = lower_limits(len(judged) * (len(judged) - 1))
    # A pair's upper limit is minus the lower limit of the same pair in the other order.
    least, most = max(0.0, np.nanmax(corrected)), 0.0 - np.nanmin(lower_limits(2))
    higher, lower = judged[list(divmod(np.nanargmax(corrected), len(judged)))]
    lowest, highest = judged[np.argsort(values[judged], kind="stable")[[0, -1]]]
    if as_ratio:
        value, low, high = values[lowest] / values[highest], np.exp(-most), np.exp(-least)
    else:
        value, low, high = values[highest] - values[lowest], least, most
    clearest = (names[higher], names[lower]) if least > 0 else None
    return Gap(float(value), float(low), float(high), names[highest], names[lowest], clearest)


@np.errstate(invalid="ignore")
def _lower_limits(values: Array, low: Array, high: Array) -> Array:
    """Return a lower limit for each value minus each other one, by Newcombe's way of combining their own limits."""
    lower = values[:, None] - values - np.hypot((values - low)[:, None], high - values)
    # The logarithm of a rate of 0 has no distance to its limits, so there the limits themselves are compared.
    lower = np.where(np.isnan(lower), low[:, None] - high, lower)
    np.fill_diagonal(lower, np.nan)
    return lower
