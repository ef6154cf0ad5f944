"""Solving a batch of samples: the cheapest route first, then surer ones for whatever it could not vouch for."""

from collections.abc import Iterable, Iterator

import numpy as np

from sweep.arrays import Array, as_slice, blocks, spans
from sweep.risk.accuracy import BIAS, ROW_SETS
from sweep.risk.costs import cholesky_seconds, nested_count, path_seconds
from sweep.risk.fluctuation import error_norms, gram_extremes, shift_norms
from sweep.risk.gram import Moments, Sample
from sweep.risk.routes.cholesky import solve_nested
from sweep.risk.routes.path import solve_dual, solve_primal
from sweep.risk.routes.stable import solve_stable
from sweep.risk.row_sets import RowSet, TrialRows

CACHED_VALUES = 2**16
"""The ridge path takes this many (row, sample, ridge) at once, so that its dozens of arrays stay in cache."""
STABLE_SLOWDOWN = 6


class Batch:
    """Every trial of `sample` at a few N. Masks run over (M, ridge, sample), where a sample is one (N, trial)."""

    def __init__(
        self,
        sample: Sample,
        moments: Moments,
        first_rows: Array,
        trial_rows: TrialRows | None,
        ranks: Array,
        ridges: Array,
        wanted: Array,
    ) -> None:
        self.problem, self.draws, self.moments, self.first_rows = sample.problem, sample.draws, moments, first_rows
        self.ranks, self.ridges, self.wanted = ranks, ridges, wanted
        self.planes = [(int(moments.N[span.start, 0]), span) for span in spans(len(moments.N), len(self.draws))]
        """Each N, and the samples that have it."""
        self.trial_rows, self.sizes = trial_rows, np.array([size for size, _ in self.planes])
        self.table_rows = trial_rows.advance(self.sizes) if trial_rows else None

    def solve(self) -> Array:
        """The cells, over (quantity, M, ridge, sample)."""
        self._by_every_route()
        if self.trial_rows is None or self.table_rows is None:
            return self.cells
        if self.table_rows.has_cancelled(self.cells):
            self.table_rows = self.trial_rows.advance(self.sizes, always_direct=True)
            self._by_every_route()
        return np.concatenate([self.cells[:ROW_SETS], self.table_rows.mean_errors(self.cells)])

    def _by_every_route(self) -> None:
        self.cells = np.full((ROW_SETS + 2 * len(self.table_rows or ()), *self.wanted.shape), np.nan)
        nested = np.zeros_like(self.wanted)
        for size, plane in self.planes:
            wanted = self.wanted[..., plane]
            at = np.flatnonzero(wanted.any(axis=(1, 2)))
            nested[at[: nested_count(self.ranks[at], size, wanted.any(axis=(0, 2)).sum())[0]], :, plane] = True
            self._by_cholesky(wanted & nested[..., plane], plane)
        self._by_path(self._unsolved())
        untried = self._unsolved() & ~nested
        for size, plane in self.planes:
            # Cholesky factors are the second try only while they cost less than the stable route would.
            if (retry := untried[..., plane]).any():
                ranks = self.ranks[retry.any(axis=(1, 2))]
                cost = cholesky_seconds(ranks[-1], retry.any(axis=(0, 2)).sum())
                if cost < STABLE_SLOWDOWN * path_seconds(ranks, size, 1).sum() + size * ranks[-1] * 1e-8:
                    self._by_cholesky(retry, plane)
        self._by_stable(self._unsolved())

    def measure(self) -> tuple[Array, Array]:
        """The shift norms over (norm, M, ridge, sample), and the draws' statistics over (statistic, M, sample)."""
        shifts = np.full((2, *self.wanted.shape), np.nan)
        statistics = np.full((4, len(self.ranks), len(self.moments.N)), np.nan)
        for size, plane in self.planes:
            m = np.flatnonzero(self.wanted[..., plane].any(axis=(1, 2)))
            ranks, trials = self.ranks[m], np.flatnonzero(self.wanted[..., plane].any(axis=(0, 1)))
            moments = self.moments.select(trials + plane.start, ranks[-1])
            leaks, at = moments.leaks(self.problem, ranks), (m, trials[:, None] + plane.start)
            statistics[:3, *at] = gram_extremes(moments.gram, self.first_rows[as_slice(trials)], size, ranks)
            statistics[3, *at] = error_norms(self.problem, leaks, ranks)
            shifts.swapaxes(1, 2)[..., *at] = shift_norms(self.problem, leaks, ranks, self.ridges)
        return shifts, statistics

    def _unsolved(self) -> Array:
        return self.wanted & np.isnan(self.cells[BIAS])

    def _row_sets(self, samples: Array, rank: int) -> Iterable[RowSet]:
        return () if self.table_rows is None else self.table_rows.row_sets(samples, rank)

    def _by_cholesky(self, todo: Array, plane: slice) -> None:
        for r in np.flatnonzero(todo.any(axis=(0, 2))):
            m, trials = np.nonzero(todo[:, r])
            distinct, position = np.unique(trials, return_inverse=True)
            samples, rank = distinct + plane.start, self.ranks[m[-1]]
            moments = self.moments.select(samples, rank)
            values = solve_nested(self.problem, moments, self.ridges[r], self._row_sets(samples, rank))
            self.cells[:, m, r, trials + plane.start] = values[:, position, self.ranks[m] - 1]

    def _by_path(self, todo: Array) -> None:
        for m in np.flatnonzero(todo.any(axis=(1, 2))):
            rank = self.ranks[m]
            sides = np.minimum(self.moments.N[:, 0], rank)
            for side in np.unique(sides):
                for r, samples in _cached_parts(todo[m] & (sides == side), side):
                    ridges, row_sets = self.ridges[r], self._row_sets(samples, rank)
                    if side == rank:
                        values = solve_primal(self.problem, self.moments.select(samples, rank), ridges, row_sets)
                    else:
                        trials = samples % len(self.draws)
                        features, labels = self.first_rows[trials, :rank, :side], self.first_rows[trials, -1, :side]
                        values = solve_dual(self.problem, features, labels, ridges, row_sets)
                    at = (m, r[:, None], samples)
                    self.cells[:, *at] = np.where(todo[at], values.mT, self.cells[:, *at])

    def _by_stable(self, todo: Array) -> None:
        for m, sample in np.argwhere(todo.any(axis=1)):
            r, draw, size = todo[m, :, sample], self.draws[sample % len(self.draws)], int(self.moments.N[sample, 0])
            rank = int(self.ranks[m])
            row_sets = list(self._row_sets(np.array([sample]), rank))
            self.cells[:, m, :, sample][:, r] = solve_stable(self.problem, draw, rank, size, self.ridges[r], row_sets)


def _cached_parts(todo: Array, side: int) -> Iterator[tuple[Array, Array]]:
    """The ridges and samples of `todo`, in parts that suit matrices of `side` rows."""
    ridges, samples = np.flatnonzero(todo.any(axis=1)), np.flatnonzero(todo.any(axis=0))
    ridge_step = int(np.clip(len(ridges), 1, max(side // 4, CACHED_VALUES // side)))
    sample_step = max(1, CACHED_VALUES // (side * max(ridge_step, side // 8)))
    for ridge_span, sample_span in blocks((len(ridges), len(samples)), (ridge_step, sample_step)):
        yield ridges[ridge_span], samples[sample_span]
