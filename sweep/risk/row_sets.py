"""The sets of a table's rows on which the routes score each fit, and the mean errors that follow from them.

A table's rows are either held out, or in the population from which trials draw. A trial's unseen rows are the held-out
rows and the remaining rows, which are those of the population that it did not draw. If many of a group's rows remain,
their error is the whole group's less that of its training rows. If few remain, that difference would lose its
digits, so they are scored directly.

An exact copy of a training row counts as trained on. A held-out row can be such a copy, so in a table with copies the
remaining rows are taken from the population and the held-out rows together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.linalg.factorisations import absorb, trapezoid
from sweep.problems.problem import Problem
from sweep.problems.row_groups import RowGroups
from sweep.risk.cells import Cells
from sweep.risk.gram import Draw

FEW_ROWS = 64
"""A group's remaining rows are scored directly where there are at most this many."""
SMALL_SHARE = 0.25
"""A group's remaining rows are also scored directly where they are at most this share of it."""
LEAST_DIFFERENCE = 1e-7
"""The least share of two sums of squared errors that their difference may be. One outlying label can make it less."""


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
        """Return the set for the first `rank` modes, from a stack of the factors that `RowGroups` describes."""
        beyond = factors[:, rank:, -1]
        return cls(factors[:, :rank, :rank], factors[:, :rank, -1], np.vecdot(beyond, beyond)[:, None])

    def squared_errors(self, predictions: Array) -> Array:
        """Return the sum of squared errors of `predictions`, which run over (sample, fit, row)."""
        residuals = predictions - self.labels[:, None]
        return np.vecdot(residuals, residuals) + self.unexplained


@dataclass(frozen=True)
class _GroupSums:
    """One term of the squared errors, summed over each kind of a group's rows, over (group, M, ridge, sample)."""

    holdout: Array
    population: Array
    unseen: Array
    candidates: Array
    """The sum over the rows that the remaining rows are taken from."""


@dataclass(frozen=True)
class SampleRows:
    """The row sets of a batch of samples, each of which is one (N, trial)."""

    groups: RowGroups
    factors: list[Array]
    """For each group, over (sample, row, column): the factor of its remaining rows, or else of its training rows."""
    remaining: Array
    """The number of remaining rows, over (group, sample)."""
    is_direct: Array
    """Whether a factor is that of the remaining rows, over (group, sample)."""

    @property
    def _shared_factors(self) -> list[Array]:
        """The factors that are the same for every sample."""
        return self.groups.holdout_factors + self.groups.population_factors

    def __len__(self) -> int:
        return len(self._shared_factors) + len(self.factors)

    def row_sets(self, samples: Array, rank: int) -> Iterator[RowSet]:
        """Yield the sets for a route to score: each group's held-out rows, then its population, then `factors`."""
        for factor in self._shared_factors:
            yield RowSet.of(factor[None], rank)
        for factors in self.factors:
            yield RowSet.of(factors[samples], rank)

    def has_cancelled(self, cells: Cells) -> bool:
        """Return whether training rows hold so much of a group's error that the rest cannot be found by difference."""
        sums = self._sums(cells.row_set_bias, cells.bias)
        return bool((~self.is_direct[:, None, None] & (sums.unseen < LEAST_DIFFERENCE * sums.candidates)).any())

    def mean_errors(self, cells: Cells) -> dict[str, Array]:
        """Return the results that `empty_table_errors` lists, from cells that run over (M, ridge, sample)."""
        groups, means = self.groups, {}
        unseen_counts = self.remaining
        if groups.copies is None:
            unseen_counts = unseen_counts + groups.holdout_counts[:, None]
        named = slice(len(groups.names))
        for term, sums in (
            ("bias", self._sums(cells.row_set_bias, cells.bias)),
            ("variance_per_noise", self._sums(cells.row_set_variance_per_noise, cells.variance_per_noise)),
        ):
            means[f"holdout_{term}"] = _mean(sums.holdout.sum(axis=0), groups.holdout_counts.sum())
            means[f"unseen_{term}"] = _mean(sums.unseen.sum(axis=0), unseen_counts.sum(axis=0))
            means[f"group_{term}"] = _mean(sums.population[named], groups.population_counts[named, None, None, None])
            means[f"unseen_group_{term}"] = _mean(sums.unseen[named], unseen_counts[named, None, None])
        return means

    def _sums(self, by_set: Array, population_mean: Array) -> _GroupSums:
        """Arrange one term of the errors by group, from its sum on each row set and its mean on the population."""
        count = len(self.factors)
        holdout, population, by_sample = by_set[:count], by_set[count:-count], by_set[-count:]
        if not self.groups.names:
            # The only group is the whole population, whose mean error is the risk, so it has no row set.
            population = population_mean[None] * self.groups.population_counts[0]
        has_copies = self.groups.copies is not None
        candidates = population + holdout if has_copies else population
        remaining = np.where(self.is_direct[:, None, None], by_sample, np.maximum(candidates - by_sample, 0))
        return _GroupSums(holdout, population, remaining if has_copies else holdout + remaining, candidates)


def empty_table_errors(groups: RowGroups, shape: tuple[int, ...]) -> dict[str, Array]:
    """Return the errors that only a table has, all NaN, for cells of `shape`. A group's errors have it in front."""
    by_group = (len(groups.names), *shape)
    shapes = {"holdout": shape, "unseen": shape, "group": by_group, "unseen_group": by_group}
    terms = ("bias", "variance_per_noise")
    return {f"{rows}_{term}": np.full(shapes[rows], np.nan) for rows in shapes for term in terms}


def factor_values(problem: Problem, rank: int) -> int:
    """Return the most array elements in the factors of one sample."""
    if problem.row_groups is None:
        return 0
    return int(np.minimum(_candidate_counts(problem.row_groups), rank + 1).sum()) * (rank + 1)


class TrialRows:
    """The factors of some trials' training rows, which are extended as N rises so that each row is read only once."""

    def __init__(self, problem: Problem, groups: RowGroups, rank: int, draws: Sequence[Draw]) -> None:
        self.problem, self.groups, self.rank, self.draws = problem, groups, rank, draws
        self._empty = np.empty((0, rank + 1))
        self._trained = [[self._empty for _ in groups.population_counts] for _ in draws]
        self._size = 0

    def advance(self, sizes: Array, always_direct: bool = False) -> SampleRows:
        """Return the row sets of every (N, trial), for rising `sizes` that lie beyond those of the last call.

        With `always_direct`, every factor is that of the remaining rows, and the last call's sizes may be given again.
        """
        totals, trials = _candidate_counts(self.groups), len(self.draws)
        factors = [np.zeros((len(sizes), trials, min(total, self.rank + 1), self.rank + 1)) for total in totals]
        remaining, heights = np.empty((2, len(totals), len(sizes), trials), int)
        for trial, (draw, trained) in enumerate(zip(self.draws, self._trained, strict=True)):
            order, first_seen = self._in_order_seen(draw)
            membership = self.groups.membership[order]
            for group, total in enumerate(totals):
                rows, places = order[membership == group], first_seen[membership == group]
                start = np.searchsorted(places, self._size)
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

    def _in_order_seen(self, draw: Draw) -> tuple[Array, Array]:
        """Return the rows that may remain, in the order in which a trial sees them or a copy, and the place of that."""
        drawn, copies = draw()(int(self.groups.population_counts.sum())), self.groups.copies
        places = np.arange(len(drawn))
        if copies is None:
            return drawn, places
        first_places = np.full(copies.max() + 1, np.iinfo(int).max)
        np.minimum.at(first_places, copies[drawn], places)
        order = np.argsort(first_places[copies], kind="stable")
        return order, first_places[copies[order]]

    def _extended(self, factor: Array, rows: Array) -> Array:
        """Return the factor of `rows` together with the rows that `factor` stands for."""
        for block in row_blocks(len(rows), self.rank + 1):
            added = np.vstack([self.problem.basis.features(rows[block], self.rank), self.problem.target(rows[block])]).T
            is_square = len(factor) > self.rank
            factor = absorb(factor, added) if is_square else trapezoid(np.vstack([factor, added]))
        return factor


def _candidate_counts(groups: RowGroups) -> Array:
    """Return the number of each group's rows that the remaining rows are taken from."""
    return groups.population_counts if groups.copies is None else groups.population_counts + groups.holdout_counts


def _is_direct(remaining: Array, total: Array) -> Array:
    """Return whether so few of a group's `total` rows remain that they are scored directly."""
    return remaining <= np.maximum(FEW_ROWS, SMALL_SHARE * total)


def _mean(sums: Array, counts: Array) -> Array:
    """Divide sums over rows by the number of those rows, giving NaN where there are none."""
    return sums / np.where(counts, counts, np.nan)
