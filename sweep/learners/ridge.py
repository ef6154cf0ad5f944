"""Ridge coefficients at every rank and ridge, from one Gram matrix of nesting features.

With G = ΦᵀΦ/N and c = Φᵀy/N, the coefficients at rank M are (G_M + λI)⁻¹c_M, where G_M is a leading square of G.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import blas, lapack

from sweep.arrays import EPS, Array
from sweep.linalg.lapack import tridiagonal_rows

RESOLUTION = 1e4 * EPS
"""A ridge below this share of Tr G is lost in the round-off of G."""
TRIDIAGONAL_COST = 12
"""A reduction to tridiagonal form takes about as long as this many Cholesky factorisations."""


def moments(blocks: Iterable[tuple[Array, Array]], rank: int, size: int) -> tuple[Array, Array]:
    """G and c, from blocks of (features, labels) with `size` rows in all."""
    lower, cross = np.zeros((rank, rank), order="F"), np.zeros(rank)
    for features, labels in blocks:
        lower = blas.dsyrk(1 / size, features.T, 1.0, lower, lower=1, overwrite_c=1)
        cross += labels @ features / size
    gram = lower + lower.T
    np.fill_diagonal(gram, lower.diagonal())
    return gram, cross


def solve_plane(gram: Array, cross: Array, ranks: Array, ridges: Array) -> Array:
    """The coefficients over (rank, ridge, feature), padded with zeros, and NaN where G cannot resolve the ridge."""
    if ranks.min() == 1 or len(ridges) * len(gram) ** 3 <= TRIDIAGONAL_COST * np.sum(ranks**3.0):
        coefficients = by_cholesky(gram, cross, ranks, ridges)
    else:
        coefficients = by_tridiagonal(gram, cross, ranks, ridges)
    coefficients[~(ridges > RESOLUTION * gram.diagonal().cumsum()[ranks - 1, None])] = np.nan
    return coefficients


def by_cholesky(gram: Array, cross: Array, ranks: Array, ridges: Array) -> Array:
    """One factorisation for each ridge: the factor at rank M is a leading square of the whole one."""
    coefficients = np.full((len(ranks), len(ridges), len(gram)), np.nan)
    inside = np.arange(len(gram)) < ranks[:, None]
    factor = np.empty_like(gram, order="F")
    for index, ridge in enumerate(ridges):
        factor[:] = gram
        np.fill_diagonal(factor, gram.diagonal() + ridge)
        if lapack.dpotrf(factor, lower=1, clean=0, overwrite_a=1)[1] == 0:
            loads = inside * blas.dtrsv(factor, cross, lower=1)
            coefficients[:, index] = blas.dtrsm(1.0, factor, loads.T, lower=1, trans_a=1, overwrite_b=1).T
    return coefficients


def by_tridiagonal(gram: Array, cross: Array, ranks: Array, ridges: Array) -> Array:
    """One reduction G_M = QTQᵀ for each rank, after which each ridge takes a tridiagonal solve."""
    coefficients = np.zeros((len(ranks), len(ridges), len(gram)))
    for plane, rank in zip(coefficients, ranks, strict=True):
        (diagonal,), (beside,), (rows,) = tridiagonal_rows(gram[None, :rank, :rank])
        loads, path = rows @ cross[:rank], np.empty((len(ridges), rank))
        for index, ridge in enumerate(ridges):
            *_, solution, failed = lapack.dptsv(diagonal + ridge, beside, loads)
            path[index] = np.nan if failed else solution
        plane[:, :rank] = path @ rows
    return coefficients
