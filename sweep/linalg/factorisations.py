"""Matrix factorisations that keep small singular values accurate."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack, svd

from sweep.arrays import EPS, Array


def absorb(factor: Array, rows: Array) -> Array:
    """R of `rows` stacked under the square R `factor`, which it may overwrite."""
    return lapack.dtpqrt(0, min(32, len(factor)), factor, rows, overwrite_a=1)[0]


def trapezoid(rows: Array) -> Array:
    """R of the QR factorisation of `rows`. It has no more rows than they do, and no more rows than columns."""
    if not (side := min(rows.shape)):
        return rows[:0]
    return np.triu(lapack.dgeqrt(min(32, side), rows)[0][:side])


def triangle(blocks: Iterable[Array]) -> Array:
    """R of the QR factorisation of row blocks stacked on each other, holding one block at a time."""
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
    """The thin SVD, with each singular value accurate relative to itself however the rows or columns are scaled."""
    if len(matrix) < matrix.shape[1]:
        left, singular, right = jacobi_svd(matrix.T)
        return right.T, singular, left.T
    singular, left, right, work, _, failed = lapack.dgejsv(matrix, joba=2, jobr=0, jobp=0)
    if failed:
        return svd(matrix, full_matrices=False, lapack_driver="gesvd")
    return left, singular * (work[0] / work[1]), right.T


@dataclass(frozen=True)
class Decomposition:
    """A = left · diag(singular) · right, without the directions that are zero to round-off."""

    left: Array
    singular: Array
    right: Array
    noise: float
    """The round-off of the unscaled design."""


def decompose(design: Array, roots: Array, least_ridge: float) -> Decomposition:
    """The SVD of `design`·diag(`roots`), however steeply `roots` falls, accurate for ridges from `least_ridge` on."""
    noise = 2 * EPS * float(np.linalg.norm(design))
    steep = roots[-1] < 1e-4 * roots[0]
    if steep and (staircase := _echelon(design, 4 * noise)):
        frame, steps = staircase
        # On a graded staircase, QR iteration keeps the vectors' tiny entries accurate, and Jacobi does not.
        left, singular, right = svd(steps * roots, full_matrices=False, lapack_driver="gesvd")
        left = frame.T @ left
    else:
        left, singular, right = svd(design * roots, full_matrices=False, check_finite=False)
        if steep or EPS * singular[0] > 1e-10 * np.sqrt(singular[-1] ** 2 + least_ridge):
            left, singular, right = jacobi_svd(design * roots)
    kept = singular > noise * np.linalg.norm(right * roots, axis=1)
    return Decomposition(left[:, kept], singular[kept], right[kept], noise)


def _echelon(design: Array, noise: float) -> tuple[Array, Array] | None:
    """Orthonormal rows Q and a staircase R with `design` = QᵀR. A column within `noise` of the earlier adds no row.

    A strong mode that depends on others in the sample must do so exactly: its round-off would outweigh a weak mode.
    Gives None where no leading column is so dependent.
    """
    frame, steps, used = np.zeros((len(design),) * 2), np.zeros(design.shape), 0
    for column, loads in zip(design.T, steps.T, strict=True):
        for _ in range(2):
            overlaps = frame[:used] @ column
            loads[:used] += overlaps
            column = column - overlaps @ frame[:used]
        if used < len(design) and (length := np.linalg.norm(column)) > noise:
            frame[used], loads[used], used = column / length, length, used + 1
    return None if not used or steps.diagonal().all() else (frame[:used], steps[:used])
