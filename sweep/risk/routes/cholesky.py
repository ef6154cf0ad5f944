"""Every rank from one factorisation. With G + λΛ⁻¹ = LLᵀ and K = L⁻¹, B at rank M is Σ_{i≤M} k_i k_iᵀ over K's rows.

Its round-off is blind to the spectrum's decay, but grows with ‖B‖: cells where G is nearly singular come back NaN.
Arrays run over (trial, rank), and symmetric matrices are held as their lower triangles.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import EPS, Array
from sweep.linalg.lapack import inverse_factors, lower_grams
from sweep.problems.problem import Problem
from sweep.risk.accuracy import VARIANCE, keep_accurate, neglected_error
from sweep.risk.gram import Moments
from sweep.risk.row_sets import RowSet

SAFETY = 8.0


def solve_nested(problem: Problem, moments: Moments, ridge: float, row_sets: Iterable[RowSet] = ()) -> Array:
    """The cells at every M up to `moments.rank`, over (quantity, trial, M − 1)."""
    rank, size = moments.rank, moments.N
    gamma, ranks = problem.coefficients[:rank], np.arange(1, rank + 1)
    penalty = ridge / problem.eigenvalues[:rank]
    rows, valid = inverse_factors(moments.gram + np.diag(penalty))
    overlaps, shrinkage = _lower_products(rows, np.ones(rank)), _lower_products(rows, np.sqrt(penalty))
    loads = np.matvec(rows, moments.cross)

    def noise_gain(metric: Array) -> Array:
        """Tr[metric·KGKᵀ]/N at each rank, where KGKᵀ = I − shrinkage."""
        return (_diagonal(metric).cumsum(axis=-1) - _square_sums(metric, shrinkage)) / size

    # The fit at rank M is Σ_{i≤M} loads_i·k_i. Counting its error back from the top rank's avoids cancelling ‖f‖².
    top_miss = gamma - np.vecmat(loads, rows)
    steps = loads * (2 * (np.matvec(rows, top_miss) + np.vecmat(loads, overlaps)) - loads * _diagonal(overlaps))
    top_bias = problem.tails[rank] + np.vecdot(top_miss, top_miss)[:, None]
    bias = top_bias + _sums_above(steps)
    bias_rounding = 16 * EPS * (top_bias + _sums_above(np.abs(steps) + loads**2 * _diagonal(overlaps)))
    if (inside := problem.tails[ranks] == 0).any():
        # There v = B·λΛ⁻¹γ, which keeps its digits however small it is.
        bias = np.where(inside, _quadratic_sums(overlaps, rows @ (penalty * gamma)), bias)
        bias_rounding = np.where(inside, 0, bias_rounding)
    values = [
        bias,
        noise_gain(overlaps),
        moments.energy[:, None] - np.cumsum(loads**2, axis=-1) - _quadratic_sums(shrinkage, loads),
        (size - ranks + _square_sums(shrinkage, shrinkage)) / size,
    ]
    for row_set in row_sets:
        mapped = rows @ row_set.features.mT
        predictions = np.cumsum(loads[..., None] * mapped, axis=1)
        values += [row_set.squared_errors(predictions), noise_gain(lower_grams(mapped))]

    noise = SAFETY * moments.noise * np.maximum.accumulate(_diagonal(moments.gram), axis=-1)
    noise = noise * np.sqrt(np.maximum(1, ranks / size))
    trace, inverse_norm = _diagonal(overlaps).cumsum(axis=-1), np.sqrt(_square_sums(overlaps, overlaps))
    miss_norm = np.sqrt(np.abs(bias))
    fit_norm = miss_norm + np.sqrt(problem.norm_squared)
    miss_error = noise * (1 + inverse_norm) * np.where(inside, miss_norm, fit_norm)
    miss_error += neglected_error(problem.neglected_at(ranks), size, values[VARIANCE])
    # The variance is Tr B less a sum that nears it at a large ridge, however small G is.
    cancelled = 8 * np.maximum(noise, SAFETY * EPS) * trace
    errors = [
        miss_error * (2 * miss_norm + miss_error) + bias_rounding,
        np.where(valid & (noise * inverse_norm < 1e-3), (noise * inverse_norm**2 + cancelled) / size, np.inf),
        noise * fit_norm**2,
        noise * (2 * trace + _diagonal(shrinkage).cumsum(axis=-1)) / size,
    ]
    return keep_accurate(np.array(values), errors, problem.norm_squared)


def _lower_products(rows: Array, scales: Array) -> Array:
    """K·diag(scales²)·Kᵀ for each lower-triangular K, at a third of the cost of a full product."""
    flipped = rows[:, ::-1, ::-1] * scales[::-1]
    flipped = np.ascontiguousarray(flipped)
    for matrix in flipped:
        lapack.dlauum(matrix.T, lower=1, overwrite_c=1)
    return np.ascontiguousarray(flipped[:, ::-1, ::-1])


def _diagonal(matrices: Array) -> Array:
    return matrices.diagonal(0, 1, 2)


def _square_sums(first: Array, second: Array) -> Array:
    """Σ_{i,j≤M} first_ij·second_ij for every M."""
    return np.cumsum(2 * np.vecdot(first, second) - _diagonal(first) * _diagonal(second), axis=-1)


def _quadratic_sums(matrices: Array, vectors: Array) -> Array:
    """Σ_{i,j≤M} vectors_i·matrices_ij·vectors_j for every M."""
    return np.cumsum(vectors * (2 * np.matvec(matrices, vectors) - vectors * _diagonal(matrices)), axis=-1)


def _sums_above(terms: Array) -> Array:
    """Σ_{i>M} terms_i for every M."""
    sums = np.zeros_like(terms)
    sums[:, :-1] = np.cumsum(terms[:, :0:-1], axis=-1)[:, ::-1]
    return sums
