"""The closed forms of Gaussian features, the hypercube and the sphere. `docs/sharp.md` gives their reasons."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import comb, inf, prod

import numpy as np

from sweep.arrays import Array
from sweep.problems.closed_forms import ClosedForms

MAX_CHAOS_DEGREE = 40
"""Above this degree the Gaussian ceiling on a kurtosis is over 1e36, and is not worth computing."""


class GaussianForms(ClosedForms):
    """Every series in independent Gaussians is Gaussian, and a weighted leverage is a sum of χ² variables."""

    starts = np.zeros(1, int)

    def fourth_norm(self, norms: Array) -> Array:
        return 3**0.25 * norms[..., 0]

    def leverage_spread(self, A: Array, order: int) -> Array:
        variance = 2 * np.vecdot(A, A)
        return np.sqrt(variance) if order == 2 else (3 * variance**2 + 48 * np.vecdot(A**2, A**2)) ** 0.25

    def tilted_leverage(self, A: Array, power: int) -> Array:
        # At worst, f is the mode of greatest weight. Its square then has `power` more degrees of freedom.
        top = A.max(axis=-1)
        return np.sqrt((A.sum(axis=-1) + power * top) ** 2 + 2 * np.vecdot(A, A) + 2 * power * top**2)


class _DegreeForms(ClosedForms):
    """The forms of a polynomial basis, whose blocks are its degrees."""

    peaks: Array
    """For each block, a ceiling on the sum of its modes' squares at any input."""
    kurtoses: Array
    """For each block, a ceiling on E f⁴ for a series f of norm 1 within it."""

    def __init__(self, dim: int, degrees: Sequence[int], multiplicity: Callable[[int], int], count: int) -> None:
        """Find the blocks of the first `count` modes, which have the `degrees` in this order."""
        self.dim = dim
        self.degrees: list[int] = []
        whole_sizes: list[int] = []
        for degree in degrees:
            if sum(whole_sizes) >= count:
                break
            self.degrees.append(degree)
            whole_sizes.append(multiplicity(degree))
        self.starts = np.cumsum([0, *whole_sizes[:-1]])
        self.whole_sizes = np.array(whole_sizes, float)
        """The number of modes of each degree, including any beyond `count`."""

    def fourth_norm(self, norms: Array) -> Array:
        supremum = norms @ np.sqrt(self.peaks)
        return np.minimum(norms @ self.kurtoses**0.25, np.sqrt(supremum * np.linalg.norm(norms, axis=-1)))


def _chaos_kurtosis(degree: int) -> float:
    """Return the greatest kurtosis of a sum of Hermite products of one degree, which is that of a single polynomial."""
    if degree > MAX_CHAOS_DEGREE:
        return inf
    return float(sum(comb(degree, shared) ** 2 * comb(2 * shared, shared) for shared in range(degree + 1)))


class CubeForms(_DegreeForms):
    """Every mode of the hypercube has the square 1, so a weighted leverage is the same at every input."""

    def __init__(self, dim: int, degrees: Sequence[int], count: int) -> None:
        super().__init__(dim, degrees, partial(comb, dim), count)
        self.peaks = np.diff(self.starts, append=count).astype(float)
        self.kurtoses = np.minimum([_chaos_kurtosis(degree) for degree in self.degrees], self.peaks)

    def exact_rule(self, rank: int, most_nodes: int) -> tuple[Array, Array] | None:
        if 2**self.dim > most_nodes:
            return None
        corners = np.array(list(product([-1.0, 1.0], repeat=self.dim)))
        return corners, np.full(len(corners), 1 / len(corners))

    def leverage_spread(self, A: Array, order: int) -> Array:
        return np.zeros(A.shape[:-1])

    def tilted_leverage(self, A: Array, power: int) -> Array:
        return A.sum(axis=-1)


class SphereForms(_DegreeForms):
    """The squares of all the spherical harmonics of one degree add up to their number, at every input."""

    def __init__(self, dim: int, degrees: Sequence[int], multiplicity: Callable[[int], int], count: int) -> None:
        super().__init__(dim, degrees, multiplicity, count)
        self.peaks = self.whole_sizes
        self.kurtoses = np.minimum([_sphere_kurtosis(dim, degree) for degree in self.degrees], self.peaks)

    def exact_rule(self, rank: int, most_nodes: int) -> tuple[Array, Array] | None:
        from scipy.special import roots_gegenbauer

        degree = 4 * max(self.degrees) + 4 * max(self.degrees[: int(np.sum(self.starts < rank))])
        levels = degree // 2 + 1
        if (degree + 1) * levels ** (self.dim - 2) > most_nodes:
            return None
        angles = np.linspace(0, 2 * np.pi, degree + 1, endpoint=False)
        points, weights = np.column_stack([np.cos(angles), np.sin(angles)]), np.ones(len(angles))
        # Each further coordinate has a Gauss rule, and a scaled copy of the rule so far lies at each of its heights.
        for known in range(2, self.dim):
            heights, height_weights = roots_gegenbauer(levels, (known - 1) / 2)
            scaled = np.kron(np.sqrt(1 - heights**2)[:, None], points)
            points = np.column_stack([np.repeat(heights, len(points)), scaled])
            weights = np.kron(height_weights, weights)
        return points, weights / weights.sum()

    def _ranges(self, A: Array) -> tuple[Array, Array, Array]:
        """Return the least value, the mean and the greatest value that each block's part of k_A can have."""
        starts = self.starts[self.starts < A.shape[-1]]
        sizes = self.whole_sizes[: len(starts)]
        if starts[-1] + sizes[-1] > A.shape[-1]:
            # The last degree's other modes have the weight 0.
            A = np.concatenate([A, np.zeros((*A.shape[:-1], 1))], axis=-1)
        least, total, greatest = (each.reduceat(A, starts, axis=-1) for each in (np.minimum, np.add, np.maximum))
        return sizes * least, total, sizes * greatest

    def leverage_spread(self, A: Array, order: int) -> Array:
        least, mean, greatest = self._ranges(A)
        below, above = np.maximum(mean - least, 0), np.maximum(greatest - mean, 0)
        deviations = np.sqrt(below * above)
        if order == 4:
            deviations = np.sqrt(deviations * np.maximum(below, above))
        return deviations.sum(axis=-1)

    def tilted_leverage(self, A: Array, power: int) -> Array:
        return self._ranges(A)[2].sum(axis=-1)


def _sphere_kurtosis(dim: int, degree: int) -> float:
    """Return a ceiling on the kurtosis of a spherical harmonic: that in Gaussian inputs, over that of their radius."""
    radius_kurtosis = prod(1 + 2 * degree / (dim + 2 * step) for step in range(min(degree, MAX_CHAOS_DEGREE)))
    return _chaos_kurtosis(degree) / radius_kurtosis
