"""The stable route, which is the slowest and solves the cells that the others decline.

It takes the QR factorisation of the design matrix Ψᵀ/√N, and then an SVD that keeps small singular values accurate. It
never forms G, which would square the condition number.
"""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import BLOCK_VALUES, EPS, Array
from sweep.linalg.factorisations import decompose, triangle
from sweep.problems.problem import Problem
from sweep.risk.accuracy import MAX_VARIANCE, keep_accurate, neglected_error
from sweep.risk.cells import Cells, stack_sets
from sweep.risk.gram import Draw, row_width
from sweep.risk.routes.labels import Labels
from sweep.risk.row_sets import RowSet

STRONG_MODES = 1e-6
"""A mode is strong if its eigenvalue is at least this share of the first. Dividing by its root then does no harm."""
EXTENDED_VARIANCE = 1e5
"""The variance per unit noise above which labels take extended precision, since it multiplies their round-off."""


def solve_stable(
    problem: Problem, draw: Draw, rank: int, size: int, ridges: Array, row_sets: Sequence[RowSet] = ()
) -> Cells:
    """Solve one trial's cells at M = `rank` and N = `size`. They run over the ridges, and unresolved ones are NaN."""
    # The target is split in two. The fit of its strong modes follows from the spectrum alone, and only the rest
    # goes through the labels, whose round-off an ill-conditioned design matrix magnifies.
    is_strong = problem.eigenvalues[:rank] >= STRONG_MODES * problem.eigenvalues[0]
    strong = np.where(is_strong, problem.coefficients[:rank], 0.0)
    cells, variances = _fit(Labels(problem, strong, precise=False), draw, size, ridges, row_sets)
    resolvable = ~np.isnan(variances)
    if not cells.is_solved[resolvable].all() or (variances > EXTENDED_VARIANCE).any():
        precise, _ = _fit(Labels(problem, strong, precise=True), draw, size, ridges, row_sets)
        cells = precise.where(precise.is_solved, cells)
    if not cells.is_solved[resolvable].all() and not is_strong.all():
        # A target on weak modes that is fitted almost exactly is better kept out of the labels too.
        whole, _ = _fit(Labels(problem, problem.coefficients[:rank], precise=True), draw, size, ridges, row_sets)
        cells = cells.where(cells.is_solved, whole)
    return cells


def _fit(labels: Labels, draw: Draw, size: int, ridges: Array, row_sets: Sequence[RowSet]) -> tuple[Cells, Array]:
    """Return the cells that `labels` are accurate enough for, and each ridge's variance per unit noise.

    That variance does not depend on the labels. It is NaN where no labels, however accurate, would resolve the cell.
    """
    problem, strong, rank = labels.problem, labels.strong, len(labels.strong)
    eigenvalues, gamma = problem.eigenvalues[:rank], problem.coefficients[:rank]
    roots = np.sqrt(eigenvalues)
    stream = draw()
    step = max(2 * rank, BLOCK_VALUES // row_width(problem, rank))
    factor = triangle(labels.rows(stream(min(step, size - start))) / np.sqrt(size) for start in range(0, size, step))
    mode_factor, rotated_labels = factor[:rank, :-1], factor[:rank, -1]
    svd = decompose(mode_factor, roots, ridges.min())
    # A fit's coefficients are a weighted sum of these directions. Along each, the ridge removes the share `shrinkage`
    # of the target, and `gains` turns a label into a weight. Both run over (ridge, direction).
    directions = svd.right * roots
    squares = svd.singular**2
    shrinkage = ridges[:, None] / (squares + ridges[:, None])
    gains = svd.singular / (squares + ridges[:, None])

    strong_weights, label_parts = svd.right @ (strong / roots), svd.left.T @ rotated_labels
    miss = gamma - strong + (shrinkage * strong_weights - gains * label_parts) @ directions
    # This bounds how far an error in the strong weights moves the fit.
    weight_gains = np.linalg.norm(shrinkage * np.linalg.norm(directions, axis=1), axis=1)
    if len(squares) < rank:
        # The part of the strong modes that lies along no direction is not fitted at all.
        miss += strong - strong_weights @ directions
        weight_gains += roots[0]
    unexplained = np.sum((rotated_labels - svd.left @ label_parts) ** 2) + np.sum(factor[rank:, -1] ** 2)
    set_biases, set_variances = [], []
    for row_set in row_sets:
        mapped = directions @ row_set.features[0].T
        set_biases.append(row_set.squared_errors((gamma - miss) @ row_set.features.mT)[0])
        set_variances.append(gains**2 @ np.vecdot(mapped, mapped) / size)
    variances = np.sum((gains * np.linalg.norm(directions, axis=1)) ** 2, axis=1) / size
    resolved = variances <= MAX_VARIANCE
    if len(squares) < len(mode_factor) and not _repeats_explain(problem, draw, rank, size, len(squares)):
        # A direction that is lost in round-off may be truly absent, as is usual with discrete inputs. Otherwise it may
        # be present, and then only a large enough ridge keeps it from adding an enormous variance.
        lost_size = 0 if problem.basis.inputs.discrete else svd.round_off * eigenvalues[0]
        resolved &= lost_size < ridges * np.sqrt(size * MAX_VARIANCE)
    cells = Cells(
        bias=problem.tails[rank] + np.vecdot(miss, miss),
        variance_per_noise=np.where(resolved, variances, np.nan),
        train_bias=shrinkage**2 @ (svd.singular * strong_weights + label_parts) ** 2 + unexplained,
        train_variance_per_noise=(size - len(squares) + np.sum(shrinkage**2, axis=1)) / size,
        row_set_bias=stack_sets(set_biases, ridges.shape),
        row_set_variance_per_noise=stack_sets(set_variances, ridges.shape),
    )

    # The fit magnifies the labels' round-off, both from computing them and from their passage through the QR.
    round_off = labels.round_off() + 4 * EPS * np.linalg.norm(factor[:, -1])
    miss_error = round_off * np.sqrt(variances) + neglected_error(labels.omitted, size, variances)
    miss_error += 2 * EPS * np.linalg.norm(strong / roots) * weight_gains
    bias_error = miss_error * (2 * np.linalg.norm(miss, axis=1) + miss_error)
    return keep_accurate(cells, problem.norm_squared, bias=bias_error), cells.variance_per_noise


def _repeats_explain(problem: Problem, draw: Draw, rank: int, size: int, found: int) -> bool:
    """Return whether the design matrix has just `found` distinct rows, so that its rank is known exactly."""
    if size > 16 * rank:
        return False
    return np.unique(problem.basis.features(draw()(size), rank), axis=1).shape[1] == found
