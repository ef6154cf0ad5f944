"""Scores each training row by a model that did not train on it, where no search has done so."""

import numpy as np

from sweep.arrays import Array
from sweep.features.featurizer import column_count
from sweep.kernels.base import Kernel
from sweep.learners.classes.calibrating import ScoredRows
from sweep.learners.classes.stratifying import stratified_places
from sweep.learners.copies import FEWEST_DISTINCT_ROWS, copy_groups
from sweep.learners.lengthscales import can_fit_noise
from sweep.learners.model import Model
from sweep.learners.preparation import LabelledRows
from sweep.learners.recipe import Recipe
from sweep.learners.splitting import assign_folds

FOLDS = 5


def held_out_scores(recipe: Recipe, rows: LabelledRows, learned: Kernel) -> ScoredRows:
    """Cross-validate a recipe, whose kernel is `learned` when it is fitted to all the `rows`. Copies stay together."""
    # The folds then do not depend on the order in which the rows were given.
    rows = rows.sorted()
    # A few distinct rows that repeat often will recur in new data. A row that repeats a few times acts as a weight.
    groups = copy_groups(rows.inputs, rows.labels, int(np.clip(len(rows) // FOLDS + 1, FOLDS, FEWEST_DISTINCT_ROWS)))
    count = int(groups.max()) + 1
    shuffled = np.random.default_rng(recipe.random_state).permutation(count)
    folds = assign_folds(stratified_places(rows.labels, groups, shuffled, 0), 0, FOLDS)[groups]
    if recipe.function.learns and not can_fit_noise(count, column_count(rows.inputs)):
        recipe = recipe.model_copy(update={"function": learned})
    parts = []
    for fold in np.unique(folds):
        is_scored = folds == fold
        training = rows.take(_with_every_class(~is_scored, rows.labels))
        model = Model.fit(recipe, training.inputs, training.labels, rows.class_count, weights=training.weights)
        parts.append(model.class_scores(rows.inputs[is_scored]))
    scores = np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]
    return ScoredRows.of(scores, rows.labels, rows.weights, groups)


def _with_every_class(is_trained: Array, labels: Array) -> Array:
    """Add the rows of any class that would be absent, because it has only one distinct row."""
    return is_trained | ~np.isin(labels, labels[is_trained])
