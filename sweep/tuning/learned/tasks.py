"""The tasks that learn a candidate's lengthscales and score it at a few nearby ridges."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.features.featurizer import Featurizer
from sweep.learners.labels import LabelEncoding
from sweep.learners.lengthscales import Learned
from sweep.learners.model import Model, learner_of
from sweep.learners.preparation import LabelledRows, Preparation, examples_of
from sweep.learners.recipe import Recipe
from sweep.learners.ridge import Ridge
from sweep.linalg.ridge import normal_equations
from sweep.tuning.folds import SplitTable


def learn(split: SplitTable, recipe: Recipe, fold: int) -> Learned | None:
    """Learn the recipe's lengthscales from the rows that train for `fold`."""
    return Preparation.of(recipe, split.training(fold)).learned


def refitted_residuals(split: SplitTable, recipe: Recipe, fold: int, ridges: Array) -> Array:
    """Fit the recipe to the rows that train for `fold`, and return the fold's residuals over (ridge, row, output)."""
    prepared = Preparation.of(recipe, split.training(fold))
    if recipe.loss != "squared":
        featurizer = prepared.featurizer()
        examples = examples_of(prepared.rows, featurizer, prepared.encoding)
        learner = learner_of(recipe.loss).fit(examples, np.array([featurizer.count]), ridges)
        return Model(featurizer, prepared.encoding, learner).residuals(split.held_out(fold))
    if prepared.has_full_rank:
        return Model.fit_full_rank(prepared, ridges).residuals(split.held_out(fold))
    features = SharedFeatures(prepared.featurizer(), prepared.encoding)
    return shared_residuals(split, features, [_moments(features, prepared.rows)], fold, ridges)


@dataclass(frozen=True, eq=False)
class SharedFeatures:
    """Features that were learned once from all the rows of the search, so that one pass over them serves every fold."""

    featurizer: Featurizer
    encoding: LabelEncoding


@dataclass(frozen=True, eq=False)
class Moments:
    """The normal equations of some rows, and their total weight."""

    gram: Array
    cross: Array
    weight: float


def shared_features(split: SplitTable, recipe: Recipe) -> SharedFeatures:
    """Learn the scaling and draw the landmarks from all the rows of the search."""
    prepared = Preparation.of(recipe, split.training())
    return SharedFeatures(prepared.featurizer(), prepared.encoding)


def fold_moments(split: SplitTable, features: SharedFeatures, fold: int) -> Moments:
    """Return the normal equations of the rows in `fold`."""
    return _moments(features, split.rows(np.flatnonzero(split.folds == fold), split.training_rows()))


def shared_residuals(
    split: SplitTable, features: SharedFeatures, parts: list[Moments], fold: int, ridges: Array
) -> Array:
    """Fit to the rows whose moments are `parts`, and return the residuals of `fold` over (ridge, row, output)."""
    total = sum(part.weight for part in parts)
    gram, cross = np.zeros(parts[0].gram.shape), np.zeros(parts[0].cross.shape)
    for part in parts:
        gram += part.weight / total * part.gram
        cross += part.weight / total * part.cross
    model = Model(features.featurizer, features.encoding, Ridge.from_gram(gram, cross, ridges))
    return model.residuals(split.held_out(fold))


def _moments(features: SharedFeatures, rows: LabelledRows) -> Moments:
    examples = examples_of(rows, features.featurizer, features.encoding)
    gram, cross = normal_equations(examples.weighted_blocks(), examples.feature_count, len(rows))
    return Moments(gram, cross, len(rows) if rows.weights is None else float(rows.weights.sum()))
