"""A table that is split into folds and test rows."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.learners.classes.stratifying import groups_of_each_class
from sweep.learners.copies import all_equal, copy_groups
from sweep.learners.preparation import LabelledRows
from sweep.learners.splitting import HOLDOUT, held_out_rows, training_rows
from sweep.tables import Table
from sweep.tables.gaps import Gaps
from sweep.tuning.assignment import FEWEST_TEST_GROUPS, UNSCORED, at_random, by_time, rows_needed
from sweep.tuning.options import Options

MAX_CLASS_SCORES = 30_000_000
"""The most rows times classes. A search holds several copies of that many scores at each of five ridges."""


@dataclass(frozen=True, eq=False)
class SplitTable:
    """A table's inputs and labels, with each row assigned to a fold or to the test rows."""

    inputs: Array
    labels: Array
    folds: Array
    """Each row's fold, HOLDOUT for a test row, which the search never sees, or UNSCORED."""
    groups: Array
    """A number for each row that it shares with its exact copies, or with the other rows of its subject."""
    gaps: Gaps = field(default_factory=Gaps)
    """The missing inputs. `inputs` has them filled from every row, so they are read only through `rows`."""
    weights: Array | None = None
    has_subjects: bool = False
    is_in_time_order: bool = False
    """Whether a fold is predicted from the earlier folds alone."""
    appended: int = 0
    """How many of the last rows come from a test table. No model trains on them."""
    class_count: int | None = None

    @classmethod
    def draw(cls, table: Table, options: Options, test: Table | None = None) -> Self:
        """Split the rows as the options say. With a `test` table, none of the table's own rows are held out."""
        holdout = options.holdout if test is None else 0.0
        needed, weights = rows_needed(options.folds, holdout), _weights(table)
        scored = np.arange(len(table.labels)) if weights is None else np.flatnonzero(weights)
        if len(scored) < needed:
            raise InputError(
                f"The table has {len(scored)} rows{'' if weights is None else ' with a weight'}, which is too few: "
                f"{options.folds} folds and a holdout of {holdout:g} need {needed}. Give more rows, fewer folds or "
                "another holdout."
            )
        if all_equal(table.inputs):
            raise InputError("Every input column is constant, so there is nothing to learn from. Add one that varies.")
        groups, folds = _groups(table, needed, scored), np.full(len(table.labels), UNSCORED)
        has_subjects, has_times = "split_by" in table.side, "time" in table.side
        if has_times:
            subjects = groups[scored] if has_subjects else None
            folds[scored] = by_time(table.side["time"][scored], subjects, options.folds, holdout)
        else:
            classes = table.labels[scored] if table.classes else None
            folds[scored] = at_random(groups[scored], options.folds, holdout, options.seed, classes)
        if table.classes:
            _check_classes(table, groups, folds, options.folds)
        inputs, labels, appended = table.inputs, table.labels, 0
        if test is not None:
            appended, test_weights = len(test.labels), _weights(test)
            inputs, labels = np.concatenate([inputs, test.inputs]), np.concatenate([labels, test.labels])
            groups = np.append(groups, groups.max() + 1 + _groups(test, needed, np.arange(appended)))
            folds = np.append(folds, np.full(appended, HOLDOUT))
            weights = None if weights is None or test_weights is None else np.append(weights, test_weights)
        class_count = len(table.classes) if table.classes else None
        return cls(inputs, labels, folds, groups, table.gaps, weights, has_subjects, has_times, appended, class_count)

    @property
    def fold_numbers(self) -> range:
        return range(self.folds.max() + 1)

    @property
    def own_rows(self) -> Array:
        """The positions of the table's own rows, on which the final model trains."""
        return np.arange(len(self.labels) - self.appended)

    def training_rows(self, fold: int = HOLDOUT) -> Array:
        """Return the positions of the rows that train to predict `fold`, or by default to predict the test rows."""
        rows = training_rows(self.folds, fold)
        return rows[self.folds[rows] < fold] if self.is_in_time_order and fold != HOLDOUT else rows

    def rows(self, at: Array, training: Array) -> LabelledRows:
        """Return the rows `at`, with their gaps filled from the rows at the positions `training`."""
        is_whole = len(at) == len(self.labels)
        inputs = self.gaps.filled(self.inputs, training, None if is_whole else at)
        weights = None if self.weights is None else self.weights[at]
        subjects = self.groups[at] if self.has_subjects else None
        return LabelledRows(inputs, self.labels[at], weights, subjects, self.class_count)

    def training(self, fold: int = HOLDOUT) -> LabelledRows:
        """Return the rows that train to predict `fold`."""
        rows = self.training_rows(fold)
        return self.rows(rows, rows)

    def held_out(self, fold: int = HOLDOUT) -> LabelledRows:
        """Return the rows in `fold`, with their gaps filled from the rows that train for it."""
        return self.rows(held_out_rows(self.folds, fold), self.training_rows(fold))

    def held_out_weights(self, fold: int = HOLDOUT) -> Array | None:
        return None if self.weights is None else self.weights[self.folds == fold]

    def spread(self, by_fold: list[Array]) -> Array:
        """Put each fold's values, over (row, output), at the places of its rows. The other rows get NaN."""
        values = np.full((len(self.folds), by_fold[0].shape[1]), np.nan)
        for fold, part in enumerate(by_fold):
            values[self.folds == fold] = part
        return values

    def check_test_rows(self) -> None:
        """Refuse test rows that cannot give a standard error."""
        is_tested = self.folds == HOLDOUT
        if len(np.unique(self.groups[is_tested])) < FEWEST_TEST_GROUPS:
            kind = "subject" if self.has_subjects else "distinct row"
            raise InputError(f"The test has only one {kind}, which is too few. Give more rows, or a larger holdout.")


def _check_classes(table: Table, groups: Array, folds: Array, fold_count: int) -> None:
    """Refuse too many classes, or one that is too rare to be in each fold or to be learned without the test rows."""
    names, unit = table.classes or (), "subject(s)" if "split_by" in table.side else "distinct row(s)"
    if len(groups) * len(names) > MAX_CLASS_SCORES:
        raise InputError(
            f"The table has {len(groups):,} rows and {len(names):,} classes, and their product may be at most "
            f"{MAX_CLASS_SCORES:,}. Give a sample of the rows, or merge some classes."
        )
    unit += " with a weight" * ("weights" in table.side)

    def refuse_fewer(least: int, is_counted: Array, fault: str, remedy: str = "") -> None:
        counts = groups_of_each_class(table.labels[is_counted], groups[is_counted], len(names))
        if len(rare := np.flatnonzero(counts < least)):
            others = f" {len(rare) - 1:,} other class(es) have too few as well." * (len(rare) > 1)
            raise InputError(
                f"The class {names[rare[0]]!r} of {table.schema.target.name!r} has only {counts[rare[0]]} {unit}"
                f"{fault}.{others} Add rows of it, merge it with another class, or remove its rows{remedy}."
            )

    refuse_fewer(2, groups >= 0, ", which is too few to both learn and test it")
    refuse_fewer(fold_count, groups >= 0, f", and {fold_count} folds need {fold_count}", ", or give fewer folds")
    refuse_fewer(2, (groups >= 0) & (folds != HOLDOUT), " outside the test, and needs 2", ", or give a smaller holdout")


def _weights(table: Table) -> Array | None:
    """Return the table's weights as shares of the greatest, or None if it has none."""
    weights = table.side.get("weights")
    if weights is None:
        return None
    column = f"{table.source}, column {table.schema.side['weights'].name!r}"
    if weights.min() < 0:
        raise InputError(f"{column} has the weight {weights.min():g}. Give weights that are 0 or more.")
    if not weights.any():
        raise InputError(f"{column} has no weight above 0. Name another column for weights.")
    return weights / weights.max()


def _groups(table: Table, fewest: int, scored: Array) -> Array:
    """Number the subjects or the sets of copies among the `scored` rows from 0. The other rows get −1."""
    groups, at = np.full(len(table.labels), -1), scored if len(scored) < len(table.labels) else slice(None)
    if "split_by" in table.side:
        groups[at] = np.unique(table.side["split_by"][at].astype(str), return_inverse=True)[1]
    else:
        groups[at] = copy_groups(table.inputs[at], table.labels[at], fewest)
    return groups
