"""R = (T + λ)⁻¹ for a stack of tridiagonal matrices at many ridges, without eigenvectors and without forming R.

Let d be the pivots of T + λ, m_k = −T_{k,k+1}/d_k, and c_j = Σ_{k<j} d′_k/d_k, where ′ is d/dλ. For i ≤ j,

    R_ij = m_i ⋯ m_{j−1} · R_jj          (R²)_ij = −R′_ij = m_i ⋯ m_{j−1} · ((R²)_jj + R_jj·(c_j − c_i))

So Tr[WR] and Tr[WR²] take one triangular matrix product for all ridges together. Everything comes from the one set of
pivots, which makes R the exact inverse of a matrix next to T + λ. Inner arrays run over (row, matrix, ridge).
"""

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import EPS, Array, spans

BLOCK = 16
"""Products of m restart this often, which keeps them and their inverses within floating point."""


class Resolvent:
    """Results run over (matrix, ridge), and are meaningless where `valid` is false."""

    def __init__(self, diagonal: Array, beside: Array, ridges: Array, vectors: Array) -> None:
        self.norm = diagonal.max(axis=1, keepdims=True) + np.abs(beside).max(axis=1, keepdims=True, initial=0)
        """About ‖T‖."""
        # Raising a negligible coupling, to far below the round-off of T + λ, keeps a block's products above zero.
        couplings = np.maximum(np.abs(beside).T[..., None], EPS * (ridges / 10 + self.norm / 1000))
        pivots = np.add(diagonal.T[..., None], ridges, order="C")
        scratch = np.empty_like(pivots[0])
        for pivot, following, square in zip(pivots, pivots[1:], np.square(couplings, order="C"), strict=False):
            following -= np.divide(square, pivot, scratch)
        inverses, size = 1 / pivots, len(pivots)
        multipliers = np.ones((size + -size % BLOCK, *scratch.shape))
        m = np.multiply(couplings, inverses[:-1], out=multipliers[: size - 1])
        m *= np.where(beside < 0, 1.0, -1.0).T[..., None]
        squares, self._pivots, self._multipliers = m * m, pivots, m

        slopes, rising, forward = _recur((squares, squares[::-1], m), (1.0, inverses[::-1], vectors))
        self.diagonal = rising[::-1]
        diagonal_squares, rates = self.diagonal**2, slopes * inverses
        beyond, back, rate_sums = _recur(
            (squares[::-1], m[::-1], 1.0), (diagonal_squares[::-1], (forward * inverses)[::-1], rates)
        )
        self.solution = np.ascontiguousarray(back[::-1].transpose(1, 2, 0))
        """R times `vectors`, over (matrix, ridge, row)."""
        self.square_diagonal = beyond[::-1] + diagonal_squares * (slopes - 1)
        self._rates = rate_sums - rates
        self.term_sizes = self.square_diagonal + self.diagonal * self._rates
        """Row by row, the size of the terms that make up R²."""

        by_block = multipliers.reshape(-1, BLOCK, *scratch.shape)
        products = np.ones_like(by_block)
        for row in range(1, min(BLOCK, size)):
            np.multiply(products[:, row - 1], by_block[:, row - 1], out=products[:, row])
        self._across = products[:, -1] * by_block[:, -1]
        self._products = products.reshape(multipliers.shape)[:size]
        self.valid = (pivots.min(axis=0) > 0) & (np.abs(self._products).min(axis=0) > 1e-280)

    def traces(self, lower: Array) -> tuple[Array, Array]:
        """Tr[WR] and Tr[WR²] for each symmetric W of a stack, given by its lower triangle."""
        size, count, ridges = self.diagonal.shape
        left, sums = np.empty((2, size, count, 2, ridges))
        np.divide(1, self._products, out=left[:, :, 0])
        np.multiply(left[:, :, 0], self._rates, out=left[:, :, 1])
        columns, results = (array.reshape(size, count, -1).swapaxes(0, 1) for array in (left, sums))
        for block, across in zip(spans(size, BLOCK), self._across, strict=True):
            np.matmul(lower[:, block, : block.stop], columns[:, : block.stop], out=results[:, block])
            if block.stop < size:
                left[: block.stop] *= np.stack([across, across], axis=1)
        plain, rated = sums[:, :, 0] * self._products, sums[:, :, 1] * self._products
        trace = 2 * _row_sums(plain, self.diagonal) - weigh(lower, self.diagonal)
        square_trace = 2 * (_row_sums(plain, self.term_sizes) - _row_sums(rated, self.diagonal))
        return trace, square_trace - weigh(lower, self.square_diagonal)

    def square_norm(self, matrix: int, ridge: int, rows: Array) -> float:
        """‖R·rows‖², which is Tr[WR²] for W = rows·rowsᵀ: slower than `traces`, but a sum of squares."""
        solved = lapack.dpttrs(self._pivots[:, matrix, ridge], -self._multipliers[:, matrix, ridge], rows)[0]
        return float(np.einsum("ij,ij", solved, solved))


def weigh(matrices: Array, by_row: Array) -> Array:
    """Σ_j matrices_jj · by_row_j."""
    return np.vecmat(matrices.diagonal(0, 1, 2).copy(), by_row.swapaxes(0, 1))


def _row_sums(first: Array, second: Array) -> Array:
    return np.einsum("jmr,jmr->mr", first, second)


def _recur(factors: tuple[Array | float, ...], terms: tuple[Array | float, ...]) -> Array:
    """x_j = terms_j + factors_{j−1}·x_{j−1}. Several recurrences share one loop, and so its overhead."""
    size, *shape = np.broadcast_shapes(*map(np.shape, terms))
    values, steps = np.empty((2, size, len(terms), *shape))
    for index, (factor, term) in enumerate(zip(factors, terms, strict=True)):
        values[:, index], steps[:-1, index] = term, factor
    for step, value, following in zip(steps, values, values[1:], strict=False):
        step *= value
        following += step
    return values.swapaxes(0, 1)
