"""Solving a block of cells: the cheapest route first, then surer ones for whatever it could not vouch for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array, blocks, spans
from sweep.problems.problem import Problem
from sweep.risk.accuracy import BIAS, PROBES
from sweep.risk.cholesky import solve_nested
from sweep.risk.costs import cholesky_seconds, nested_count, path_seconds
from sweep.risk.fluctuation import draw_statistics, shift_norms
from sweep.risk.gram import Draw, Moments, Sample, row_width
from sweep.risk.path import solve_dual, solve_primal
from sweep.risk.stable import solve_stable

BATCH_VALUES = 600_000
"""Trials are solved together, to share Python's overhead, while their matrices hold at most this many values."""
CACHED_VALUES = 2**16
"""The ridge path takes this many (row, trial, ridge) at once, so that its dozens of arrays stay in cache."""
STABLE_SLOWDOWN = 6


@dataclass(frozen=True)
class Solution:
    """NaN marks what is unresolved, or was not wanted."""

    cells: Array
    """Over (quantity, M, N, ridge, trial), with the quantities of `sweep.risk.accuracy`."""
    shifts: Array
    """‖w‖² and ‖P̄w‖², over (norm, M, N, ridge, trial). Empty without `fluctuation`."""
    statistics: Array
    """G's least and greatest eigenvalue, δ and ‖E‖, over (statistic, M, N, trial). Empty without `fluctuation`."""


def solve(
    problem: Problem,
    ranks: Array,
    sizes: Array,
    ridges: Array,
    draws: Sequence[Draw],
    wanted: Array | bool = True,
    fluctuation: bool = False,
) -> Solution:
    """The `wanted` cells of the grid (M, N, ridge, trial). Axes may be in any order, and `ranks` may repeat."""
    distinct, position = np.unique(ranks, return_inverse=True)
    needed = np.zeros((len(distinct), len(sizes), len(ridges), len(draws)), bool)
    for index, mask in zip(position, np.broadcast_to(wanted, (len(ranks), *needed.shape[1:])), strict=True):
        needed[index] |= mask
    cells = np.full((PROBES + 2 * len(problem.probes), *needed.shape), np.nan)
    shifts = np.full((2 * fluctuation, *needed.shape), np.nan)
    statistics = np.full((4 * fluctuation, len(distinct), len(sizes), len(draws)), np.nan)

    top = int(distinct[-1])
    values_per_trial = row_width(problem, top) * max(top, 64)
    for batch in spans(len(draws), max(1, BATCH_VALUES // values_per_trial)):
        used_ranks = distinct[needed[..., batch].any(axis=(1, 2, 3))]
        order = [n for n in np.argsort(sizes) if needed[:, n, :, batch].any()]
        if not order:
            continue
        sample = Sample(problem, int(used_ranks[-1]), draws[batch])
        widest = max((sizes[n] for n in order if sizes[n] < sample.rank), default=0)
        first_rows = sample.first_rows(widest) if widest else np.empty((len(sample.draws), sample.rank + 1, 0))
        for n, moments in zip(order, sample.moments(sizes[order].tolist()), strict=True):
            plane = _Plane(
                sample, moments, first_rows, distinct, ridges, needed[:, n, :, batch], cells[:, :, n, :, batch]
            )
            # Overflow and 0/0 in a fast route give NaN, which hands the cell to the next route.
            with np.errstate(all="ignore"):
                if fluctuation:
                    plane.measure(statistics[:, :, n, batch], shifts[:, :, n, :, batch])
                plane.solve()
    return Solution(cells[:, position], shifts[:, position], statistics[:, position])


@dataclass
class _Plane:
    """The cells of one N, over (M, ridge, trial). `cells` is a view that the routes fill in."""

    sample: Sample
    moments: Moments
    first_rows: Array
    ranks: Array
    ridges: Array
    wanted: Array
    cells: Array

    @property
    def unsolved(self) -> Array:
        return self.wanted & np.isnan(self.cells[BIAS])

    def solve(self) -> None:
        size = self.moments.N
        at = np.flatnonzero(self.wanted.any(axis=(1, 2)))
        count, _ = nested_count(self.ranks[at], size, self.wanted.any(axis=(0, 2)).sum())
        nested = np.isin(np.arange(len(self.ranks)), at[:count])[:, None, None]
        self.by_cholesky(self.wanted & nested)
        self.by_path(self.unsolved)
        # Cholesky factors are the second try only while they cost less than the stable route would.
        retry = self.unsolved & ~nested
        if retry.any():
            ranks = self.ranks[retry.any(axis=(1, 2))]
            cost = cholesky_seconds(ranks[-1], retry.any(axis=(0, 2)).sum())
            if cost < STABLE_SLOWDOWN * path_seconds(ranks, size, 1).sum() + size * ranks[-1] * 1e-8:
                self.by_cholesky(retry)
        unsolved = self.unsolved
        for m, trial in np.argwhere(unsolved.any(axis=1)):
            r = unsolved[m, :, trial]
            self.cells[:, m, :, trial][:, r] = solve_stable(
                self.sample.problem, self.sample.draws[trial], int(self.ranks[m]), size, self.ridges[r]
            )

    def by_cholesky(self, todo: Array) -> None:
        for r in np.flatnonzero(todo.any(axis=(0, 2))):
            m, trials = np.nonzero(todo[:, r])
            distinct, position = np.unique(trials, return_inverse=True)
            moments = self.moments.select(distinct, self.ranks[m[-1]])
            values = solve_nested(self.sample.problem, moments, self.ridges[r])
            self.cells[:, m, r, trials] = values[:, position, self.ranks[m] - 1]

    def by_path(self, todo: Array) -> None:
        problem, size = self.sample.problem, self.moments.N
        for m in np.flatnonzero(todo.any(axis=(1, 2))):
            rank, side = self.ranks[m], min(self.ranks[m], size)
            ridges, trials = np.flatnonzero(todo[m].any(axis=1)), np.flatnonzero(todo[m].any(axis=0))
            ridge_step = min(len(ridges), max(side // 4, CACHED_VALUES // side))
            trial_step = max(1, CACHED_VALUES // (side * max(ridge_step, side // 8)))
            for r_span, t_span in blocks((len(ridges), len(trials)), (ridge_step, trial_step)):
                r, t = ridges[r_span, None], trials[t_span]
                if rank <= size:
                    values = solve_primal(problem, self.moments.select(t, rank), self.ridges[r[:, 0]])
                else:
                    features, labels = self.first_rows[t, :rank, :size], self.first_rows[t, -1, :size]
                    values = solve_dual(problem, features, labels, self.ridges[r[:, 0]])
                self.cells[:, m, r, t] = np.where(todo[m, r, t], values.mT, self.cells[:, m, r, t])

    def measure(self, statistics: Array, shifts: Array) -> None:
        problem, size = self.sample.problem, self.moments.N
        for m in np.flatnonzero(self.wanted.any(axis=(1, 2))):
            rank, trials = self.ranks[m], np.flatnonzero(self.wanted[m].any(axis=0))
            moments = self.moments.select(trials, rank)
            features = self.first_rows[trials, :rank, :size] if rank > size else None
            statistics[:, m, trials] = draw_statistics(problem, moments, features)
            shifts[:, m][..., trials] = shift_norms(problem, moments, self.ridges).mT
