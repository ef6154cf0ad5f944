"""R = (T + λ)⁻¹ for a stack of tridiagonal matrices at many ridges, without eigenvectors and without forming R.

With the pivots d of T + λ and m_k = −T_{k,k+1}/d_k, R_ij = R_jj · m_i ⋯ m_{j−1} for i ≤ j. So Tr[WR] takes one
triangular matrix product for all ridges together. Each ridge carries a tiny imaginary part, which yields R² = −dR/dλ
to full precision (the complex step). Inner arrays run over (row, matrix, ridge).
"""

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import EPS, Array, spans

BLOCK = 16
"""Products of m restart this often, which keeps them and their inverses within floating point."""


class Resolvent:
    """Results run over (matrix, ridge), and are meaningless where `valid` is false."""

    def __init__(self, diagonal: Array, beside: Array, ridges: Array) -> None:
        size = diagonal.shape[1]
        self.norm = diagonal.max(axis=1, keepdims=True) + np.abs(beside).max(axis=1, keepdims=True, initial=0)
        """About ‖T‖."""
        self._step = 2.0**-30 * (ridges + EPS * self.norm)
        # Raising a negligible coupling, to far below the round-off of T + λ, keeps a block's products above zero.
        beside = beside.T[..., None]
        beside = np.copysign(np.maximum(np.abs(beside), EPS * (ridges / 10 + self.norm / 1000)), beside)
        pivots = diagonal.T[..., None] + (ridges + 1j * self._step)
        scratch = np.empty_like(pivots[0])
        for pivot, following, square in zip(pivots, pivots[1:], np.square(beside, dtype=complex), strict=False):
            following -= np.divide(square, pivot, out=scratch)
        self._pivots, self._diagonal = pivots.real, np.reciprocal(pivots)
        self._multipliers = np.ones((size + -size % BLOCK, *scratch.shape), complex)
        multipliers = np.multiply(self._diagonal[:-1], -beside, out=self._multipliers[: size - 1])
        # R_jj = 1/d_j + m_j²·R_{j+1,j+1}. From the same pivots, R is the exact inverse of a matrix next to T + λ.
        rising = self._diagonal[::-1]
        for below, entry, square in zip(rising, rising[1:], multipliers[::-1] ** 2, strict=False):
            entry += np.multiply(square, below, out=scratch)

        by_block = self._multipliers.reshape(-1, BLOCK, *scratch.shape)
        products = np.ones_like(by_block)
        for row in range(1, min(BLOCK, size)):
            np.multiply(products[:, row - 1], by_block[:, row - 1], out=products[:, row])
        self._across = products[:, -1] * by_block[:, -1]
        products = products.reshape(self._multipliers.shape)[:size]
        self._left, self._right = np.reciprocal(products), products * self._diagonal
        self.square_diagonal = self._diagonal.imag / -self._step
        """The diagonal of R², over (row, matrix, ridge)."""
        self.valid = (self._pivots.min(axis=0) > 0) & (np.abs(self._left.real).max(axis=0) < 1e270)
        self.valid &= np.isfinite(self.square_diagonal.sum(axis=0))

    def traces(self, lower: Array) -> tuple[Array, Array]:
        """Tr[WR] and Tr[WR²] for each symmetric W of a stack, given by its lower triangle."""
        left, sums = self._left.copy(), np.empty_like(self._left)
        left_real, sums_real = (array.view(float).swapaxes(0, 1) for array in (left, sums))
        for block, across in zip(spans(len(left), BLOCK), self._across, strict=True):
            np.matmul(lower[:, block, : block.stop], left_real[:, : block.stop], out=sums_real[:, block])
            if block.stop < len(left):
                left[: block.stop] *= across
        sums *= self._right
        on_diagonal = np.vecmat(lower.diagonal(0, 1, 2), self._diagonal.view(float).swapaxes(0, 1)).view(complex)
        trace = 2 * sums.sum(axis=0) - on_diagonal
        return trace.real, trace.imag / -self._step

    def solve(self, vectors: Array) -> Array:
        """R times `vectors`, over (matrix, ridge, row). LAPACK takes them all as one block-diagonal system."""
        shape = (*self.valid.shape, len(self._pivots))
        pivots, couplings, sides = np.ones(shape), np.zeros(shape), np.zeros(shape)
        valid = self.valid[..., None] & np.isfinite(vectors).all(axis=-1, keepdims=True)
        np.copyto(pivots, self._pivots.transpose(1, 2, 0), where=valid)
        np.negative(self._multipliers[: shape[2] - 1].real.transpose(1, 2, 0), out=couplings[..., :-1], where=valid)
        np.copyto(sides, vectors, where=valid)
        self.valid = valid[..., 0]
        if sides.size == 1:
            return sides / pivots
        return lapack.dpttrs(pivots.ravel(), couplings.ravel()[:-1], sides.ravel(), overwrite_b=1)[0].reshape(shape)
