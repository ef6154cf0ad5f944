"""Standardising the columns of a table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import EPS, Array, row_blocks


@dataclass(frozen=True, eq=False)
class Scaling:
    """A map that centres each column and scales it to unit variance. A column that was constant always maps to 0."""

    centre: Array
    factor: Array

    @classmethod
    def fit(cls, rows: Array, weights: Array | None = None) -> Self:
        """Return the scaling that standardises these rows, each of which counts in proportion to its weight."""
        low, high = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
        # The range is compared with the column's own size, so that a column of tiny values still counts as varying.
        varies = high - low > 4 * EPS * np.maximum(abs(low), abs(high))
        # Sums run in units of the range, where squares neither overflow nor underflow.
        width = np.where(varies, high - low, 1.0)
        blocks = row_blocks(*rows.shape)
        shares = np.ones((len(rows), 1)) if weights is None else weights[:, None] / weights.mean()
        mean = sum(((rows[block] - low) / width * shares[block]).sum(axis=0) for block in blocks) / len(rows)
        squares = sum((np.square((rows[block] - low) / width - mean) * shares[block]).sum(axis=0) for block in blocks)
        deviation = width * np.sqrt(squares / len(rows))
        return cls(low + width * mean, np.divide(1, deviation, out=np.zeros_like(width), where=varies))

    def __call__(self, X: Array) -> Array:
        scaled = X - self.centre
        scaled *= self.factor
        return scaled
