"""Matrix factorisations that keep small singular values accurate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.linalg import lapack, svd

from sweep.arrays import Array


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
