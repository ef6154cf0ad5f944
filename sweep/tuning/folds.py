"""A table split into folds and test rows, and the tasks that workers carry out on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.learners.model import Embedding, Model, Recipe
from sweep.tuning.copies import copy_groups

TEST = -1
"""The fold of the rows that the search never sees."""
RIDGES = np.array([float(f"{digit}e{power}") for power in range(-11, 2) for digit in (1, 3)])


def rank_ladder(top: int) -> Array:
    """The ranks at which a candidate is scored: powers of two from 8, and `top`."""
    return np.array([*(2**power for power in range(3, (top - 1).bit_length())), top])


@dataclass(frozen=True, eq=False)
class Split:
    inputs: Array
    labels: Array
    folds: Array
    """Each row's fold, or TEST."""
    groups: Array
    """Each row's group of exact copies, numbered from 0. A group lies in one fold."""

    @classmethod
    def draw(cls, inputs: Array, labels: Array, folds: int, holdout: float, seed: int) -> Self:
        size = len(labels)
        needed = int(np.ceil(max(2 / holdout, (2 * folds + 1) / (1 - holdout))))
        if size < needed:
            raise InputError(
                f"The table has {size} rows, which is too few: {folds} folds and a holdout of {holdout:g} need "
                f"{needed}. Give more rows, fewer folds or another holdout."
            )
        if (inputs.min(axis=0) == inputs.max(axis=0)).all():
            raise InputError("Every input column is constant, so there is nothing to learn from. Add one that varies.")
        groups = copy_groups(inputs, labels, needed)
        count = int(groups.max()) + 1
        places = np.random.default_rng([seed, count]).permutation(count) - round(holdout * count)
        return cls(inputs, labels, np.where(places < 0, TEST, places % folds)[groups], groups)

    def training(self, fold: int) -> tuple[Array, Array]:
        """The inputs and labels outside both `fold` and the test rows."""
        rows = (self.folds != fold) & (self.folds != TEST)
        return self.inputs[rows], self.labels[rows]

    def held_out(self, fold: int) -> tuple[Array, Array]:
        rows = self.folds == fold
        return self.inputs[rows], self.labels[rows]


def fold_errors(split: Split, recipe: Recipe, fold: int) -> Array:
    """The mean squared error on `fold` over (rank, ridge), up to the recipe's rank. NaN where it is unresolved."""
    ranks, training, held_out = rank_ladder(recipe.rank), split.training(fold), split.held_out(fold)
    embedding = Embedding.fit(recipe, *training)
    coefficients = embedding.solve(*training, ranks, RIDGES)
    squares = np.zeros(coefficients.shape[:2])
    for features, centred in embedding.labelled_blocks(*held_out):
        for total, path, rank in zip(squares, coefficients, ranks, strict=True):
            misses = path[:, :rank] @ features[:, :rank].T - centred
            total += np.vecdot(misses, misses)
    return squares / len(held_out[1])


def squared_test_errors(split: Split, recipe: Recipe) -> Array:
    """Those of each test row, after training on all the folds."""
    inputs, labels = split.held_out(TEST)
    return (Model.fit(recipe, *split.training(TEST)).predict(inputs) - labels) ** 2


def fit_every_row(split: Split, recipe: Recipe) -> Model:
    return Model.fit(recipe, split.inputs, split.labels)
