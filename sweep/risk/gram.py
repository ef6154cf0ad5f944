"""One pass over each trial's inputs gives the Gram matrix at every N."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from sweep.arrays import BLOCK_VALUES, EPS, Array, as_slice, spans
from sweep.linalg.lapack import add_lower_gram
from sweep.problems.inputs import Stream
from sweep.problems.mercer.bases.angle_bins import CACHED_POINTS, AngleBins
from sweep.problems.mercer.bases.harmonic import HarmonicBasis
from sweep.problems.problem import Problem
from sweep.risk.costs import prefers_moments
from sweep.risk.moment_sums import MomentSums, moment_sums

Draw = Callable[[], Stream]
"""Starts one trial's stream of inputs from the beginning."""


@dataclass(frozen=True)
class Moments:
    """Sample means over the first N inputs of a trial. Several such samples run along the first axis."""

    N: Array
    """A column, as is `noise`."""
    gram: Array
    """G = ΨΨᵀ/N."""
    cross: Array
    """Ψf(X)/N."""
    energy: Array
    """‖f(X)‖²/N."""
    noise: Array
    """The round-off in G, as a share of its norm."""

    def select(self, samples: Array, rank: int) -> Self:
        at = as_slice(samples)
        return type(self)(
            self.N[at], self.gram[at, :rank, :rank], self.cross[at, :rank], self.energy[at], self.noise[at]
        )

    @property
    def rank(self) -> int:
        return self.gram.shape[-1]

    def leaks(self, problem: Problem, ranks: Array) -> Array:
        """tE over (sample, M, mode), with zeros past each M."""
        inside = (np.arange(self.rank) < ranks[:, None]) & (problem.tails[ranks, None] > 0)
        return inside * (self.cross[:, None] - (inside * problem.coefficients[: self.rank]) @ self.gram)


@dataclass(frozen=True)
class Sample:
    """Some trials of one problem, at ranks up to `rank`."""

    problem: Problem
    rank: int
    draws: Sequence[Draw]

    def moments(self, groups: Iterable[Array]) -> Iterator[Moments]:
        """For each group of the rising sizes, the moments of every (N, trial) in turn. Each overwrites the last."""
        streams = [draw() for draw in self.draws]
        sums = np.zeros((len(streams), self.rank + 1, self.rank + 1))
        stack, seen, noise = np.empty((0, *sums.shape)), 0, EPS
        for sizes in groups:
            stack = stack[: len(sizes)] if len(stack) >= len(sizes) else np.empty((len(sizes), *sums.shape))
            noises = []
            for size, means in zip(sizes.tolist(), stack, strict=True):
                noise = max(noise, self._add(sums, streams, seen, size))
                np.divide(sums, size, out=means)
                seen = size
                noises.append(noise)
            flat = stack.reshape(-1, *sums.shape[1:])
            counts, errors = (np.repeat(column, len(streams))[:, None] for column in (sizes, noises))
            yield Moments(counts, flat[:, :-1, :-1], flat[:, -1, :-1], flat[:, -1, -1], errors)

    def first_rows(self, count: int) -> Array:
        """Ψ with f(X) as a last row, for the first `count` inputs: shape (trials, rank + 1, count)."""
        if not count:
            return np.empty((len(self.draws), self.rank + 1, 0))
        return np.array(list(self._rows([draw() for draw in self.draws], count)))

    def _add(self, sums: Array, streams: Sequence[Stream], seen: int, size: int) -> float:
        """Add the inputs from `seen` to `size` to the sums, and return the round-off of doing so."""
        basis = self.problem.basis
        if isinstance(basis, HarmonicBasis) and prefers_moments(
            self.rank, size - seen, basis.bandwidth(self.rank), size < self._coherence / 4
        ):
            for total, stream in zip(sums, streams, strict=True):
                total += self._binned_sums(basis, stream, size - seen)
            # Every entry now carries the round-off of the largest terms of the sum.
            return EPS * (1 + self.rank / 8)
        step = max(256, BLOCK_VALUES // (row_width(self.problem, self.rank) * len(streams)))
        for start in range(seen, size, step):
            for total, rows in zip(sums, self._rows(streams, min(step, size - start)), strict=True):
                add_lower_gram(total, rows)
        np.copyto(sums, sums.mT, where=~np.tri(self.rank + 1, dtype=bool))
        return EPS

    def _rows(self, streams: Sequence[Stream], count: int) -> Iterator[Array]:
        x = np.concatenate([stream(count) for stream in streams])
        features, labels = self.problem.basis.features(x, self.rank), self.problem.target(x)
        for span in spans(len(x), count):
            yield np.concatenate([features[:, span], labels[None, span]])

    def _binned_sums(self, basis: HarmonicBasis, stream: Stream, count: int) -> Array:
        """The sums over `count` inputs, from their trigonometric moments."""
        energies = []

        def blocks() -> Iterator[tuple[Array, Array]]:
            for start in range(0, count, CACHED_POINTS):
                x = stream(min(CACHED_POINTS, count - start))
                labels = self.problem.target(x)
                energies.append(labels @ labels)
                yield basis.angle(x), labels

        moments = AngleBins.cheapest(2 * basis.bandwidth(self.rank), count).moments(blocks())
        sums = np.empty((self.rank + 1, self.rank + 1))
        sums[:-1, :-1], cross = self._moment_sums(moments)
        sums[-1] = sums[:, -1] = np.append(cross, np.sum(energies))
        return sums

    @cached_property
    def _coherence(self) -> float:
        return float(self.problem.basis.suprema(np.ones(self.rank), np.array([self.rank]))[0])

    @cached_property
    def _moment_sums(self) -> MomentSums:
        assert isinstance(self.problem.basis, HarmonicBasis)
        return moment_sums(self.problem.basis, self.rank)


def row_width(problem: Problem, rank: int) -> int:
    """About how many numbers are held for each input."""
    return max(rank + 1, problem.basis.inputs.width)


def seeded_draws(problem: Problem, seed: int, trials: Sequence[int]) -> list[Draw]:
    return [partial(problem.basis.inputs.stream, seed, trial) for trial in trials]
