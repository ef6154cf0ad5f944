"""Matrix factorisations that keep small singular values accurate."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack, svd

from sweep.arrays import EPS, Array


def absorb(factor: Array, rows: Array) -> Array:
    """Return R of the QR factorisation of `rows` stacked under the square triangle `factor`, which it may reuse."""
    return lapack.dtpqrt(0, min(32, len(factor)), factor, rows, overwrite_a=1)[0]


def trapezoid(rows: Array) -> Array:
    """Return R of the QR factorisation of `rows`. It has no more rows than they do, and no more rows than columns."""
    side = min(rows.shape)
    if not side:
        return rows[:0]
    return np.triu(lapack.dgeqrt(min(32, side), rows)[0][:side])


def triangle(blocks: Iterable[Array]) -> Array:
    """Return R of the QR factorisation of blocks of rows stacked on each other, with one block in memory at a time."""
    factor: Any = None
    for block in blocks:
        if factor is not None and len(factor) == factor.shape[1]:
            factor = absorb(factor, block)
            continue
        factor = block if factor is None else np.vstack([factor, block])
        if len(factor) >= factor.shape[1]:
            factor = np.linalg.qr(factor, mode="r")
    return factor


def jacobi_svd(matrix: Array) -> tuple[Array, Array, Array]:
    """Return the thin SVD, with each singular value accurate relative to itself however rows or columns are scaled."""
    if len(matrix) < matrix.shape[1]:
        left, singular, right = jacobi_svd(matrix.T)
        return right.T, singular, left.T
    singular, left, right, work, _, failed = lapack.dgejsv(matrix, joba=2, jobr=0, jobp=0)
    if failed:
        return svd(matrix, full_matrices=False, lapack_driver="gesvd")
    return left, singular * (work[0] / work[1]), right.T


@dataclass(frozen=True)
class Decomposition:
    """An SVD, left·diag(singular)·right, without the directions whose singular values are lost in round-off."""

    left: Array
    singular: Array
    right: Array
    round_off: float
    """The size of the round-off in the matrix before its columns were scaled."""


def decompose(matrix: Array, roots: Array, least_ridge: float) -> Decomposition:
    """Return the SVD of `matrix`·diag(`roots`), accurately enough for ridges from `least_ridge` up.

    `roots` must fall, and may do so however steeply. The ordinary SVD is used where it suffices, since it is quickest.
    """
    round_off = 2 * EPS * float(np.linalg.norm(matrix))
    steep = roots[-1] < 1e-4 * roots[0]
    echelon = _echelon(matrix, 4 * round_off) if steep else None
    if echelon is not None:
        basis, steps = echelon
        # On an echelon form with falling columns, QR iteration keeps the vectors' tiny entries accurate, unlike Jacobi.
        left, singular, right = svd(steps * roots, full_matrices=False, lapack_driver="gesvd")
        left = basis.T @ left
    else:
        left, singular, right = svd(matrix * roots, full_matrices=False, check_finite=False)
        if steep or EPS * singular[0] > 1e-10 * np.sqrt(singular[-1] ** 2 + least_ridge):
            left, singular, right = jacobi_svd(matrix * roots)
    kept = singular > round_off * np.linalg.norm(right * roots, axis=1)
    return Decomposition(left[:, kept], singular[kept], right[kept], round_off)


def _echelon(matrix: Array, round_off: float) -> tuple[Array, Array] | None:
    """Factor `matrix` as QᵀR, with orthonormal rows Q and R in row echelon form, and return Q and R.

    A column within `round_off` of the span of the earlier columns adds no row, and so lies in that span exactly.
    Otherwise, once the columns are scaled, the round-off of a large one would outweigh the whole of a small one.
    Returns None where no leading column is dependent in this way.
    """
    basis, steps, used = np.zeros((len(matrix),) * 2), np.zeros(matrix.shape), 0
    for column, entries in zip(matrix.T, steps.T, strict=True):
        # Gram–Schmidt needs a second pass to be orthogonal to round-off.
        for _ in range(2):
            overlaps = basis[:used] @ column
            entries[:used] += overlaps
            column = column - overlaps @ basis[:used]
        length = np.linalg.norm(column)
        if used < len(matrix) and length > round_off:
            basis[used], entries[used], used = column / length, length, used + 1
    return None if not used or steps.diagonal().all() else (basis[:used], steps[:used])
