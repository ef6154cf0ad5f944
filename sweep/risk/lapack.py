"""Symmetric eigenproblems, called so as to suit matrices of a few hundred rows."""

import numpy as np
from scipy.linalg import blas, lapack

from sweep.arrays import Array

BATCHED_ROWS = 40
"""Below this size one batched NumPy call beats a loop over LAPACK."""


def _tridiagonalize(matrix: Array) -> tuple[Array, Array, Array, Array]:
    # Narrow panels stay in cache: a third quicker than LAPACK's own choice at 256 rows.
    panel = 8 if len(matrix) < 512 else 32
    return lapack.dsytrd(matrix.T, lower=1, lwork=panel * len(matrix))[:4]


def tridiagonal_rows(matrices: Array) -> tuple[Array, Array, Array]:
    """T's diagonal, T's off-diagonal and Qᵀ for each of a stack of symmetric matrices QTQᵀ."""
    count, size, _ = matrices.shape
    diagonal, beside, rows = matrices[:, 0].copy(), np.empty((count, size - 1)), np.empty(matrices.shape)
    rows[:, 0] = rows[:, :, 0] = np.arange(size) == 0
    for index, matrix in enumerate(matrices if size > 1 else ()):
        reflectors, diagonal[index], beside[index], scales = _tridiagonalize(matrix)
        rows[index, 1:, 1:] = lapack.dorgqr(reflectors[1:, :-1], scales, 32 * size)[0].T
    return diagonal, beside, rows


def lower_grams(matrices: Array) -> Array:
    """The lower triangle of AAᵀ for each A of a stack."""
    grams = np.zeros((*matrices.shape[:2], matrices.shape[1]))
    for matrix, gram in zip(matrices, grams, strict=True):
        # BLAS sees the transposes, and works in place.
        blas.dsyrk(1.0, matrix.T, c=gram.T, trans=1, overwrite_c=1)
    return grams


def extreme_eigenvalues(matrices: Array) -> Array:
    """The least and greatest eigenvalue of each of a stack of symmetric matrices: shape (2, stack)."""
    size = matrices.shape[-1]
    if size < BATCHED_ROWS:
        return np.linalg.eigvalsh(matrices)[:, [0, -1]].T
    extremes = np.empty((2, len(matrices)))
    for index, matrix in enumerate(matrices):
        _, diagonal, beside, _ = _tridiagonalize(matrix)
        extremes[:, index] = [lapack.dstebz(diagonal, beside, 2, 0, 0, k, k, 0, "E")[1][0] for k in (1, size)]
    return extremes
