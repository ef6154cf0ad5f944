"""What the sharp bound asks of a distribution of inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Expectations
from sweep.bounds.sharp.groups import ModeGroups
from sweep.problems.problem import Problem

CENTRE_FACTOR = 1.2
"""A floor's centre c is this many times the mean of the gain g."""

Transform = Callable[[float, float], tuple[float, Array | float]]
"""A function from θ and q to a good centre c, and to a matrix below H = E[g(θk_Π)·ψψᵀ]. A number stands for that
multiple of the identity matrix."""


def gain(y: Array | float, kept_share: float) -> Array:
    """Return g(y), which falls from 1 towards 0. `kept_share` is q."""
    y = np.maximum(y, 1e-300)
    # The cap keeps the logarithm finite at q = 1, and only lowers g.
    lost = np.expm1(-np.minimum(y, 30))
    return -(np.log1p(kept_share * lost) / kept_share if kept_share else lost) / y


def even_transform(leverage: float, theta: float, kept_share: float) -> tuple[float, float]:
    """Return c and a multiple of the identity below H, given one `leverage` that may stand for that of every input."""
    least_gain = float(gain(theta * leverage, kept_share))
    return CENTRE_FACTOR * least_gain, least_gain


@dataclass(frozen=True)
class BiasStatistic:
    """The parameters of the statistic Q_b in each cell. Arrays run over (ridge, N), and then the mode if they have one.

    It is built from the residual r of the population's ridge fit, from u = ψᵀPv, and from ρ = u + `residual_weight`·r.
    """

    K: Array
    residual_weight: Array
    """νm/2."""
    square_weight: Array
    """ν(1 − m)/4, the weight of the sample's mean of r²."""
    shift: Array
    """The vector b."""
    centre: Array
    """The vector ρ̄ = E[ρψ]."""


@dataclass(frozen=True)
class VarianceStatistic:
    """The statistic Q_v = Q₀ + Σ F_k·Δ_kk + Tr[UΔVΔ]. Each field holds a diagonal matrix, along its last axis."""

    constant: Array
    """The terms whose sum is Q₀."""
    F: Array
    U: Array
    V: Array


class ResidualGuide(NamedTuple):
    """Rough moments of r and u, which guide the search. k_g is the sum of ψ_k² over one group of modes."""

    second: Array
    """E[u²k_g], E[ur·k_g] and E[r²k_g], over (ridge, group, moment)."""
    fourth: Array
    """E[u⁴k_g] and E[r⁴k_g], over (ridge, group, moment)."""
    unevenness: Array
    """The root mean square of r²k_g divided by its mean, over (ridge, group)."""
    covariances: Array
    """The variance of ur, its covariance with r², and the variance of r², over (moment, ridge)."""


class ResidualMoments(ABC):
    """The moments that involve the residual of the population's ridge fit, at some ridges."""

    guide: ResidualGuide

    @abstractmethod
    def expectations(self, statistic: BiasStatistic, cells: Cells) -> Expectations:
        """Return the expectations that decide the mean and the variance of Q_b."""


class Moments(ABC):
    """The moments of one problem at one rank. Its target is scaled to norm 1, so that no fourth power overflows."""

    population = np.inf
    """The number of inputs that are drawn from without replacement, or infinity if the inputs are independent."""

    def __init__(self, problem: Problem, rank: int) -> None:
        self.problem, self.rank = problem, rank
        self.target_scale = np.sqrt(problem.norm_squared) or 1.0
        self.eigenvalues = problem.eigenvalues[:rank]
        self.coefficients = problem.coefficients[:rank] / self.target_scale
        self.tail = problem.tails[rank] / self.target_scale**2
        self.groups = ModeGroups(self.eigenvalues)

    def ridge_fit(self, ridges: Array) -> tuple[Array, Array]:
        """Return v = PDγ, the coefficients that the population's ridge fit misses, and Pv, over (ridge, mode)."""
        totals = self.eigenvalues + ridges[:, None]
        missed = ridges[:, None] / totals * self.coefficients
        return missed, self.eigenvalues / totals * missed

    @abstractmethod
    def transforms(self, filters: Array) -> Iterator[Transform]:
        """Yield the transform for each row of `filters`, which is the diagonal of a matrix Π."""

    @abstractmethod
    def residual(self, ridges: Array) -> ResidualMoments:
        """Return the moments of the residual at these ridges."""

    @property
    @abstractmethod
    def leverage_products(self) -> Array:
        """Rough values of E[k_g·k_g′] for each pair of groups of modes, which guide the search."""

    @abstractmethod
    def variance_expectations(self, statistic: VarianceStatistic, cells: Cells) -> Expectations:
        """Return the expectations that decide the mean and the variance of Q_v."""
