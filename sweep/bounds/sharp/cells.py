"""A block of cells at one rank, and the mean and spread of a statistic in them: step 4 of `docs/sharp.md`."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from sweep.arrays import Array

MARGIN = 1 + 1e-6
"""Each expectation is multiplied by this, which covers round-off and the error of a quadrature rule."""


class Expectations(NamedTuple):
    """What the mean and the variance of Q = Q₀ + ⟨j⟩ − Ej + N⁻²·Σ h(x_i, x_i′) depend on, over (ridge, N).

    The kernel h is a kernel h₀ that has been centred in both arguments. Each field may be a ceiling on its value,
    except `diagonal_square`, which may be too low.
    """

    diagonal_mean: Array
    """The mean of h(x, x)."""
    linear_variance: Array
    """The variance of j(x) + h(x, x)·`Cells.diagonal_weight`."""
    pair_square: Array
    """The mean of h₀(x, x′)² over two independent inputs."""
    diagonal_square: Array | float = 0.0
    """The mean of h₀(x, x)², which matters only for a table."""


class Summary(NamedTuple):
    """A statistic that is at least the bias, or the variance per unit noise, unless its floor fails."""

    mean: Array
    sd: Array
    """A ceiling on its standard deviation."""
    floor_tau: Array
    """A ceiling on the probability that its floor fails."""


STORED_NAMES = {
    component: tuple(f"sharp_{component}_{field}" for field in Summary._fields) for component in ("bias", "variance")
}
"""The names under which a store holds the fields of each component's summary."""


@dataclass(frozen=True)
class Cells:
    """Every pair of some ridges and some sample sizes. Arrays over them have the shape (ridge, N)."""

    ridges: Array
    sizes: Array
    population: float
    """The number n of a table's rows, which are drawn without replacement. It is infinite for independent inputs."""
    tau: float

    @property
    def unseen_share(self) -> Array:
        """φ = (n − N)/(n − 1), the factor by which drawing without replacement lowers the variance of a mean."""
        n = self.population
        return np.ones(len(self.sizes)) if n == inf else (n - self.sizes) / (n - 1)

    @property
    def diagonal_weight(self) -> Array:
        """The weight of h(x, x) in the part of a statistic that is linear in the inputs."""
        n, N = self.population, self.sizes
        return 1 / N if n == inf else (n - 2 * N) / (n - 2) / N

    def mean_and_sd(self, constant: Array, expected: Expectations) -> tuple[Array, Array]:
        """Return the mean of the statistic whose value Q₀ is `constant`, and a ceiling on its standard deviation."""
        n, N, unseen = self.population, self.sizes, self.unseen_share
        pairs = MARGIN * expected.pair_square
        if n < inf:
            pairs = (n - N - 1) / ((n - 2) * (n - 3)) * np.maximum(n * pairs - expected.diagonal_square, 0)
        variance = unseen * (MARGIN * np.maximum(expected.linear_variance, 0) / N + 2 * (N - 1) / N**3 * pairs)
        return constant + MARGIN * unseen * np.maximum(expected.diagonal_mean, 0) / N, np.sqrt(variance)


def cantelli_factor(failure: Array) -> Array:
    """Return how many standard deviations above its mean any variable stays, except with probability `failure`."""
    return np.sqrt(1 / failure - 1)
