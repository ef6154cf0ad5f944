"""The costs of a kernel on a table that has classes."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from sweep.arrays import BLOCK_VALUES, Array
from sweep.execution.estimates.kernel import sum_over_sizes
from sweep.execution.estimates.table import TableCosts
from sweep.problems.row_classes import output_count
from sweep.problems.table.spec import TableSpec
from sweep.risk.classes.counting import LEAST_ROWS, SCORE_VALUES, Role
from sweep.risk.classes.solver import BATCH_VALUES
from sweep.risk.costs import ELEMENT, PRODUCT, fluctuation_seconds

NEWTON_SECONDS = 1e-4
"""The time that Python adds to each Newton step."""
STEPS_FOR_EACH_RIDGE, EXTRA_RIDGES = 30, 3
"""The Newton steps that a support vector machine takes at each ridge, and the ridges that it passes on its way."""
STEADY_ROWS = 4000
"""Beyond this many rows, the number of those steps grows."""
LEFT_OUT_SHARE, STEPS_FOR_EACH_LEFT_OUT = 0.25, 16
"""The share of rows whose leave-one-out prediction needs another fit, and the Newton steps of that fit."""
MISTAKE_BOUND_STEPS, PASSES = 100, 60
"""The Newton steps that the bounds on a perceptron's mistakes take, and its passes over the rows."""


@dataclass(frozen=True)
class ClassCosts(TableCosts):
    """The costs of a table whose trials fit a classifier, and score it on every row."""

    loss: str
    class_count: int
    leaves_one_out: bool

    @classmethod
    def of_classifier(cls, spec: TableSpec, leaves_one_out: bool) -> Self:
        assert spec.classifier is not None
        table = TableCosts.of(spec)
        shared = {field.name: getattr(table, field.name) for field in fields(table)}
        loss, classes = spec.classifier
        return cls(**shared, loss=loss, class_count=len(classes), leaves_one_out=leaves_one_out)

    @property
    def _outputs(self) -> int:
        return output_count(self.class_count)

    @property
    def _counts(self) -> int:
        """The number of counts for each fit."""
        return len(Role) * self.class_count**2 * max(len(self.groups), 1)

    def trial_seconds(self, ranks: Array, sizes: Array, ridges: Array, fluctuation: bool) -> float:
        sizes = sizes[sizes <= self.population]
        if not len(sizes):
            return 0.0
        tops = self._problems(ranks)[1]
        solved = self.modes(ranks) if self._is_nested else tops
        fits = 1 if self.loss == "perceptron" else len(ridges)
        for_each_row = self._outputs * (1.5 * PRODUCT * solved + ELEMENT) + 2 * ELEMENT
        scoring = np.sum(fits * (self.rows * for_each_row + 4 * ELEMENT * self._counts) + 10 * ELEMENT * self.rows)

        def fitting(size: int) -> float:
            seconds = float(np.sum(self._fit_seconds(solved.astype(float), size, ridges)))
            if fluctuation and self.loss == "squared" and self._outputs == 1:
                seconds += fluctuation_seconds(solved, size)
            return seconds

        passes = np.ceil(len(sizes) * len(ridges) * (self._outputs * solved.sum() + self._counts) / BATCH_VALUES)
        training_rows = 2 * sizes[-1] if self.loss == "squared" else sizes.sum()
        reading = np.sum(self._row_seconds(ranks)) * len(solved) / len(tops) * (passes * self.rows + training_rows)
        sums = 2 * PRODUCT * sizes[-1] * np.sum(tops**2.0) + (1e-3 + 1e-7 * self.rows) * len(solved)
        return float(reading + sums + len(sizes) * scoring + sum_over_sizes(fitting, sizes))

    def _fit_seconds(self, ranks: Array, size: int, ridges: Array) -> Array:
        """Return the time to fit one sample at each rank, and every ridge."""
        side = np.minimum(ranks, size)
        if self.loss == "squared":
            by_ridge = len(ridges) * (1e-5 + self._outputs * side * (10 * ELEMENT + 4 * PRODUCT * ranks))
            # The fits at all the ridges are reduced to a few vectors before they are scored.
            values = len(ridges) * self._outputs * ranks
            by_ridge += values * (20 * ELEMENT + 20 * PRODUCT * np.minimum(len(ridges), self._outputs * ranks))
            # Ridges that may be lost in round-off each take an SVD.
            by_svd = np.count_nonzero(ridges < 1e-11) * (40 * PRODUCT * side**2 * ranks + 5 * PRODUCT * size * ranks**2)
            return 5e-4 + side**2 * (10 * PRODUCT * ranks + 10 * ELEMENT) + by_ridge + by_svd
        step = NEWTON_SECONDS + size * (10 * ELEMENT + 0.4 * ELEMENT * ranks)
        if self.loss == "perceptron":
            bounds = MISTAKE_BOUND_STEPS * (step + PRODUCT * size * ranks * side)
            return self._outputs * (3e-3 + bounds + PASSES * size * ELEMENT * (10 + ranks))
        decades = -np.log10(ridges[ridges > 0].min(initial=1))
        steps = STEPS_FOR_EACH_RIDGE * max(len(ridges) + EXTRA_RIDGES, decades + 2) * max(size / STEADY_ROWS, 1) ** 0.4
        if self.leaves_one_out:
            steps += len(ridges) * LEFT_OUT_SHARE * size * STEPS_FOR_EACH_LEFT_OUT
        return self._outputs * steps * (step + PRODUCT * side**2 * ranks)

    def problem_seconds(self, ranks: Array, sizes: Array) -> float:
        # Several outputs take another pass over the rows at each rank.
        reading = float(np.max(self._row_seconds(ranks))) + 2 * PRODUCT * self._outputs * ranks[-1]
        return super().problem_seconds(ranks, sizes) + (self._outputs > 1) * len(ranks) * self.population * reading

    def build_seconds(self, ranks: Array) -> float:
        width = float(self._problems(ranks)[0][-1])
        for_each_row = float(self._feature_seconds(width)) + self._outputs * (2 * PRODUCT * width + ELEMENT)
        return super().build_seconds(ranks) + (self._outputs > 1) * self.population * for_each_row

    def packed_values(self, ranks: Array) -> float:
        return super().packed_values(ranks) + self.rows + self._outputs * float(self._problems(ranks)[1].sum())

    def work_values(self, ranks: Array, sizes: Array, trials: int) -> float:
        top, size = float(self.modes(ranks)[-1]), min(int(sizes[-1]), self.population)
        # These learners hold a sample's features several times over, and a copy for each output to leave rows out.
        copies = 0 if self.loss == "squared" else 6 + self.leaves_one_out * self._outputs
        scores = 4 * max(SCORE_VALUES, LEAST_ROWS * top) + 8 * self.rows + 3 * BLOCK_VALUES
        return super().work_values(ranks, sizes, trials) + copies * size * (top + 1) + scores

    def ridge_values(self, ranks: Array, sizes: Array, ridge_count: int) -> float:
        by_size = ridge_count * (self._outputs * float(self.modes(ranks).sum()) + self._counts)
        multipliers = (self.loss == "hinge") * (ridge_count + 20) * min(int(sizes[-1]), self.population)
        scores = 3 * ridge_count * LEAST_ROWS
        return 4 * min(len(sizes) * by_size, max(by_size, BATCH_VALUES)) + self._outputs * (multipliers + scores)
