"""Confidence intervals for each group's average.

Each function returns lower and upper limits, each of which misses the true value with a probability of about `tail`. A
limit that the rows cannot give is NaN.
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

from sweep.arrays import Array
from sweep.fairness.statistics.averages import Averages

Limits = tuple[Array, Array]


@np.errstate(divide="ignore", invalid="ignore")
def rate_limits(rate: Averages, tail: float) -> Limits:
    """Return Clopper and Pearson's exact limits for a share of rows.

    With weights or subjects, the number of rows is replaced by the number of independent rows that are as informative.
    """
    share = rate.mean.clip(0, 1)
    few_units = stdtrit(rate.effective_rows - 1, tail) / stdtrit(rate.effective_units - 1, tail)
    from_variance = share * (1 - share) / rate.variance * few_units**2
    is_measured = (share > 0) & (share < 1) & (rate.effective_units >= 2)
    size = np.where(is_measured, np.minimum(from_variance, rate.effective_rows), rate.effective_units)
    hits, misses = size * share, size * (1 - share)
    low = np.where(share == 0, 0, betaincinv(hits, misses + 1, tail))
    return low, np.where(share == 1, 1, betaincinv(hits + 1, misses, 1 - tail))


def mean_limits(values: Averages, tail: float) -> Limits:
    """Return Student's limits for the mean of values that may have either sign."""
    margin = _margin(values, tail)
    return values.mean - margin, values.mean + margin


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def size_limits(sizes: Averages, tail: float) -> Limits:
    """Return limits for the mean of sizes such as squared errors, from Student's interval for its logarithm."""
    factor = np.exp(_margin(sizes, tail) / np.where(sizes.mean == 0, 1, sizes.mean))
    return sizes.mean / factor, sizes.mean * factor


@np.errstate(divide="ignore", invalid="ignore")
def excess_limits(scores: Averages, outcomes: Averages, tail: float) -> Limits:
    """Return limits for the mean score minus the outcome rate of the same rows, from the limits of each."""
    covariance = scores.total(scores.deviations * outcomes.deviations)
    spread = np.sqrt(scores.variance * outcomes.variance)
    correlation = np.where(spread > 0, covariance / spread, 0).clip(-1, 1)
    margin, (low, high) = _margin(scores, tail), rate_limits(outcomes, tail)

    def combined(other: Array) -> Array:
        return np.sqrt((margin - other) ** 2 + 2 * (1 - correlation) * margin * other)

    excess = scores.mean - outcomes.mean
    below, above = combined(high - outcomes.mean), combined(outcomes.mean - low)
    return np.maximum(excess - below, -1), np.minimum(excess + above, 1)


@np.errstate(divide="ignore", invalid="ignore")
def _margin(values: Averages, tail: float) -> Array:
    """Return half the width of Student's interval.

    Where a few units hold most of the variance, the variance is itself uncertain. Satterthwaite's approximation then
    lowers the degrees of freedom.
    """
    units = np.where(values.effective_units > 1, values.effective_units, np.nan)
    shares = values.deviations**2 / values.variance[values.unit_groups]
    unevenness = np.maximum(values.total(shares**2) - 1 / units, 0)
    freedom = np.maximum(np.fmin(2 / unevenness, units - 1), 1)
    return -stdtrit(freedom, tail) * np.sqrt(values.variance * units / (units - 1))
