"""Floors G ⪰ αI − sΛ⁻¹ under the Gram matrix, which hold with high probability: step 1 of `docs/sharp.md`."""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from sweep.arrays import Array
from sweep.bounds.concentration import descend
from sweep.bounds.sharp.moments.base import Moments, Transform

DIMENSION_RATIO = 1.2
"""The least factor between two levels' values of TrΠ, after an offset is added to each, for both to get a floor."""
FINE_RANK = 64
"""θ·TrΠ is tried at powers of 2, so that one eigenvalue problem serves many N. Up to this M they are powers of √2."""
GREATEST_OCTAVE, EXTRA_OCTAVES = 4, 2
"""The greatest power of 2 at which the best θ·TrΠ is looked for, and how far above the best one floors are kept."""
TYPICAL_SHARE = 0.2
"""The share of τ for which θ is chosen."""
THINNING_SHARE = 0.25
"""Where N is above this share of a table's rows, the floor takes into account that no row is drawn twice."""
ROUND_OFF = 1e-9


class Floor(NamedTuple):
    """A floor for one N, as a function of the probability with which it may fail. Its fields may be arrays."""

    centre: Array | float = 0.0
    """The number c."""
    log_trace: Array | float = 0.0
    """The logarithm of the numerator in Markov's inequality."""
    rate: Array | float = np.inf
    """θN. The default floor has an infinite rate, and says only that G ⪰ 0."""
    level: Array | float = 0.0
    """The level ℓ."""

    def at(self, failure: Array | float) -> tuple[Array, Array]:
        """Return α and s such that G ⪰ αI − sΛ⁻¹, except with probability `failure`."""
        shortfall = (self.log_trace - np.log(failure)) / self.rate
        return self.centre - shortfall, np.maximum(shortfall, 0) * self.level


@dataclass(frozen=True)
class Floors:
    """Some floors for each N, numbered by rising α. Floor 0 says only that G ⪰ 0."""

    table: Array
    """The fields of `Floor`, over (field, N, floor). An N that has fewer floors than others repeats its last."""
    counts: Array
    """The number of floors that each N has."""

    @classmethod
    def find(cls, moments: Moments, sizes: Array, tau: float) -> Self:
        """Find the best floors for each of `sizes`."""
        failure = TYPICAL_SHARE * tau
        candidates = _candidates(moments, sizes, failure)
        if moments.problem.basis.gaussian:
            for floors, size in zip(candidates, sizes, strict=True):
                floors += gaussian_floors(moments.eigenvalues, size, failure)
        by_size = [_undominated(floors, failure) for floors in candidates]
        counts = np.array([len(floors) for floors in by_size])
        padded = [floors + floors[-1:] * (counts.max() - len(floors)) for floors in by_size]
        return cls(np.moveaxis(np.array(padded), -1, 0), counts)

    def of_sizes(self, span: slice) -> Self:
        """Return the floors of some of the sizes."""
        return type(self)(self.table[:, span], self.counts[span])

    def spread_numbers(self, count: int) -> Array:
        """Return `count` numbers of floors, over (N, candidate): 0, and then evenly spread ones from 1 to the last."""
        # Floor 1 has the least s, so it is the only one that can help at a tiny ridge.
        spread = 1 + np.outer(np.maximum(self.counts - 2, 0), np.arange(count - 1)) // (count - 2)
        return np.pad(spread, ((0, 0), (1, 0))).astype(float)

    def numbered(self, numbers: Array) -> Floor:
        """Return the floors that have these `numbers`, which run over (ridge, N, candidate)."""
        sizes = np.arange(len(self.counts))[:, None]
        return Floor(*self.table[:, sizes, np.clip(numbers, 0, self.counts[:, None] - 1).astype(int)])


def _candidates(moments: Moments, sizes: Array, failure: float) -> list[list[Floor]]:
    """Return floors for each of `sizes`, at several levels ℓ and near the best θ for each."""
    levels = _levels(moments.eigenvalues)
    filters = moments.eigenvalues / (moments.eigenvalues + levels[:, None])
    octave = 2 if moments.rank <= FINE_RANK else 1
    candidates: list[list[Floor]] = [[] for _ in sizes]
    # Each N starts from its θ at the level before, and drops out at the first level that has no useful floor.
    steps = {at: round(octave * _first_octave(filters[0].sum(), size, failure)) for at, size in enumerate(sizes)}
    for number, transform in enumerate(moments.transforms(filters)):
        level = _Level(levels[number], filters[number], transform, moments.population, octave)
        for at in list(steps):
            steps[at], least = descend(partial(level.loss, sizes[at], failure), steps[at], GREATEST_OCTAVE * octave)
            # A greater θ lowers s as well as α, which is worth it where the ridge is small.
            candidates[at] += [level.floor(sizes[at], steps[at] + more) for more in range(EXTRA_OCTAVES * octave + 1)]
            if least >= 0:
                del steps[at]
        if not steps:
            break
    return candidates


def gaussian_floors(eigenvalues: Array, size: float, failure: float) -> list[Floor]:
    """Return the floors that Gordon's inequality gives for Gaussian features. They are best at this `failure`."""
    floors, deviation = [], np.sqrt(-2 * np.log(failure))
    for level in _levels(eigenvalues):
        width = np.sqrt(np.sum(eigenvalues / (eigenvalues + level))) + 0.5
        reach = width + deviation
        for eta in reach / np.sqrt(size) * np.array([1, 1.25, 1.5]):
            if eta < 1:
                # (width + t)² is at most reach·(width + t²/deviation), which is linear in the logarithm of the failure.
                rate = size * deviation / (2 * reach * (1 / eta - 1))
                floors.append(Floor((1 - eta) * (1 - 1 / size), width * deviation / 2, rate, level))
    return floors


def _undominated(floors: list[Floor], failure: float) -> list[Floor]:
    """Return the trivial floor and then, by rising α, each floor that no other beats, even when scaled down."""
    alphas, slopes = Floor(*np.array(floors).T).at(failure)
    kept, least_ratio = [], np.inf
    for at in np.argsort(-alphas, kind="stable"):
        if alphas[at] > 0 and slopes[at] / alphas[at] < least_ratio:
            kept.append(floors[at])
            least_ratio = slopes[at] / alphas[at]
    return [Floor(), *reversed(kept)]


def _levels(eigenvalues: Array) -> Array:
    """Return falling levels ℓ that end with 0, and whose effective dimensions Σ λ_k/(λ_k + ℓ) are well apart."""
    levels, last = [0.0], float(len(eigenvalues))
    # Floors cost more at a high rank, so there the levels of small dimension are further apart.
    offset = 1 if len(eigenvalues) <= FINE_RANK else len(eigenvalues) / 16
    octaves = np.log2(eigenvalues[0] / eigenvalues[-1])
    for level in eigenvalues[-1] * 2 ** np.arange(-3, octaves + 3.1, 0.25):
        dimension = np.sum(eigenvalues / (eigenvalues + level))
        if (offset + dimension) * DIMENSION_RATIO <= offset + last:
            levels.append(level)
            last = dimension
    return np.array(levels[::-1])


def _first_octave(dimension: float, size: float, failure: float) -> float:
    """Return the power of 2 at which θ·TrΠ would be best for a large N, if every input had the same leverage."""
    return min(np.log2(2 * dimension * np.log((2 + dimension) / failure) / size) / 2, GREATEST_OCTAVE)


class _Level:
    """The floors at one level ℓ, whose `weights` are the diagonal of Π = Λ(Λ + ℓ)⁻¹. A `step` stands for one θ."""

    def __init__(self, level: float, weights: Array, transform: Transform, population: float, octave: int) -> None:
        self.level, self.weights, self.transform, self.population = level, weights, transform, population
        self.steps_per_octave, self.dimension = octave, weights.sum()
        self.spectrum, self.floor = cache(self._spectrum), cache(self._floor)

    def _theta(self, step: int) -> float:
        return 2 ** (step / self.steps_per_octave) / self.dimension

    def _spectrum(self, step: int, kept_share: float) -> tuple[float, Array]:
        """Return c and the eigenvalues z_k. They depend on N only through `kept_share`, which is q."""
        theta = self._theta(step)
        centre, gains = self.transform(theta, kept_share)
        # For q = 0 the logarithm of the transform is log(I − θX), and its term of second order is kept.
        second_order = 0 if kept_share else theta / 2
        if np.ndim(gains) == 0:
            X = gains * self.weights
            return centre, centre * self.weights - X - second_order * X**2 + ROUND_OFF
        roots = np.sqrt(self.weights)
        X = roots[:, None] * gains * roots
        return centre, np.linalg.eigvalsh(np.diag(centre * self.weights) - X - second_order * (X @ X.T)) + ROUND_OFF

    def _floor(self, size: float, step: int) -> Floor:
        """Return the floor for `size` inputs at one θ."""
        kept_share = size / self.population if size > THINNING_SHARE * self.population else 0.0
        centre, eigenvalues = self.spectrum(step, kept_share)
        rate = self._theta(step) * size
        greatest = eigenvalues.max()
        log_trace = rate * greatest + np.log(np.sum(np.exp(rate * (eigenvalues - greatest))))
        # Going from a random number of rows to exactly N at most doubles the probability of failure.
        return Floor(centre, log_trace + (np.log(2) if kept_share else 0), rate, self.level)

    def loss(self, size: float, failure: float, step: int) -> float:
        """Return −α, which the choice of θ minimises."""
        return -float(self.floor(size, step).at(failure)[0])
