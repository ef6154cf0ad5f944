"""A table that is split into folds and test rows, and the tasks that workers carry out on it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.learners.copies import all_equal, copy_groups
from sweep.learners.metrics import squared_errors
from sweep.learners.model import Model, Recipe, validation_errors
from sweep.learners.splitting import HOLDOUT, assign_folds, held_out_rows, holdout_count, training_rows
from sweep.tables.gaps import Gaps

RIDGES = np.array([float(f"{digit}e{power}") for power in range(-11, 2) for digit in (1, 3)])
"""The ridges at which every candidate is scored."""


def scored_ranks(top: int) -> Array:
    """Return the ranks at which a candidate is scored: the powers of two from 8 that are below `top`, and `top`."""
    return np.array([*(2**power for power in range(3, (top - 1).bit_length())), top])


@dataclass(frozen=True, eq=False)
class SplitTable:
    """A table's inputs and labels, with each row assigned to a fold or to the test rows."""

    inputs: Array
    labels: Array
    folds: Array
    """Each row's fold, or HOLDOUT for a test row, which the search never sees."""
    groups: Array
    """Each row's group of exact copies, numbered from 0. A group lies in one fold."""
    gaps: Gaps = field(default_factory=Gaps)
    """The missing inputs. `inputs` has them filled from every row, so only the final model may use it directly."""

    @classmethod
    def draw(
        cls, inputs: Array, labels: Array, folds: int, holdout: float, seed: int, gaps: Gaps | None = None
    ) -> Self:
        """Split the rows at random, keeping a share `holdout` for the test."""
        size = len(labels)
        needed = int(np.ceil(max(2 / holdout, (2 * folds + 1) / (1 - holdout))))
        if size < needed:
            raise InputError(
                f"The table has {size} rows, which is too few: {folds} folds and a holdout of {holdout:g} need "
                f"{needed}. Give more rows, fewer folds or another holdout."
            )
        if all_equal(inputs):
            raise InputError("Every input column is constant, so there is nothing to learn from. Add one that varies.")
        groups = copy_groups(inputs, labels, needed)
        count = int(groups.max()) + 1
        places = np.random.default_rng([seed, count]).permutation(count)
        assigned = assign_folds(places, holdout_count(holdout, count), folds)[groups]
        return cls(inputs, labels, assigned, groups, gaps or Gaps())

    def training(self, fold: int) -> tuple[Array, Array]:
        """Return the inputs and labels outside both `fold` and the test rows."""
        rows = training_rows(self.folds, fold)
        return self.gaps.filled(self.inputs, rows, rows), self.labels[rows]

    def held_out(self, fold: int) -> tuple[Array, Array]:
        """Return the inputs and labels in `fold`, with their gaps filled from the rows that train for it."""
        rows = held_out_rows(self.folds, fold)
        return self.gaps.filled(self.inputs, training_rows(self.folds, fold), rows), self.labels[rows]


def fold_errors(split: SplitTable, recipe: Recipe, fold: int) -> Array:
    """Return the mean squared error on `fold` over (rank, ridge). It is NaN where the ridge is lost in round-off."""
    return validation_errors(recipe, split.training(fold), split.held_out(fold), scored_ranks(recipe.rank), RIDGES)


def squared_test_errors(split: SplitTable, recipe: Recipe) -> Array:
    """Return the squared error of each test row, after training on all the folds."""
    inputs, labels = split.held_out(HOLDOUT)
    return squared_errors(Model.fit(recipe, *split.training(HOLDOUT)).predict(inputs), labels)


def fit_every_row(split: SplitTable, recipe: Recipe) -> Model:
    """Fit the final model, which trains on the test rows too."""
    return Model.fit(recipe, split.inputs, split.labels)
