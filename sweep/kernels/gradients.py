"""The differences between every pair of some rows, from which a kernel's gradient in its lengthscales follows."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from sweep.arrays import Array, spans

LengthscaleGradient = Callable[[Array], Array]
"""A function from symmetric weights W to the derivative of Σ_ij W_ij K(x_i, x_j) in each column's log lengthscale."""

COLUMNS_AT_ONCE = 16
MAX_KEPT_COLUMNS = 128
"""The differences of more columns than this are computed afresh on each use, to bound the memory."""


class RowPairs:
    """A few hundred rows, and sums over their pairs. A *condensed* vector has one value for each pair of two rows."""

    def __init__(self, rows: Array) -> None:
        # Distances come from inner products, which lose fewer digits near the origin.
        self.rows, self.centred = rows, rows - rows.mean(axis=0)
        self._first, self._second, self._flat, self._positions = _pair_indices(len(rows))

    def condensed(self, matrix: Array) -> Array:
        """Return a symmetric matrix's value for each pair."""
        return matrix.take(self._flat)

    def square(self, condensed: Array, diagonal: float) -> Array:
        """Return the symmetric matrix that has these values for the pairs."""
        return np.append(condensed, diagonal).take(self._positions)

    def squared_distances(self, factors: Array | float) -> Array:
        """Return the matrix of Σ_c (factor_c·(x_c − x′_c))²."""
        scaled = self.centred * factors
        norms = np.vecdot(scaled, scaled)
        squares = scaled @ (-2 * scaled).T
        squares += norms
        squares += norms[:, None]
        return np.maximum(squares, 0, out=squares)

    def squared_sums(self, weights: Array) -> Array:
        """Return Σ_ij W_ij (x_ic − x_jc)² for each column c, given the symmetric matrix W."""
        rows = self.centred
        return 2 * (weights.sum(axis=1) @ rows**2 - (rows * (weights @ rows)).sum(axis=0))

    def absolute_distances(self, factors: Array | float) -> Array:
        """Return Σ_c factor_c·|x_c − x′_c| for each pair."""
        scaled = (factors * self._ranges).astype(np.float32)
        return sum((scaled[columns] @ values for columns, values in self._differences()), np.zeros(len(self._flat)))

    def absolute_sums(self, weights: Array) -> Array:
        """Return the sum of weight·|x_c − x′_c| over the pairs for each column c, given condensed weights."""
        single = weights.astype(np.float32)
        return self._ranges * np.concatenate([values @ single for _, values in self._differences()])

    @cached_property
    def _ranges(self) -> Array:
        return np.ptp(self.rows, axis=0)

    def _differences(self) -> Iterator[tuple[slice, Array]]:
        """Yield some columns at a time, with |x_c − x′_c| over (column, pair) as a share of the column's range."""
        if self.rows.shape[1] <= MAX_KEPT_COLUMNS:
            yield slice(None), self._kept_differences
        else:
            for columns in spans(self.rows.shape[1], COLUMNS_AT_ONCE):
                yield columns, self._differences_of(columns)

    @cached_property
    def _kept_differences(self) -> Array:
        return self._differences_of(slice(None))

    def _differences_of(self, columns: slice) -> Array:
        # Single precision halves the time, which goes to reading these from memory.
        shares = (self.centred[:, columns] / np.where(self._ranges, self._ranges, 1)[columns]).astype(np.float32)
        differences = shares.take(self._first, axis=0)
        differences -= shares.take(self._second, axis=0)
        return np.abs(differences, out=differences).T


@lru_cache(maxsize=4)
def _pair_indices(size: int) -> tuple[Array, Array, Array, Array]:
    """Return each pair's two rows and flat place in a matrix, and each entry's pair, which is −1 on the diagonal."""
    first, second = np.tril_indices(size, -1)
    positions = np.full((size, size), -1)
    positions[first, second] = positions[second, first] = np.arange(len(first))
    return first, second, first * size + second, positions
