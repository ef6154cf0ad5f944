"""Every rank from one factorisation. With G + λΛ⁻¹ = LLᵀ and K = L⁻¹, B at rank M is Σ_{i≤M} k_i k_iᵀ over K's rows.

Its round-off is blind to the spectrum's decay, but grows with ‖B‖: cells where G is nearly singular come back NaN.
Arrays run over (trial, rank).
"""

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import Array
from sweep.problems.problem import Problem
from sweep.risk.accuracy import keep_accurate, probe_errors
from sweep.risk.gram import Moments

SAFETY = 4.0


def solve_nested(problem: Problem, moments: Moments, ridge: float) -> Array:
    """The cells at every M up to `moments.rank`, over (quantity, trial, M − 1)."""
    rank, size = moments.rank, moments.N
    gamma, tails = problem.coefficients[:rank], problem.tails[1 : rank + 1]
    penalty = ridge / problem.eigenvalues[:rank]
    rows, valid = _inverse_factors(moments.gram, penalty)
    overlaps = _lower_products(rows)
    shrinkage = _lower_products(rows * np.sqrt(penalty))
    row_norms, shrunk = overlaps.diagonal(0, 1, 2), shrinkage.diagonal(0, 1, 2)
    # KGKᵀ = I − shrinkage, so each trace is a sum over a leading square.
    trace = row_norms.cumsum(axis=-1)
    variance = (trace - _square_sums(overlaps, shrinkage)) / size
    train_variance = (size - np.arange(1, rank + 1) + _square_sums(shrinkage, shrinkage)) / size

    loads = np.matvec(rows, moments.cross)
    fits = _running_sums(rows, loads)
    fit_norm = np.sqrt(np.vecdot(fits, fits))
    train_bias = moments.energy[:, None] - np.cumsum(loads**2, axis=-1) - np.square(fits) @ penalty
    misses = np.tril(np.broadcast_to(gamma, (rank, rank))) - fits
    forcing = fit_norm + np.sqrt(problem.norm_squared)
    if (inside := tails == 0).any():
        # There v = B·λΛ⁻¹γ, free of cancellation.
        misses[:, inside] = _running_sums(rows, rows @ (penalty * gamma))[:, inside]
    miss_norm = np.sqrt(np.vecdot(misses, misses))
    values = [tails + miss_norm**2, variance, train_bias, train_variance]
    for bias, mapped in probe_errors(problem.probes, fits, rows):
        metric = np.tril(mapped @ rows.mT)
        values += [bias, (metric.diagonal(0, 1, 2).cumsum(axis=-1) - _square_sums(metric, shrinkage)) / size]

    noise = SAFETY * moments.noise * np.maximum.accumulate(moments.gram.diagonal(0, 1, 2), axis=-1)
    noise = noise * np.sqrt(np.maximum(1, np.arange(1, rank + 1) / size))
    inverse_norm = np.sqrt(_square_sums(overlaps, overlaps))
    miss_error = noise * (1 + inverse_norm) * np.where(inside, miss_norm, forcing)
    errors = [
        miss_error * (2 * miss_norm + miss_error),
        np.where(valid & (noise * inverse_norm < 1e-3), noise * (inverse_norm**2 + trace) / size, np.inf),
        noise * forcing**2,
        noise * (2 * trace + shrunk.cumsum(axis=-1)) / size,
    ]
    return keep_accurate(np.array(values), errors, problem.norm_squared)


def _inverse_factors(grams: Array, penalty: Array) -> tuple[Array, Array]:
    """K for each trial, and the ranks up to which the factorisation held."""
    rows = grams + np.diag(penalty)
    valid = np.ones(rows.shape[:2], bool)
    for matrix, holds in zip(rows, valid, strict=True):
        # LAPACK sees the transpose, and works in place.
        failed_at = lapack.dpotrf(matrix.T, overwrite_a=1)[1]
        if failed_at:
            holds[:] = False
            matrix[:] = np.eye(len(matrix))
        lapack.dtrtri(matrix.T, overwrite_c=1)
    return rows, valid


def _lower_products(rows: Array) -> Array:
    """The lower triangle of KKᵀ for each lower-triangular K, at a third of the cost of a full product."""
    flipped = rows[:, ::-1, ::-1].copy()
    for matrix in flipped:
        lapack.dlauum(matrix.T, lower=1, overwrite_c=1)
    return np.ascontiguousarray(flipped[:, ::-1, ::-1])


def _square_sums(first: Array, second: Array) -> Array:
    """Σ_{i,j≤M} of the elementwise product of two symmetric matrices, given by their lower triangles, for every M."""
    return np.cumsum(2 * np.vecdot(first, second) - first.diagonal(0, 1, 2) * second.diagonal(0, 1, 2), axis=-1)


def _running_sums(rows: Array, loads: Array) -> Array:
    """Row M is Σ_{i≤M} loads_i · k_i."""
    terms = rows * loads[..., None]
    return np.cumsum(terms, axis=1, out=terms)
