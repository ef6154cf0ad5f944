"""Warping the columns of a table, so that skewed values and outliers do not dominate the distances between rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.features.scaling import Scaling

MAX_KNOTS = 128
"""The most values of a column at which its rank is kept. Ranks between them are interpolated."""
CLIP = 4
"""The standard score that no clipped score reaches."""


@dataclass(frozen=True, eq=False)
class Warp(Scaling):
    """A map of each column to the mean of its rank, scaled to unit variance, and its softly clipped standard score.

    A column with only two values, such as a one-hot one, is mapped to 0 and 1 by a straight line.
    """

    warped: Array
    """The positions of the columns that have more than two values."""
    knots: Array
    """Rising standard scores of each warped column, over (column, knot). The last is repeated to fill its row."""
    ranks: Array
    """The scaled mid-rank at each knot."""

    @classmethod
    def fit(cls, rows: Array, weights: Array | None = None) -> Self:
        """Return the warp of these rows, each of which counts in proportion to its weight."""
        standard = Scaling.fit(rows, weights)
        low, high = rows.min(axis=0), rows.max(axis=0)
        varies, has_two_values = standard.factor > 0, ((rows == low) | (rows == high)).all(axis=0)
        warped = np.flatnonzero(varies & ~has_two_values)
        knots, ranks = np.empty((2, len(warped), MAX_KNOTS))
        for at, column in enumerate(warped):
            values, ranks[at] = _mid_ranks(rows[:, column], weights)
            knots[at] = (values - standard.centre[column]) * standard.factor[column]
        factor = np.divide(1, high.astype(float) - low, out=standard.factor, where=varies & has_two_values)
        return cls(np.where(has_two_values, low, standard.centre), factor, warped, knots, ranks)

    def __call__(self, X: Array) -> Array:
        scaled = super().__call__(X)
        for column, knots, ranks in zip(self.warped, self.knots, self.ranks, strict=True):
            scores = scaled[:, column]
            scaled[:, column] = (np.interp(scores, knots, ranks) + scores / np.hypot(1, scores / CLIP)) / 2
        return scaled


def _mid_ranks(column: Array, weights: Array | None) -> tuple[Array, Array]:
    """Return MAX_KNOTS rising values of a column, from its least to its greatest, and their scaled mid-ranks."""
    values, positions = np.unique(column, return_inverse=True)
    masses = np.bincount(positions, weights)
    shares = (masses.cumsum() - masses / 2) / masses.sum()
    kept = np.arange(MAX_KNOTS)
    if len(values) > MAX_KNOTS:
        kept = np.searchsorted(shares, np.linspace(shares[0], shares[-1], MAX_KNOTS))
    kept = np.minimum(kept, len(values) - 1)
    return values[kept].astype(float), np.sqrt(12) * (shares[kept] - 0.5)
