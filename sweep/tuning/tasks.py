"""The tasks that any search carries out on its split table: scoring a fold, testing a model and the final fit."""

import numpy as np

from sweep.arrays import Array
from sweep.learners.importance import column_shares
from sweep.learners.model import Model
from sweep.learners.preparation import LabelledRows, Preparation, examples_of
from sweep.learners.recipe import Recipe
from sweep.learners.ridge import Ridge
from sweep.tuning.folds import SplitTable

RIDGES = np.array([float(f"{digit}e{power}") for power in range(-11, 2) for digit in (1, 3)])
"""The ridges that a search can choose."""


def scored_ranks(top: int) -> Array:
    """Return the ranks at which a candidate is scored: the powers of two from 8 that are below `top`, and `top`."""
    return np.array([*(2**power for power in range(3, (top - 1).bit_length())), top])


def fold_errors(split: SplitTable, recipe: Recipe, fold: int) -> Array:
    """Return the mean squared error on `fold` over (rank, ridge). It is NaN where the ridge is lost in round-off.

    A rank above the number of features uses them all. The recipe may not use random features, whose weight changes with
    the rank.
    """
    prepared = Preparation.of(recipe, split.training(fold))
    featurizer, ranks = prepared.featurizer(), scored_ranks(recipe.rank)
    examples = examples_of(prepared.rows, featurizer, prepared.encoding)
    learner = Ridge.fit(examples, np.minimum(ranks, featurizer.count), RIDGES)
    held_out = examples_of(split.held_out(fold), featurizer, prepared.encoding)
    totals = np.zeros((len(ranks), len(RIDGES)))
    for features, labels in held_out.weighted_blocks():
        residuals = learner.predict(features) - labels.T
        totals += np.vecdot(residuals, residuals).sum(axis=-1)
    return totals / held_out.row_count


def held_out_residuals(split: SplitTable, recipe: Recipe, fold: int) -> Array:
    """Return the residuals of the rows in `fold`, or of the test rows, over (row, output)."""
    return _fit(recipe, split.training(fold)).residuals(split.held_out(fold))[0]


def fit_and_test(split: SplitTable, recipe: Recipe, widths: list[int]) -> tuple[Model, Array, Array]:
    """Fit to the rows of the search. Return the model, the test rows' residuals, and how much each column matters."""
    rows, test = split.training(), split.held_out()
    model = _fit(recipe, rows)
    residuals = model.encoding.encode(test.labels) - model.scores(test.inputs)
    return model, residuals, column_shares(model, rows.inputs, widths, recipe.random_state)


def fit_every_row(split: SplitTable, recipe: Recipe) -> Model:
    """Fit the final model, which trains on the held-out rows too."""
    return _fit(recipe, split.rows(split.own_rows, split.own_rows))


def _fit(recipe: Recipe, rows: LabelledRows) -> Model:
    return Model.fit(recipe, rows.inputs, rows.labels, rows.class_count, weights=rows.weights)
