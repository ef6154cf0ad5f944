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
        couplings, least = beside.T[..., None], EPS * (ridges / 10 + self.norm / 1000)
        if (np.abs(couplings) < least.max()).any():
            couplings = np.copysign(np.maximum(np.abs(couplings), least), couplings)
        pivots = _pivots(diagonal, couplings, ridges)
        inverses, size = 1 / pivots, len(pivots)

        # Six recurrences share two loops, and so their overhead. Both take their factors from `steps`, which holds
        # m² with its rows reversed, m², m and 1. Arrays are reused once they are spent, to stay in cache.
        steps = np.empty((size - 1, 4, *pivots.shape[1:]))
        m = np.multiply(-couplings, inverses[:-1], out=steps[:, 2])
        np.square(m, out=steps[:, 1])
        steps[:, 0], steps[:, 3] = steps[::-1, 1], 1
        down, up = np.empty((2, size, 3, *pivots.shape[1:]))
        # Down the rows: R_jj (reversed), d′, and the forward half of the solve.
        down[:, 0], down[:, 1], down[:, 2] = inverses[::-1], 1, vectors
        _recur(steps[:, :3], down)
        self.diagonal, slopes, forward = down[::-1, 0], down[:, 1], down[:, 2]
        # Back up: the part of (R²)_jj from rows j onwards, the rest of the solve, and c (reversed).
        np.square(self.diagonal, out=up[:, 0])
        np.multiply(forward, inverses, out=up[:, 1])
        np.multiply(slopes[:-1], inverses[:-1], out=up[-2::-1, 2])
        up[-1, 2] = 0
        slopes -= 1
        slopes *= up[:, 0]
        _recur(steps[::-1, 1:], up[::-1])

        self.solution = np.ascontiguousarray(up[:, 1].transpose(1, 2, 0))
        """R times `vectors`, over (matrix, ridge, row)."""
        self.square_diagonal = np.add(slopes, up[:, 0], out=slopes)
        self._rates = up[::-1, 2]
        self.term_sizes = np.multiply(self.diagonal, self._rates, out=forward)
        """Row by row, the size of the terms that make up R²."""
        self.term_sizes += self.square_diagonal
        self._pivots, self._multipliers = pivots, m

        self._products = inverses
        self._products[::BLOCK] = 1
        for row in range(1, min(BLOCK, size)):
            np.multiply(self._products[row - 1 : -1 : BLOCK], m[row - 1 :: BLOCK], out=self._products[row::BLOCK])
        self.valid = (pivots.min(axis=0) > 0) & (np.abs(self._products).min(axis=0) > 1e-280)

    def traces(self, lower: Array) -> tuple[Array, Array]:
        """Tr[WR] and Tr[WR²] for each symmetric W of a stack, given by its lower triangle."""
        size, count, ridges = self.diagonal.shape
        left, sums = np.empty((2, size, 2, count, ridges))
        np.divide(1, self._products, out=left[:, 0])
        np.multiply(left[:, 0], self._rates, out=left[:, 1])
        across = self._products[BLOCK - 1 : -1 : BLOCK] * self._multipliers[BLOCK - 1 :: BLOCK]
        columns, results = left.transpose(2, 1, 0, 3), sums.transpose(2, 1, 0, 3)
        for index, block in enumerate(spans(size, BLOCK)):
            if index:
                left[: block.start] *= across[index - 1]
            np.matmul(lower[:, None, block, : block.stop], columns[:, :, : block.stop], out=results[:, :, block])
        sums *= self._products[:, None]
        plain, rated = sums[:, 0], sums[:, 1]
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


def _pivots(diagonal: Array, couplings: Array, ridges: Array) -> Array:
    pivots = np.add(diagonal.T[..., None], ridges, order="C")
    squares, scratch = np.empty_like(pivots[1:]), np.empty_like(pivots[0])
    squares[:] = couplings**2
    for pivot, following, square in zip(pivots, pivots[1:], squares, strict=False):
        following -= np.divide(square, pivot, scratch)
    return pivots


def _recur(steps: Array, values: Array) -> None:
    """values_j += steps_{j−1}·values_{j−1}, for each j in turn."""
    last, scratch = values[0], np.empty_like(values[0])
    for step, value in zip(steps, values[1:], strict=True):
        last = np.add(value, np.multiply(step, last, scratch), value)
