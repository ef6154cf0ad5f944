"""LAPACK and BLAS on stacks of symmetric matrices, called so as to suit a few hundred rows.

The routines are given the transposes of NumPy's matrices. Those are in Fortran's order, so no copy is made.
"""

import numpy as np
from scipy.linalg import blas, lapack

from sweep.arrays import Array

BATCHED_ROWS = 40
"""The number of rows below which one NumPy call on a whole stack is quicker than a loop over LAPACK."""


def _tridiagonalize(matrix: Array, overwrite: bool = False) -> tuple[Array, Array, Array]:
    """Reduce a matrix to a tridiagonal T. Returns T's diagonal and off-diagonal, and the Householder scales."""
    # Narrow panels stay in cache, which is a third quicker than LAPACK's own choice at 256 rows.
    panel = 8 if len(matrix) < 512 else 32
    return lapack.dsytrd(matrix.T, lower=1, lwork=panel * len(matrix), overwrite_a=overwrite)[1:4]


def tridiagonal_rows(matrices: Array, factors: Array | float = 1.0) -> tuple[Array, Array, Array]:
    """Reduce each of the stack `matrices * factors` to QTQᵀ. Returns T's diagonal, T's off-diagonal and Qᵀ."""
    count, size, _ = matrices.shape
    diagonal, off_diagonal, rows = np.empty((count, size)), np.empty((count, size - 1)), np.empty(matrices.shape)
    reflectors = np.empty((size, size))
    # The reflections leave the first coordinate alone.
    rows[:, 0] = rows[:, :, 0] = np.arange(size) == 0
    for index, matrix in enumerate(matrices):
        np.multiply(matrix, factors, out=reflectors)
        diagonal[index], off_diagonal[index], scales = _tridiagonalize(reflectors, overwrite=True)
        if size > 1:
            rows[index, 1:, 1:] = lapack.dorgqr(reflectors.T[1:, :-1], scales, 32 * size)[0].T
    return diagonal, off_diagonal, rows


def add_lower_gram(total: Array, rows: Array, weight: float = 1.0) -> None:
    """Add weight·rows·rowsᵀ to the lower triangle of `total`, which must be contiguous."""
    if not rows.size:
        return
    # BLAS takes `rows` without a copy in either memory order.
    if np.isfortran(rows):
        blas.dsyrk(weight, rows, 1.0, total.T, overwrite_c=1)
    else:
        blas.dsyrk(weight, rows.T, 1.0, total.T, trans=1, overwrite_c=1)


def lower_grams(matrices: Array) -> Array:
    """Return the lower triangle of AAᵀ for each A of a stack."""
    grams = np.empty((*matrices.shape[:2], matrices.shape[1]))
    for matrix, gram in zip(matrices, grams, strict=True):
        gram.fill(0)
        add_lower_gram(gram, matrix)
    return grams


def cholesky_in_place(matrix: Array) -> bool:
    """Overwrite a contiguous matrix LLᵀ with L, and return whether it was positive definite."""
    return bool(lapack.dpotrf(matrix.T, overwrite_a=1)[1] == 0)


def inverse_factors(matrices: Array) -> tuple[Array, Array]:
    """Overwrite each matrix of a contiguous stack with L⁻¹, where LLᵀ is its Cholesky factorisation.

    Returns the stack, and a column that says which of the matrices were positive definite.
    """
    valid = np.ones((len(matrices), 1), bool)
    for index, matrix in enumerate(matrices):
        valid[index] = cholesky_in_place(matrix)
        lapack.dtrtri(matrix.T, overwrite_c=1)
    return matrices, valid


def extreme_eigenvalues(matrices: Array) -> Array:
    """Return the least and the greatest eigenvalue of each of a stack of symmetric matrices, over (extreme, matrix)."""
    size = matrices.shape[-1]
    if size < BATCHED_ROWS:
        return np.linalg.eigvalsh(matrices)[:, [0, -1]].T
    extremes = np.empty((2, len(matrices)))
    for index, matrix in enumerate(matrices):
        diagonal, off_diagonal, _ = _tridiagonalize(matrix)
        extremes[:, index] = [lapack.dstebz(diagonal, off_diagonal, 2, 0, 0, k, k, 0, "E")[1][0] for k in (1, size)]
    return extremes
