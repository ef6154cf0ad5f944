"""What the solver and the bounds need from an orthonormal basis."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.parsing.expression import Expression
from sweep.problems.inputs import Inputs


@dataclass(frozen=True)
class Projection:
    """A function in the coordinates of a basis. The fields are those of a `Problem`."""

    coefficients: Array
    remainder: float
    neglected: float
    quadrature: tuple[Array, Array] | None


class Basis(ABC):
    """Functions ψ_1, ψ_2, … orthonormal under `inputs`, in falling order of eigenvalue."""

    inputs: Inputs
    gaussian = False
    """Whether the ψ_k(x) are independent standard Gaussians, for which the certified bound has a closed form."""
    follows_precision = True
    """Whether `features` are as accurate as the type of their inputs, and not merely as float64."""

    @property
    def size(self) -> float:
        """How many functions there are."""
        return np.inf

    @abstractmethod
    def features(self, x: Array, count: int) -> Array:
        """ψ_k(x_i) for k ≤ `count`, of shape (count, len(x)), in at least the precision of x."""

    def features_once(self, x: Array, count: int) -> Array:
        """The same as `features`, without any work that only later calls would gain from."""
        return self.features(x, count)

    @abstractmethod
    def suprema(self, weights: Array, ranks: Array) -> Array:
        """For each M of `ranks`, sup over x of Σ_{k≤M} weights_k ψ_k(x)², or an upper bound on it.

        The weights never rise: ones give the coherence μ, and the eigenvalues give R².
        """

    def quadrature(self, count: int) -> tuple[Array, Array] | None:
        """Inputs and weights that integrate smooth functions of the first `count` modes, where such a rule exists."""
        return None

    def project(self, function: Expression, count: int) -> Projection:
        """`function` on the first `count` modes. Raises ValueError where that cannot be found."""
        raise ValueError(
            "an expression needs inputs that are one number, with a known density. "
            "Give target = { coefficients = [...] } or { power = 1.5 }"
        )

    def spanning_rank(self, function: Expression) -> float:
        """How many leading modes are proven by the form of `function` to span it. Infinity where there is no proof."""
        return np.inf

    def blocks(self, x: Array, count: int) -> Iterator[tuple[slice, Array]]:
        """The features of `x`, a bounded number at a time."""
        for block in row_blocks(len(x), count):
            yield block, self.features(x[block], count)

    def weighted_sums(self, x: Array, weights: Array, count: int) -> Array:
        """Σ_i weights_i ψ_k(x_i), for k ≤ `count`."""
        return sum((values @ weights[block] for block, values in self.blocks(x, count)), np.zeros(count))

    def series(self, coefficients: Array) -> "SeriesFunction":
        return SeriesFunction(self, coefficients)


@dataclass(frozen=True, eq=False)
class SeriesFunction:
    """x ↦ Σ_k coefficients_k ψ_k(x)."""

    basis: Basis
    coefficients: Array

    def __call__(self, x: Array) -> Array:
        blocks = self.basis.blocks(x, len(self.coefficients))
        return np.concatenate([self.coefficients @ values for _, values in blocks])
