"""The sets of a table's rows on which the routes score each fit, and the mean errors that follow from them.

The rows that a trial did not train on are the held-out ones and the rest of the population. Where much of a group is
left, the error on that rest is the group's less that of its training rows. Where little is left, that difference would
cancel, so the remaining rows are scored themselves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.linalg.factorisations import absorb, trapezoid
from sweep.problems.problem import Problem
from sweep.problems.row_groups import RowGroups
from sweep.risk.accuracy import BIAS, ROW_SETS, VARIANCE
from sweep.risk.gram import Draw

FEW_ROWS = 64
"""A group's remaining rows are scored themselves where there are at most this many."""
SMALL_SHARE = 0.25
"""A group's remaining rows are also scored themselves where they are at most this share of it."""
LEAST_DIFFERENCE = 1e-7
"""A difference of squared errors has lost too many digits below this share of them, as one wild label can make it."""


@dataclass(frozen=True)
class RowSet:
    """A few rows that stand for a set of a table's rows: every fit has the same sum of squared errors on both.

    The first axis runs over samples. It has length 1 where they all share the set.
    """

    features: Array
    """The modes, over (sample, row, mode)."""
    labels: Array
    """The labels, over (sample, row)."""
    unexplained: Array
    """The squared error that no fit changes, as a column."""

    @classmethod
    def of(cls, factors: Array, rank: int) -> Self:
        """The set at `rank`, from a stack of the factors that `RowGroups` describes."""
        beyond = factors[:, rank:, -1]
        return cls(factors[:, :rank, :rank], factors[:, :rank, -1], np.vecdot(beyond, beyond)[:, None])

    def squared_errors(self, predictions: Array) -> Array:
        """The sum of squared errors of `predictions`, which run over (sample, fit, row)."""
        residuals = predictions - self.labels[:, None]
        return np.vecdot(residuals, residuals) + self.unexplained


@dataclass(frozen=True)
class SampleRows:
    """The row sets of a batch of samples, each of which is one (N, trial)."""

    groups: RowGroups
    factors: list[Array]
    """For each group, over (sample, row, column): the factor of its remaining rows, or else of its training rows."""
    remaining: Array
    """How many of the population's rows were not trained on, over (group, sample)."""
    is_direct: Array
    """Whether a factor is that of the remaining rows, over (group, sample)."""

    @property
    def _shared_factors(self) -> list[Array]:
        return self.groups.holdout_factors + self.groups.population_factors

    def __len__(self) -> int:
        return len(self._shared_factors) + len(self.factors)

    def row_sets(self, samples: Array, rank: int) -> Iterator[RowSet]:
        """The sets for a route to score, one at a time."""
        for factor in self._shared_factors:
            yield RowSet.of(factor[None], rank)
        for factors in self.factors:
            yield RowSet.of(factors[samples], rank)

    def has_cancelled(self, cells: Array) -> bool:
        """Whether the training rows hold so much of some group's error that the rest cannot be found by difference."""
        _, population, unseen = self._sums(cells)
        return bool((~self.is_direct[:, None, None] & (unseen[:, 0] < LEAST_DIFFERENCE * population[:, 0])).any())

    def _sums(self, cells: Array) -> tuple[Array, Array, Array]:
        """The summed errors on held-out, population and unseen rows, each over (group, term, M, ridge, sample)."""
        count = len(self.factors)
        sums = cells[ROW_SETS:].reshape(-1, 2, *cells.shape[1:])
        holdout, population, drawn = sums[:count], sums[count:-count], sums[-count:]
        if not self.groups.names:
            population = cells[None, [BIAS, VARIANCE]] * self.groups.population_counts[0]
        rest = np.where(self.is_direct[:, None, None, None], drawn, np.maximum(population - drawn, 0))
        return holdout, population, holdout + rest

    def mean_errors(self, cells: Array) -> Array:
        """The bias and the variance on each of `scored_rows`, from the routes' (quantity, M, ridge, sample)."""
        groups, (holdout, population, unseen) = self.groups, self._sums(cells)
        unseen_counts = groups.holdout_counts[:, None] + self.remaining
        means = [
            _mean(holdout.sum(axis=0), groups.holdout_counts.sum()),
            _mean(unseen.sum(axis=0), unseen_counts.sum(axis=0)),
        ]
        for at in range(len(groups.names)):
            means += [_mean(population[at], groups.population_counts[at]), _mean(unseen[at], unseen_counts[at])]
        return np.concatenate(means)


def scored_rows(problem: Problem) -> list[tuple[str, str | None]]:
    """Each kind of rows that a problem has errors on, with the name of their group if they have one."""
    if problem.row_groups is None:
        return []
    by_group = [(kind, name) for name in problem.row_groups.names for kind in ("group", "unseen_group")]
    return [("holdout", None), ("unseen", None), *by_group]


def factor_values(problem: Problem, rank: int) -> int:
    """The most array elements in the factors of one sample."""
    if problem.row_groups is None:
        return 0
    return int(np.minimum(problem.row_groups.population_counts, rank + 1).sum()) * (rank + 1)


class TrialRows:
    """Follows some trials through rising N, so that each training row is read once."""

    def __init__(self, problem: Problem, groups: RowGroups, rank: int, draws: Sequence[Draw]) -> None:
        self.problem, self.groups, self.rank, self.draws = problem, groups, rank, draws
        self._empty = np.empty((0, rank + 1))
        self._trained = [[self._empty for _ in groups.population_counts] for _ in draws]
        self._size = 0

    def advance(self, sizes: Array, always_direct: bool = False) -> SampleRows:
        """The row sets of every (N, trial), for rising `sizes` that lie beyond those of the last call.

        With `always_direct`, every factor is that of the remaining rows, and the last call's sizes may be given again.
        """
        totals, trials = self.groups.population_counts, len(self.draws)
        factors = [np.zeros((len(sizes), trials, min(total, self.rank + 1), self.rank + 1)) for total in totals]
        remaining, heights = np.empty((2, len(totals), len(sizes), trials), int)
        for trial, (draw, trained) in enumerate(zip(self.draws, self._trained, strict=True)):
            order = draw()(int(totals.sum()))
            membership = self.groups.membership[order]
            for group, total in enumerate(totals):
                places = np.flatnonzero(membership == group)
                rows, start = order[places], np.searchsorted(places, self._size)
                for n, stop in enumerate(np.searchsorted(places, sizes)):
                    if always_direct or _is_direct(total - stop, total):
                        factor = self._extended(self._empty, rows[stop:])
                    else:
                        factor = trained[group] = self._extended(trained[group], rows[start:stop])
                        start = stop
                    factors[group][n, trial, : len(factor)] = factor
                    remaining[group, n, trial], heights[group, n, trial] = total - stop, len(factor)
        self._size = int(sizes[-1])
        stacks = [np.concatenate(stack[:, :, : used.max()]) for stack, used in zip(factors, heights, strict=True)]
        remaining = remaining.reshape(len(totals), -1)
        return SampleRows(self.groups, stacks, remaining, always_direct | _is_direct(remaining, totals[:, None]))

    def _extended(self, factor: Array, rows: Array) -> Array:
        """The factor of `rows` together with the rows that `factor` stands for."""
        for block in row_blocks(len(rows), self.rank + 1):
            added = np.vstack([self.problem.basis.features(rows[block], self.rank), self.problem.target(rows[block])]).T
            is_square = len(factor) > self.rank
            factor = absorb(factor, added) if is_square else trapezoid(np.vstack([factor, added]))
        return factor


def _is_direct(remaining: Array, total: Array) -> Array:
    return remaining <= np.maximum(FEW_ROWS, SMALL_SHARE * total)


def _mean(sums: Array, counts: Array) -> Array:
    """`sums` for each row, or NaN where there is no row."""
    return sums / np.where(counts, counts, np.nan)
