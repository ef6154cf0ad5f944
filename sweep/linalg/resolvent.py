"""The resolvent R = (T + λ)⁻¹ of symmetric tridiagonal matrices T at many ridges λ, without ever forming R.

Gaussian elimination of T + λ has the pivots d_k and the multipliers m_k = −T_{k,k+1}/d_k. Write ′ for the derivative
with respect to λ, and let c_j = Σ_{k<j} d′_k/d_k. Then for i ≤ j,

    R_ij = m_i ⋯ m_{j−1} · R_jj          (R²)_ij = −R′_ij = m_i ⋯ m_{j−1} · ((R²)_jj + R_jj·(c_j − c_i))

Each entry is thus a factor that depends on i times one that depends on j, or a sum of two such terms. So for any
symmetric W, Tr[WR] and Tr[WR²] take one triangular matrix product for all ridges together, and need no eigenvectors.
Everything comes from the one set of pivots, which makes R the exact inverse of a matrix within round-off of T + λ.

Unless a docstring says otherwise, arrays run over (row, matrix, ridge).
"""

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import EPS, Array, spans

BLOCK = 16
"""The number of rows after which the running product of the multipliers restarts, so that it cannot underflow."""


class Resolvent:
    """R for a stack of matrices T at each of `ridges`. Its results are meaningless where `valid` is false.

    `diagonal` and `off_diagonal` give T, over (matrix, row). `vectors` are right-hand sides to multiply by R.
    """

    def __init__(self, diagonal: Array, off_diagonal: Array, ridges: Array, vectors: Array) -> None:
        self.norm = diagonal.max(axis=1, keepdims=True) + np.abs(off_diagonal).max(axis=1, keepdims=True, initial=0)
        """An estimate of ‖T‖ for each matrix, as a column."""
        # An off-diagonal entry near 0 would make the products of the multipliers 0, and `traces` divides by them. So
        # such an entry is raised, to a size that is still far below the round-off of T + λ.
        couplings, least = off_diagonal.T[..., None], EPS * (ridges / 10 + self.norm / 1000)
        if (np.abs(couplings) < least.max()).any():
            couplings = np.copysign(np.maximum(np.abs(couplings), least), couplings)
        pivots = _pivots(diagonal, couplings, ridges)
        inverses, size = 1 / pivots, len(pivots)

        # Six first-order recurrences are needed. They run three at a time, to share the overhead of a Python loop, and
        # one that goes the other way from its loop is held with its rows reversed. Their factors are in `steps`, which
        # holds m² reversed, m², m and 1. An array whose values are no longer needed is reused, to stay in cache.
        steps = np.empty((size - 1, 4, *pivots.shape[1:]))
        m = np.multiply(-couplings, inverses[:-1], out=steps[:, 2])
        np.square(m, out=steps[:, 1])
        steps[:, 0], steps[:, 3] = steps[::-1, 1], 1
        down, up = np.empty((2, size, 3, *pivots.shape[1:]))
        # The first loop goes down the rows, and gives
        #     R_jj = 1/d_j + m_j²·R_{j+1,j+1}  (reversed)
        #     d′_j = 1 + m_{j−1}²·d′_{j−1}
        #     y_j = vectors_j + m_{j−1}·y_{j−1}, the forward substitution.
        down[:, 0], down[:, 1], down[:, 2] = inverses[::-1], 1, vectors
        _recur(steps[:, :3], down)
        self.diagonal = down[::-1, 0]
        """The diagonal of R."""
        slopes, forward = down[:, 1], down[:, 2]
        # The second loop goes up the rows, and gives
        #     Σ_{i≥j} R_ij² = R_jj² + m_j²·Σ_{i>j} R_{i,j+1}²
        #     x_j = y_j/d_j + m_j·x_{j+1}, the back substitution
        #     c_j  (reversed).
        np.square(self.diagonal, out=up[:, 0])
        np.multiply(forward, inverses, out=up[:, 1])
        np.multiply(slopes[:-1], inverses[:-1], out=up[-2::-1, 2])
        up[-1, 2] = 0
        # The rest of (R²)_jj is Σ_{i<j} R_ij² = (d′_j − 1)·R_jj².
        slopes -= 1
        slopes *= up[:, 0]
        _recur(steps[::-1, 1:], up[::-1])

        self.solution = np.ascontiguousarray(up[:, 1].transpose(1, 2, 0))
        """R times `vectors`, over (matrix, ridge, row)."""
        self.square_diagonal = np.add(slopes, up[:, 0], out=slopes)
        """The diagonal of R²."""
        self._log_slopes = up[::-1, 2]
        """The sums c_j."""
        self.term_sizes = np.multiply(self.diagonal, self._log_slopes, out=forward)
        """(R²)_jj + R_jj·c_j, the size of the terms that cancel in row j of R², which sets their round-off."""
        self.term_sizes += self.square_diagonal
        self._pivots, self._multipliers = pivots, m

        self._products = inverses
        """For each row j, the product of the multipliers from the start of its block up to m_{j−1}."""
        self._products[::BLOCK] = 1
        for row in range(1, min(BLOCK, size)):
            np.multiply(self._products[row - 1 : -1 : BLOCK], m[row - 1 :: BLOCK], out=self._products[row::BLOCK])
        self.valid = (pivots.min(axis=0) > 0) & (np.abs(self._products).min(axis=0) > 1e-280)
        """Whether T + λ is positive definite and no product has underflowed, over (matrix, ridge)."""

    def traces(self, lower: Array) -> tuple[Array, Array]:
        """Return Tr[WR] and Tr[WR²] over (matrix, ridge), for a stack of symmetric W given by their lower triangles."""
        size, count, ridges = self.diagonal.shape
        # `sums` becomes Σ_{i≤j} W_ji·m_i ⋯ m_{j−1} for each row j, and the same with c_i as one more factor. `left`
        # holds the factors that depend on i, and is rescaled by `across` as each block of rows begins.
        left, sums = np.empty((2, size, 2, count, ridges))
        np.divide(1, self._products, out=left[:, 0])
        np.multiply(left[:, 0], self._log_slopes, out=left[:, 1])
        across = self._products[BLOCK - 1 : -1 : BLOCK] * self._multipliers[BLOCK - 1 :: BLOCK]
        columns, results = left.transpose(2, 1, 0, 3), sums.transpose(2, 1, 0, 3)
        for index, block in enumerate(spans(size, BLOCK)):
            if index:
                left[: block.start] *= across[index - 1]
            np.matmul(lower[:, None, block, : block.stop], columns[:, :, : block.stop], out=results[:, :, block])
        sums *= self._products[:, None]
        plain, sloped = sums[:, 0], sums[:, 1]
        # Twice the sum over a triangle counts the diagonal twice.
        trace = 2 * _row_sums(plain, self.diagonal) - diagonal_sums(lower, self.diagonal)
        square_trace = 2 * (_row_sums(plain, self.term_sizes) - _row_sums(sloped, self.diagonal))
        return trace, square_trace - diagonal_sums(lower, self.square_diagonal)

    def square_norm(self, matrix: int, ridge: int, rows: Array) -> float:
        """Return ‖R·rows‖² for one matrix and ridge, which is Tr[WR²] for W = rows·rowsᵀ.

        It is slower than `traces`, but it is a sum of squares and so cancels no digits.
        """
        solved = lapack.dpttrs(self._pivots[:, matrix, ridge], -self._multipliers[:, matrix, ridge], rows)[0]
        return float(np.einsum("ij,ij", solved, solved))


def diagonal_sums(matrices: Array, by_row: Array) -> Array:
    """Return Σ_j matrices_jj·by_row_j over (matrix, ridge)."""
    return np.vecmat(matrices.diagonal(0, 1, 2).copy(), by_row.swapaxes(0, 1))


def _row_sums(first: Array, second: Array) -> Array:
    """Return Σ_j first_j·second_j over (matrix, ridge)."""
    return np.einsum("jmr,jmr->mr", first, second)


def _pivots(diagonal: Array, couplings: Array, ridges: Array) -> Array:
    """Return the pivots d_j = T_jj + λ − T_{j−1,j}²/d_{j−1}, where `couplings` are T's off-diagonal entries."""
    pivots = np.add(diagonal.T[..., None], ridges, order="C")
    squares, scratch = np.empty_like(pivots[1:]), np.empty_like(pivots[0])
    squares[:] = couplings**2
    for pivot, following, square in zip(pivots, pivots[1:], squares, strict=False):
        following -= np.divide(square, pivot, scratch)
    return pivots


def _recur(steps: Array, values: Array) -> None:
    """Add steps_{j−1}·values_{j−1} to values_j in place, for each row j in turn."""
    last, scratch = values[0], np.empty_like(values[0])
    for step, value in zip(steps, values[1:], strict=True):
        last = np.add(value, np.multiply(step, last, scratch), value)
