"""Defines each measure of a model's errors, and compares it between the groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.fairness import CONFIDENCE, MIN_ROWS
from sweep.fairness.predictions import Predictions
from sweep.fairness.statistics.averages import Averages, Grouping
from sweep.fairness.statistics.gaps import Gap, gap_between
from sweep.fairness.statistics.intervals import Limits, excess_limits, mean_limits, rate_limits, size_limits


@dataclass(frozen=True)
class Standard:
    """How much evidence an audit asks for."""

    confidence: float = CONFIDENCE
    min_rows: int = MIN_ROWS
    """A value that rests on fewer independent rows is marked, and is left out of the gaps."""

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, Real) or not 0.5 <= self.confidence <= 0.9999:
            raise InputError(f"The confidence is {self.confidence!r}. Give a number from 0.5 to 0.9999, such as 0.95.")
        if not isinstance(self.min_rows, Integral) or self.min_rows < 2:
            raise InputError(f"The fewest rows to judge is {self.min_rows!r}. Give a whole number that is 2 or more.")


@dataclass(frozen=True)
class Estimate:
    """A measure's value in one group, with its interval and the number of rows behind it. It is NaN with no rows."""

    value: float
    low: float
    high: float
    rows: int
    too_small: bool


@dataclass(frozen=True, eq=False)
class Measured:
    """A measure's value in each group, with the function that gives its limits at any tail probability."""

    values: Array
    averages: Averages
    limits: Callable[[float], Limits]

    def is_judged(self, standard: Standard) -> Array:
        return self.averages.effective_units >= standard.min_rows

    def estimates(self, standard: Standard) -> list[Estimate]:
        columns = self.values, *self.limits((1 - standard.confidence) / 2), self.averages.rows
        rows = zip(*(column.tolist() for column in (*columns, ~self.is_judged(standard))), strict=True)
        return [Estimate(*row) for row in rows]


Measure = Callable[[Grouping], Measured]


def mean_of(values: Array, limits: Callable[[Averages, float], Limits], among: Array | None = None) -> Measure:
    """Return the measure that averages `values` over the rows `among`, or over all of a group's rows."""

    def measure(grouping: Grouping) -> Measured:
        averages = grouping.average(values, among)
        return Measured(averages.mean, averages, partial(limits, averages))

    return measure


def rate_of(events: Array, among: Array | None = None) -> Measure:
    return mean_of(events, rate_limits, among)


def measures_of(predictions: Predictions) -> dict[str, Measure]:
    """Return the measures that apply to these predictions, by name."""
    if predictions.classes is None:
        errors = predictions.predicted - predictions.labels
        return {
            "mean_squared_error": mean_of(errors**2, size_limits),
            "mean_absolute_error": mean_of(np.abs(errors), size_limits),
            "mean_error": mean_of(errors, mean_limits),
        }
    measures = {"error_rate": rate_of(predictions.predicted != predictions.labels)}
    if predictions.positive is not None:
        measures |= class_measures(predictions, predictions.positive)
    if predictions.scores is not None and predictions.has_probabilities:
        measures["calibration_error"] = partial(_calibration_error, predictions.scores, predictions.outcomes)
    return measures


def class_measures(predictions: Predictions, positive: int) -> dict[str, Measure]:
    """Return the rates of one class against all the others."""
    is_positive, is_selected = predictions.labels == positive, predictions.predicted == positive
    return {
        "selection_rate": rate_of(is_selected),
        "false_positive_rate": rate_of(is_selected, among=~is_positive),
        "false_negative_rate": rate_of(~is_selected, among=is_positive),
        "base_rate": rate_of(is_positive),
        "precision": rate_of(is_positive, among=is_selected),
        "false_omission_rate": rate_of(is_positive, among=~is_selected),
    }


def _calibration_error(probabilities: Array, outcomes: Array, grouping: Grouping) -> Measured:
    expected, observed = grouping.average(probabilities), grouping.average(outcomes)
    return Measured(expected.mean - observed.mean, observed, partial(excess_limits, expected, observed))


@dataclass(frozen=True)
class Comparison:
    """Some measures over all the rows and in each group, and the gaps between the groups that are large enough."""

    overall: dict[str, Estimate]
    groups: dict[str, dict[str, Estimate]]
    gaps: dict[str, Gap | None]
    """The gap in each measure. With a selection rate, there is also its `selection_ratio`."""


def compare(
    measures: Mapping[str, Measure], groupings: list[Grouping], names: tuple[str, ...], standard: Standard
) -> Comparison:
    """Take each measure with the `groupings` that `Predictions.groupings` returned."""
    everyone, *by_group = groupings
    comparison = Comparison({}, {name: {} for name in names}, {})
    for key, measure in measures.items():
        (comparison.overall[key],) = measure(everyone).estimates(standard)
        for measured in map(measure, by_group):
            for name, estimate in zip(names, measured.estimates(standard), strict=True):
                comparison.groups[name][key] = estimate
            evidence = names, measured.values, measured.limits, measured.is_judged(standard), standard.confidence
            comparison.gaps[key] = gap_between(*evidence)
            if key == "selection_rate":
                comparison.gaps["selection_ratio"] = gap_between(*evidence, as_ratio=True)
    return comparison
