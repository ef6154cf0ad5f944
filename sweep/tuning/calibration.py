"""Chooses the residuals on which the intervals of a search's winner are calibrated."""

from dataclasses import replace
from functools import partial

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.deployment.calibration import HeldOutRows
from sweep.features.featurizer import column_count
from sweep.features.similarities import Similarities
from sweep.learners.lengthscales import FEW_ROWS, FEW_ROWS_PER_COLUMN
from sweep.learners.model import Model
from sweep.learners.recipe import Recipe
from sweep.learners.splitting import HOLDOUT
from sweep.linalg.concurrent import factorise, invert_from_factor
from sweep.tuning.folds import SplitTable
from sweep.tuning.learned.scoring import FULL_RANK_ROWS


def calibration_rows(split: SplitTable, residuals: Array, model: Model, recipe: Recipe) -> HeldOutRows:
    """Return the rows that calibrate the final `model`, given the held-out residual of each of the table's own rows."""
    features, groups = model.featurizer.feature_map, split.groups[: len(residuals)]
    is_plain = not (split.has_subjects or split.is_in_time_order or split.weights is not None)
    # On fewer rows, the lengthscales may have fitted the noise, which only the folds' own residuals would show.
    least_rows = max(FEW_ROWS, FEW_ROWS_PER_COLUMN * column_count(split.inputs))
    exact = None
    if is_plain and isinstance(features, Similarities) and least_rows <= groups.max() < len(groups) <= FULL_RANK_ROWS:
        exact = partial(leave_one_out_residuals, features, model.learner.coefficients[0, 0, 0], recipe.ridge, groups)
    folds = np.where(split.folds == HOLDOUT, len(split.fold_numbers), split.folds)
    rows = HeldOutRows.sample(split.inputs, split.labels, residuals, folds, split.groups, recipe.random_state)
    return replace(rows, leave_one_out=exact, is_in_time_order=split.is_in_time_order)


def leave_one_out_residuals(features: Similarities, coefficients: Array, ridge: float, groups: Array) -> Array | None:
    """Return each row's residual in kernel ridge regression without it and its exact copies, which share its group.

    With A = K + NλI, that is the row's coefficient over the sum of A⁻¹ in its row and its copies' columns. It is None
    if A is singular to round-off.
    """
    matrix = features.lower_matrix()
    matrix[np.diag_indices_from(matrix)] += len(matrix) * ridge
    if not factorise(matrix):
        return None
    invert_from_factor(matrix)
    sums = -matrix.diagonal()
    for block in row_blocks(*matrix.shape):
        lower = np.tril(matrix[block], block.start) * (groups[block, None] == groups)
        sums[block] += lower.sum(axis=1)
        sums += lower.sum(axis=0)
    return coefficients / sums
