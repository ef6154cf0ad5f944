"""What the scores show: the outcome rate at each level of score, and the rates that other thresholds would give."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.fairness.measures import Estimate, Standard, rate_of
from sweep.fairness.predictions import Predictions
from sweep.fairness.statistics.averages import Grouping

MOST_LEVELS = 12
"""A score with at most this many distinct values is shown at each of them."""
BANDS = 5
CURVE_POINTS = 101


@dataclass(frozen=True)
class Band:
    """The rows of one group whose scores lie in a range. The group is None for all the rows together."""

    group: str | None
    least_score: float
    greatest_score: float
    mean_score: float
    outcome_rate: Estimate


def bands_of(values: Array) -> tuple[Array, Array, Array]:
    """Divide values into bands. Return each one's band, and each band's least and greatest value.

    The cuts lie halfway between those for equal sizes and those for equal widths. The first alone would put all the
    doubtful rows of a confident model in one band, and the second would leave some bands nearly empty.
    """
    starts = levels = np.unique(values)
    if len(levels) > MOST_LEVELS:
        low, high = np.quantile(values, [0.01, 0.99])
        by_width = np.linspace(low, high, BANDS + 1)[1:-1]
        cuts = (np.quantile(values, np.arange(1, BANDS) / BANDS) + by_width) / 2
        starts = levels[np.union1d(0, np.searchsorted(levels, cuts).clip(max=len(levels) - 1))]
    ends = levels[np.append(np.searchsorted(levels, starts[1:]) - 1, -1)]
    return np.searchsorted(starts, values, side="right") - 1, starts, ends


def calibration_bands(predictions: Predictions, standard: Standard) -> list[Band]:
    """Return each group's part of each band of scores."""
    scores = predictions.scores
    if scores is None:
        return []
    positions, starts, ends = bands_of(scores)
    groupings = predictions.groupings(positions, len(starts))
    means = np.concatenate([grouping.average(scores).mean for grouping in groupings])
    rates = [rate for grouping in groupings for rate in rate_of(predictions.outcomes)(grouping).estimates(standard)]
    places = [(group, at) for group in (None, *predictions.group_names) for at in range(len(starts))]
    return [
        Band(group, float(starts[at]), float(ends[at]), float(mean), rate)
        for (group, at), mean, rate in zip(places, means, rates, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """The rates that come from selecting the rows whose score is at least each threshold."""

    thresholds: Array
    rates: dict[str, Array]
    """Each rate over (group, threshold). The first group is all the rows together."""
    listed: Array
    """The positions of a few round thresholds, for a table. The others are for a chart."""


def tradeoff_of(predictions: Predictions) -> Tradeoff | None:
    """Return the rates at a range of thresholds, or None unless the scores are those of a positive class."""
    scores = predictions.scores
    if scores is None or predictions.positive is None:
        return None
    listed, drawn = _thresholds(scores)
    if predictions.threshold is not None:
        listed = np.append(listed, predictions.threshold)
    thresholds = np.union1d(listed, drawn)
    reached = np.searchsorted(thresholds, scores, side="right")
    groupings = predictions.groupings(predictions.outcomes * (len(thresholds) + 1) + reached, 2 * (len(thresholds) + 1))
    # These are over (group, outcome, the number of thresholds that the score reaches).
    weights = np.concatenate(list(map(_total_weights, groupings))).reshape(-1, 2, len(thresholds) + 1)
    totals = weights.cumsum(axis=-1)
    true_negatives, false_negatives = totals[:, 0, :-1], totals[:, 1, :-1]
    negatives, positives = totals[:, 0, -1:], totals[:, 1, -1:]
    false_positives, everyone = negatives - true_negatives, negatives + positives
    with np.errstate(invalid="ignore"):
        rates = {
            "selection_rate": (false_positives + (positives - false_negatives)) / everyone,
            "error_rate": (false_positives + false_negatives) / everyone,
            "false_positive_rate": false_positives / negatives,
            "false_negative_rate": false_negatives / positives,
        }
    return Tradeoff(thresholds, rates, np.flatnonzero(np.isin(thresholds, listed)))


def _total_weights(grouping: Grouping) -> Array:
    return np.bincount(grouping.groups, grouping.weights, grouping.count)


def _thresholds(scores: Array) -> tuple[Array, Array]:
    """Return a few round thresholds, and many evenly spaced ones, across the range of all but outlying scores."""
    levels = np.unique(scores)
    if len(levels) <= MOST_LEVELS:
        return levels, levels
    low, high = np.quantile(scores, [0.005, 0.995])
    if low == high:
        low, high = levels[[0, -1]]
    power = int(np.floor(np.log10((high - low) / 10)))
    step = next(step for step in (1, 2, 5, 10) if step * 10.0**power >= (high - low) / 10)
    multiples = range(int(low // (step * 10.0**power)) + 1, int(np.ceil(high / (step * 10.0**power))))
    # Parsing gives the same 0.3 as a table that has that score, where 3 × 0.1 would not.
    return np.array([float(f"{at * step}e{power}") for at in multiples]), np.linspace(low, high, CURVE_POINTS)
