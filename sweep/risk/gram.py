"""One pass over each trial's inputs gives the Gram matrix at every N."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from sweep.arrays import EPS, Array
from sweep.problems.angle_bins import CACHED_POINTS, AngleBins
from sweep.problems.basis import BLOCK_VALUES
from sweep.problems.harmonic import HarmonicBasis
from sweep.problems.inputs import Stream
from sweep.problems.problem import Problem
from sweep.risk.costs import prefers_moments
from sweep.risk.moment_sums import MomentSums, moment_sums

Draw = Callable[[], Stream]
"""Starts one trial's stream of inputs from the beginning."""


@dataclass(frozen=True)
class Moments:
    """Sample means over the first N inputs of several trials, which run along the first axis."""

    N: int
    gram: Array
    """G = ΨΨᵀ/N."""
    cross: Array
    """Ψf(X)/N."""
    energy: Array
    """‖f(X)‖²/N."""
    noise: float
    """The round-off in G, as a share of its norm."""

    def select(self, trials: Array, rank: int) -> Self:
        # A slice spares a copy.
        at = slice(trials[0], trials[-1] + 1) if trials[-1] - trials[0] + 1 == len(trials) else trials
        return type(self)(self.N, self.gram[at, :rank, :rank], self.cross[at, :rank], self.energy[at], self.noise)

    @property
    def rank(self) -> int:
        return self.gram.shape[-1]

    def tail_terms(self, problem: Problem) -> tuple[Array, Array]:
        """tE and t²‖ψ_{>M}(X)‖²/N, at M = `rank`."""
        if problem.tails[self.rank] == 0:
            return np.zeros_like(self.cross), np.zeros_like(self.energy)
        gamma = problem.coefficients[: self.rank]
        leak = self.cross - self.gram @ gamma
        return leak, self.energy - (self.cross + leak) @ gamma


@dataclass(frozen=True)
class Sample:
    """Some trials of one problem, at ranks up to `rank`."""

    problem: Problem
    rank: int
    draws: Sequence[Draw]

    def moments(self, sizes: Sequence[int]) -> Iterator[Moments]:
        """The moments at each of the rising `sizes`."""
        streams = [draw() for draw in self.draws]
        sums = np.zeros((len(streams), self.rank + 1, self.rank + 1))
        basis, seen, noise = self.problem.basis, 0, EPS
        for size in sizes:
            if isinstance(basis, HarmonicBasis) and prefers_moments(
                self.rank, size - seen, basis.bandwidth(self.rank), size < self._coherence / 4
            ):
                for total, stream in zip(sums, streams, strict=True):
                    total += self._binned_sums(basis, stream, size - seen)
                # Every entry now carries the round-off of the largest terms of the sum.
                noise = EPS * (1 + self.rank / 8)
            else:
                step = max(256, BLOCK_VALUES // (row_width(self.problem, self.rank) * len(streams)))
                for start in range(seen, size, step):
                    rows = self._rows(streams, min(step, size - start))
                    sums += rows @ rows.mT
            seen, means = size, sums / size
            yield Moments(size, means[:, :-1, :-1], means[:, -1, :-1], means[:, -1, -1], noise)

    def first_rows(self, count: int) -> Array:
        """Ψ with f(X) as a last row, for the first `count` inputs: shape (trials, rank + 1, count)."""
        return self._rows([draw() for draw in self.draws], count)

    def _rows(self, streams: Sequence[Stream], count: int) -> Array:
        x = np.concatenate([stream(count) for stream in streams])
        rows = np.vstack([self.problem.basis.features(x, self.rank), self.problem.target(x)])
        return rows.reshape(self.rank + 1, len(streams), count).swapaxes(0, 1)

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
