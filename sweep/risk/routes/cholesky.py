"""The Cholesky route, which solves every rank at one ridge from one factorisation.

Let G + λΛ⁻¹ = LLᵀ, and let k_i be the rows of K = L⁻¹. The leading M × M block of L is the factor at rank M, so there
B = Σ_{i≤M} k_i k_iᵀ, and every error is a cumulative sum over the rows. Those sums need two more matrices:
`overlaps` = KKᵀ and `shrinkage` = K·λΛ⁻¹·Kᵀ, which is I − KGKᵀ.

The round-off does not depend on how fast the eigenvalues fall, but it grows with ‖B‖, so the route declines cells where
G + λΛ⁻¹ is nearly singular. Arrays run over (sample, rank), and a symmetric matrix is held as its lower triangle.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from sweep.arrays import EPS, Array
from sweep.linalg.lapack import inverse_factors, lower_grams
from sweep.problems.problem import Problem
from sweep.risk.accuracy import LINEAR_ROUND_OFF, keep_accurate, neglected_error
from sweep.risk.cells import Cells, stack_sets
from sweep.risk.gram import Moments
from sweep.risk.row_sets import RowSet

SAFETY = 8.0
"""The factor by which estimates of round-off are raised, so that they stay above the true errors."""


def solve_nested(problem: Problem, moments: Moments, ridge: float, row_sets: Iterable[RowSet] = ()) -> Cells:
    """Solve the cells at every M from 1 to `moments.rank`. They run over (sample, M − 1)."""
    rank, size = moments.rank, moments.N
    gamma, ranks = problem.coefficients[:rank], np.arange(1, rank + 1)
    penalty = ridge / problem.eigenvalues[:rank]
    rows, valid = inverse_factors(moments.gram + np.diag(penalty))
    overlaps, shrinkage = _lower_products(rows, np.ones(rank)), _lower_products(rows, np.sqrt(penalty))
    # The fit at rank M is Σ_{i≤M} weights_i·k_i.
    weights = np.matvec(rows, moments.cross)

    def variance_per_noise(metric: Array) -> Array:
        """Return Tr[metric·KGKᵀ]/N at each rank, where `metric` holds the inner products of the rows k_i."""
        return (_diagonal(metric).cumsum(axis=-1) - _square_sums(metric, shrinkage)) / size

    # The bias is found at the top rank, and then counted back by what each row takes off it. Counting up from ‖f‖²
    # instead would cancel the digits of a small bias.
    top_miss = gamma - np.vecmat(weights, rows)
    steps = weights * (2 * (np.matvec(rows, top_miss) + np.vecmat(weights, overlaps)) - weights * _diagonal(overlaps))
    top_bias = problem.tails[rank] + np.vecdot(top_miss, top_miss)[:, None]
    bias = top_bias + _sums_above(steps)
    bias_rounding = 16 * EPS * (top_bias + _sums_above(np.abs(steps) + weights**2 * _diagonal(overlaps)))
    in_span = problem.tails[ranks] == 0
    if in_span.any():
        # Where the target has no tail, v = B·λΛ⁻¹γ, which keeps its digits however small it is.
        bias = np.where(in_span, _quadratic_sums(overlaps, rows @ (penalty * gamma)), bias)
        bias_rounding = np.where(in_span, 0, bias_rounding)
    set_biases, set_variances = [], []
    for row_set in row_sets:
        mapped = rows @ row_set.features.mT
        set_biases.append(row_set.squared_errors(np.cumsum(weights[..., None] * mapped, axis=1)))
        set_variances.append(variance_per_noise(lower_grams(mapped)))
    cells = Cells(
        bias=bias,
        variance_per_noise=variance_per_noise(overlaps),
        train_bias=moments.label_square[:, None] - np.cumsum(weights**2, axis=-1) - _quadratic_sums(shrinkage, weights),
        train_variance_per_noise=(size - ranks + _square_sums(shrinkage, shrinkage)) / size,
        row_set_bias=stack_sets(set_biases, bias.shape),
        row_set_variance_per_noise=stack_sets(set_variances, bias.shape),
    )

    # The rest estimates, to first order, how far an error of size `round_off` in G moves each result.
    round_off = SAFETY * moments.round_off * np.maximum.accumulate(_diagonal(moments.gram), axis=-1)
    round_off = round_off * np.sqrt(np.maximum(1, ranks / size))
    # These are the trace and the Frobenius norm of B.
    trace, inverse_norm = _diagonal(overlaps).cumsum(axis=-1), np.sqrt(_square_sums(overlaps, overlaps))
    miss_norm = np.sqrt(np.abs(bias))
    fit_norm = miss_norm + np.sqrt(problem.norm_squared)
    miss_error = round_off * (1 + inverse_norm) * np.where(in_span, miss_norm, fit_norm)
    miss_error += neglected_error(problem.neglected_at(ranks), size, cells.variance_per_noise)
    # At a large ridge the variance is the difference of Tr B and a sum that is close to it, however small G is.
    cancelled = 8 * np.maximum(round_off, SAFETY * EPS) * trace
    is_linear = valid & (round_off * inverse_norm < LINEAR_ROUND_OFF)
    return keep_accurate(
        cells,
        problem.norm_squared,
        bias=miss_error * (2 * miss_norm + miss_error) + bias_rounding,
        variance_per_noise=np.where(is_linear, (round_off * inverse_norm**2 + cancelled) / size, np.inf),
        train_bias=round_off * fit_norm**2,
        train_variance_per_noise=round_off * (2 * trace + _diagonal(shrinkage).cumsum(axis=-1)) / size,
    )


def _lower_products(rows: Array, scales: Array) -> Array:
    """Return K·diag(scales²)·Kᵀ for each lower-triangular K, at a third of the cost of a full product."""
    # LAPACK has this product only for an upper-triangular K, which reversing both axes gives.
    flipped = rows[:, ::-1, ::-1] * scales[::-1]
    flipped = np.ascontiguousarray(flipped)
    for matrix in flipped:
        lapack.dlauum(matrix.T, lower=1, overwrite_c=1)
    return np.ascontiguousarray(flipped[:, ::-1, ::-1])


def _diagonal(matrices: Array) -> Array:
    return matrices.diagonal(0, 1, 2)


def _square_sums(first: Array, second: Array) -> Array:
    """Return Σ_{i,j≤M} first_ij·second_ij for every M."""
    return np.cumsum(2 * np.vecdot(first, second) - _diagonal(first) * _diagonal(second), axis=-1)


def _quadratic_sums(matrices: Array, vectors: Array) -> Array:
    """Return Σ_{i,j≤M} vectors_i·matrices_ij·vectors_j for every M."""
    return np.cumsum(vectors * (2 * np.matvec(matrices, vectors) - vectors * _diagonal(matrices)), axis=-1)


def _sums_above(terms: Array) -> Array:
    """Return Σ_{i>M} terms_i for every M."""
    sums = np.zeros_like(terms)
    sums[:, :-1] = np.cumsum(terms[:, :0:-1], axis=-1)[:, ::-1]
    return sums
