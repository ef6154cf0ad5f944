"""Counts the predictions of one trial's fits on every row of a table, and turns the counts into error rates."""

from enum import IntEnum

import numpy as np

from sweep.arrays import Array, spans
from sweep.problems.problem import Problem
from sweep.problems.row_classes import RowClasses
from sweep.problems.row_groups import RowGroups
from sweep.risk.classes.deciding import Fits, Rows

SCORE_VALUES = 2**18
"""About the most scores that are held at once, which lets them stay in the processor's cache."""
LEAST_ROWS = 256


class Role(IntEnum):
    """What a row is to one sample. An exact copy of a training row does not count as unseen."""

    UNSEEN = 0
    COPY = 1
    TRAINED = 2
    HELD_OUT = 3
    HELD_OUT_COPY = 4


POPULATION = [Role.UNSEEN, Role.COPY, Role.TRAINED]
UNSEEN = [Role.UNSEEN, Role.HELD_OUT]
ROWS_OF_ERRORS = {
    "": POPULATION,
    "train_": [Role.TRAINED],
    "holdout_": [Role.HELD_OUT, Role.HELD_OUT_COPY],
    "unseen_": UNSEEN,
}
"""The rows that each error is a mean over, by the start of its variables' names."""


class Counter:
    """Counts predictions for the samples of one trial, which draws the population's rows in the order `drawn`."""

    def __init__(self, problem: Problem, classes: RowClasses, groups: RowGroups, drawn: Array) -> None:
        self.problem, self.classes, self.groups = problem, classes, groups
        self.shape = (len(Role), classes.count, classes.count, len(groups.population_counts))
        """The shape of one fit's counts: (role, true class, predicted class, group)."""
        self._places = np.full(len(classes.labels), len(drawn))
        self._places[drawn] = np.arange(len(drawn))
        self._is_held_out = self._places == len(drawn)
        self._first_seen = self._places
        if groups.copies is not None:
            first = np.full(groups.copies.max() + 1, len(drawn))
            np.minimum.at(first, groups.copies, self._places)
            self._first_seen = first[groups.copies]

    def count(self, coefficients: Array, sizes: Array) -> Array:
        """Return the counts over (N, fit, *shape), given coefficients on the modes over (N, fit, output, mode)."""
        _, fits, outputs, rank = coefficients.shape
        by_size = [Fits.of(of_size.swapaxes(0, 1)) for of_size in coefficients]
        counts = np.zeros((len(sizes), fits * np.prod(self.shape)), np.intp)
        fit_starts = np.prod(self.shape) * np.arange(fits)[:, None]
        rows = np.arange(len(self._places))
        for block in spans(len(rows), max(LEAST_ROWS, SCORE_VALUES // max(outputs * fits, rank))):
            modes = Rows.of(self.problem.basis.features(rows[block], rank).T)
            for size, of_size, tally in zip(sizes, by_size, counts, strict=True):
                cells = fit_starts + self._cells(block, size)
                cells += of_size.predicted_classes(modes) * np.uint16(self.shape[-1])
                np.add.at(tally, cells.ravel(), 1)
        return counts.reshape(len(sizes), fits, *self.shape)

    def _cells(self, rows: slice, size: int) -> Array:
        """Return the place in one fit's counts of each of these rows, if it is predicted to be of the first class."""
        roles = Role.HELD_OUT * self._is_held_out[rows] + (self._first_seen[rows] < size) + (self._places[rows] < size)
        return np.ravel_multi_index((roles, self.classes.labels[rows], 0, self.groups.membership[rows]), self.shape)


def errors_from(counts: Array) -> dict[str, Array]:
    """Return the error rates and confusion counts, by the names of their variables, from `Counter.count`."""
    rows, right = counts.sum(axis=(-3, -2)), np.einsum("...iig->...g", counts)

    def rate(roles: list[Role], axes: tuple[int, ...]) -> Array:
        total, correct = (values[..., roles, :].sum(axis=axes) for values in (rows, right))
        return (total - correct) / np.where(total, total, np.nan)

    results = {f"{prefix}bias": rate(roles, (-2, -1)) for prefix, roles in ROWS_OF_ERRORS.items()}
    for prefix, roles in (("", POPULATION), ("unseen_", UNSEEN)):
        by_group = counts[..., roles, :, :, :].sum(axis=-4)
        results[f"{prefix}group_bias"] = rate(roles, (-2,))
        results |= {f"{prefix}confusion": by_group.sum(axis=-1), f"{prefix}group_confusion": by_group}
    return results
