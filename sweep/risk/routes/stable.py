"""The stable route: QR of the design, then an SVD that keeps small singular values accurate. It never forms G."""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import BLOCK_VALUES, EPS, Array
from sweep.linalg.factorisations import decompose, triangle
from sweep.problems.problem import Problem
from sweep.risk.accuracy import BIAS, MAX_VARIANCE, VARIANCE, keep_accurate, neglected_error
from sweep.risk.gram import Draw, row_width
from sweep.risk.routes.labels import Labels
from sweep.risk.row_sets import RowSet

STRONG_MODES = 1e-6
"""Modes whose eigenvalue is at least this share of the first can be divided by its root without harm."""
EXTENDED_VARIANCE = 1e5
"""A cell multiplies the squared round-off of its labels by its variance. Past this, labels take extended precision."""


def solve_stable(
    problem: Problem, draw: Draw, rank: int, size: int, ridges: Array, row_sets: Sequence[RowSet] = ()
) -> Array:
    """One trial's cells at (M, N) = (`rank`, `size`), over (quantity, ridge). Unresolved cells are NaN."""
    # The target is split in two. The fit of its strong modes follows from the spectrum alone, and only the rest
    # goes through the labels, whose round-off an ill-conditioned design magnifies.
    is_strong = problem.eigenvalues[:rank] >= STRONG_MODES * problem.eigenvalues[0]
    strong = np.where(is_strong, problem.coefficients[:rank], 0.0)
    cells, variances = _fit(Labels(problem, strong, careful=False), draw, size, ridges, row_sets)
    resolvable = ~np.isnan(variances)
    if np.isnan(cells[BIAS, resolvable]).any() or (variances > EXTENDED_VARIANCE).any():
        careful, _ = _fit(Labels(problem, strong, careful=True), draw, size, ridges, row_sets)
        cells = np.where(np.isnan(careful), cells, careful)
    if np.isnan(cells[BIAS, resolvable]).any() and not is_strong.all():
        # A target on weak modes that is fitted almost exactly is better kept out of the labels too.
        whole, _ = _fit(Labels(problem, problem.coefficients[:rank], careful=True), draw, size, ridges, row_sets)
        cells = np.where(np.isnan(cells), whole, cells)
    return cells


def _fit(labels: Labels, draw: Draw, size: int, ridges: Array, row_sets: Sequence[RowSet]) -> tuple[Array, Array]:
    """The cells that `labels` are accurate enough for, and the variance of each cell that the design can resolve."""
    problem, strong, rank = labels.problem, labels.strong, len(labels.strong)
    eigenvalues, gamma = problem.eigenvalues[:rank], problem.coefficients[:rank]
    roots = np.sqrt(eigenvalues)
    stream = draw()
    step = max(2 * rank, BLOCK_VALUES // row_width(problem, rank))
    factor = triangle(labels.rows(stream(min(step, size - start))) / np.sqrt(size) for start in range(0, size, step))
    design, rest = factor[:rank, :-1], factor[:rank, -1]
    parts = decompose(design, roots, ridges.min())
    directions = parts.right * roots
    squares = parts.singular**2
    shrinkage = ridges[:, None] / (squares + ridges[:, None])
    gains = parts.singular / (squares + ridges[:, None])

    strong_loads, rest_loads = parts.right @ (strong / roots), parts.left.T @ rest
    miss = gamma - strong + (shrinkage * strong_loads - gains * rest_loads) @ directions
    # This bounds how far an error in the strong loads moves the fit.
    load_gains = np.linalg.norm(shrinkage * np.linalg.norm(directions, axis=1), axis=1)
    if len(squares) < rank:
        miss += strong - strong_loads @ directions
        load_gains += roots[0]
    outside = np.sum((rest - parts.left @ rest_loads) ** 2) + np.sum(factor[rank:, -1] ** 2)
    values = [
        problem.tails[rank] + np.vecdot(miss, miss),
        np.sum((gains * np.linalg.norm(directions, axis=1)) ** 2, axis=1) / size,
        shrinkage**2 @ (parts.singular * strong_loads + rest_loads) ** 2 + outside,
        (size - len(squares) + np.sum(shrinkage**2, axis=1)) / size,
    ]
    for row_set in row_sets:
        mapped = directions @ row_set.features[0].T
        bias = row_set.squared_errors((gamma - miss) @ row_set.features.mT)[0]
        values += [bias, gains**2 @ np.vecdot(mapped, mapped) / size]

    resolved = values[VARIANCE] <= MAX_VARIANCE
    if len(squares) < len(design) and not _repeats_explain(problem, draw, rank, size, len(squares)):
        # A direction lost in round-off may be truly absent, as is usual with discrete inputs, or present and ruinous.
        doubt = 0 if problem.basis.inputs.discrete else parts.noise * eigenvalues[0]
        resolved &= doubt < ridges * np.sqrt(size * MAX_VARIANCE)
    # The fit magnifies the labels' round-off, both from computing them and from their passage through the QR.
    round_off = labels.round_off() + 4 * EPS * np.linalg.norm(factor[:, -1])
    miss_error = round_off * np.sqrt(values[VARIANCE]) + neglected_error(labels.omitted, size, values[VARIANCE])
    miss_error += 2 * EPS * np.linalg.norm(strong / roots) * load_gains
    bias_error = miss_error * (2 * np.linalg.norm(miss, axis=1) + miss_error)
    cells = np.where(resolved, values, np.nan)
    return keep_accurate(cells, [bias_error], problem.norm_squared), cells[VARIANCE]


def _repeats_explain(problem: Problem, draw: Draw, rank: int, size: int, found: int) -> bool:
    """Whether the design has just `found` distinct rows, so that its rank is known exactly."""
    if size > 16 * rank:
        return False
    return np.unique(problem.basis.features(draw()(size), rank), axis=1).shape[1] == found
