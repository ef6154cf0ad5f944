"""Averages a value over the rows of each group, and measures how precise each average is."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array


@dataclass(frozen=True, eq=False)
class Averages:
    """Each group's weighted mean of a value. A unit is a set of rows that are not independent, or else one row."""

    mean: Array
    """It is NaN for a group that has no row to average."""
    variance: Array
    """The sum of the squares of the group's `deviations`, which estimates the variance of its mean."""
    rows: Array
    effective_rows: Array
    """How many rows of equal weight would be as informative, if all were independent."""
    effective_units: Array
    """How many units of equal weight would be as informative."""
    deviations: Array
    """What each unit adds to the error of its group's mean."""
    unit_groups: Array
    """The group of each unit."""

    def total(self, by_unit: Array) -> Array:
        """Sum a value over the units of each group."""
        return np.bincount(self.unit_groups, by_unit, len(self.mean))


class Grouping:
    """Rows that each belong to one of `count` groups, with their weights and the numbers of their subjects."""

    def __init__(self, groups: Array, count: int, weights: Array | None, subjects: Array | None) -> None:
        self.groups, self.count = groups, count
        self.weights = np.ones(len(groups)) if weights is None else weights / weights.max()
        if subjects is None:
            self.units, self.unit_groups = np.arange(len(groups)), groups
        else:
            pairs, self.units = np.unique(subjects * count + groups, return_inverse=True)
            self.unit_groups = pairs % count

    def average(self, values: Array, among: Array | None = None) -> Averages:
        """Average `values` over each group's rows, or over those of them that the mask `among` selects."""
        weights = self.weights if among is None else self.weights * among
        totals = self._by_group(weights)
        has_rows = totals > 0
        divisors = np.where(has_rows, totals, 1)
        mean, shares = self._by_group(weights * values) / divisors, weights / divisors[self.groups]
        deviations = np.bincount(self.units, shares * (values - mean[self.groups]))

        def squared(by_unit: Array) -> Array:
            return np.bincount(self.unit_groups, by_unit**2, self.count)

        def effective(squared_shares: Array) -> Array:
            # Rounding keeps a count of equal weights a whole number.
            return np.where(has_rows, 1 / np.where(has_rows, squared_shares, 1), 0).round(6)

        return Averages(
            mean=np.where(has_rows, mean, np.nan),
            variance=squared(deviations),
            rows=self._by_group(weights > 0).astype(int),
            effective_rows=effective(self._by_group(shares**2)),
            effective_units=effective(squared(np.bincount(self.units, shares))),
            deviations=deviations,
            unit_groups=self.unit_groups,
        )

    def _by_group(self, by_row: Array) -> Array:
        return np.bincount(self.groups, by_row, self.count)
