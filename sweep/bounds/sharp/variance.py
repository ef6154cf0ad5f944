"""The statistic Q_v, which is at least N times the variance per unit noise: step 3 of `docs/sharp.md`."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Summary
from sweep.bounds.sharp.floors import Floors
from sweep.bounds.sharp.moments.base import Moments, VarianceStatistic
from sweep.bounds.sharp.search import logistic, minimise, rough_bound

MAX_FLOOR_SHARE = 0.25
"""The greatest share of τ that the floor may use."""
STEPS = (1.2, 0.8, 1.0, 2.0)
"""The search's first step in each of the parameters that `_choice` reads, after the floor."""
UNSTRETCHED = -1000.0
"""The value of the parameter for κ that stands for κ = 1. No step leads away from it."""


class VarianceChoice(NamedTuple):
    """The free numbers of the proof. The matrix V is the inverse of `gram_level`·I + `spare_ridge`·Λ⁻¹."""

    kappa: Array
    stretched_ridge: Array
    """κλ."""
    gram_level: Array
    spare_ridge: Array
    caution: Array
    """A factor on the expected cost of the statistic's quadratic part, which decides the weights ω."""
    floor_tau: Array

    def V(self, eigenvalues: Array) -> Array:
        """Return the diagonal of V, along a new last axis."""
        return 1 / (self.gram_level[..., None] + self.spare_ridge[..., None] / eigenvalues)


def variance_summary(moments: Moments, floors: Floors, cells: Cells) -> Summary:
    """Return the mean and the spread of a good statistic Q_v/N in each cell."""
    choice = choose_variance(moments, floors, cells)
    statistic = variance_statistic(moments, cells, choice)
    mean, sd = cells.mean_and_sd(statistic.constant.sum(axis=-1), moments.variance_expectations(statistic, cells))
    return Summary(mean / cells.sizes, sd / cells.sizes, choice.floor_tau)


def variance_statistic(moments: Moments, cells: Cells, choice: VarianceChoice) -> VarianceStatistic:
    """Return the parameters of Q_v, over (ridge, N, mode)."""
    groups, V = moments.groups, choice.V(moments.eigenvalues)
    tilted = groups.by_mode(choice.V(groups.eigenvalues) @ moments.leverage_products / groups.sizes)
    return _statistic(choice, moments.eigenvalues, V, tilted, cells.unseen_share / cells.sizes)


def _statistic(
    choice: VarianceChoice, eigenvalues: Array, V: Array, tilted: Array, mean_weight: Array
) -> VarianceStatistic:
    """Return Q_v for some modes. `tilted` is roughly E[ψ_k²·k_V], and `mean_weight` is φ/N."""
    kappa = choice.kappa[..., None]
    d = choice.stretched_ridge[..., None] / eigenvalues
    p = 1 / (1 + d)
    # Any ω and y give a true bound. These make the statistic's mean small.
    cost = (choice.caution * mean_weight)[..., None] * p * p * np.maximum(tilted - V, 0)
    gap = np.maximum(V - p, 1e-300)
    omega = gap / (gap + cost)
    y = np.clip(0.5 / d, p, p + omega * cost) * (kappa == 1)
    w = np.where(kappa == 1, 1 - 2 * d * y, kappa**2 / (4 * np.maximum(kappa - 1, 1)))
    omega = np.where(w > 0, omega, 1)
    rest, weighted = 1 - omega, omega * p
    # For κ = 1 this equals d·y² + w·p, whose terms cancel at a large ridge.
    leading = np.where(kappa == 1, d * (y - p) ** 2 + p * p, w * p)
    return VarianceStatistic(
        constant=leading + w * rest * rest * (V - p),
        F=-w * weighted * (weighted + 2 * rest * V),
        U=np.maximum(w, 0) * weighted * weighted,
        V=V,
    )


def choose_variance(moments: Moments, floors: Floors, cells: Cells) -> VarianceChoice:
    """Search for the free numbers that give the least bound in each cell."""
    starts = [(0, log_stretch, 0, 0) for log_stretch in (UNSTRETCHED, 0)]
    choice_of = partial(_choice, floors, cells, moments.eigenvalues.sum())

    def estimate(parameters: Array) -> Array:
        return _estimate(moments, cells, choice_of(parameters))

    best = minimise(estimate, floors, starts, STEPS)
    return VarianceChoice(*(field[..., 0] for field in choice_of(best)))


def _choice(floors: Floors, cells: Cells, kernel_trace: float, parameters: Array) -> VarianceChoice:
    """Turn the search's parameters into valid free numbers. Apart from the floor, zeros give a typical good choice."""
    floor_number, spent_odds, log_stretch, log_caution, tau_odds = parameters
    ridge = cells.ridges[:, None, None]
    floor_tau = cells.tau * MAX_FLOOR_SHARE * logistic(tau_odds)
    alpha, s = floors.numbered(floor_number).at(floor_tau)
    # By default, κ is just large enough for the stretched ridge to pay for the floor's term in Λ⁻¹.
    # Without a floor it is so large that the statistic hardly varies.
    stretched_ridge = np.where(alpha > 0, s / 0.7, 10 * kernel_trace)
    typical_kappa = np.clip(np.where(ridge > 0, stretched_ridge / ridge, 0), 2, 1e100)
    kappa = np.where(log_stretch < UNSTRETCHED / 2, 1, np.maximum(typical_kappa * np.exp(log_stretch), 2))
    affordable = np.where(s > 0, logistic(spent_odds + 1.4) * kappa * ridge / s, 1)
    scale = np.where(alpha > 0, np.minimum(affordable, 1), 0)
    fields = kappa, kappa * ridge, scale * alpha, kappa * ridge - scale * s, np.exp(log_caution), floor_tau
    return VarianceChoice(*np.broadcast_arrays(*fields))


def _estimate(moments: Moments, cells: Cells, choice: VarianceChoice) -> Array:
    """Return roughly the bound on Tr BGB that each candidate gives."""
    groups, products = moments.groups, moments.leverage_products
    N, unseen = cells.sizes[:, None], cells.unseen_share[:, None]

    def times_products(diagonals: Array) -> Array:
        return (diagonals.reshape(-1, len(products)) @ products).reshape(diagonals.shape)

    V = choice.V(groups.eigenvalues)
    V_products = times_products(V)
    statistic = _statistic(choice, groups.eigenvalues, V, V_products / groups.sizes, unseen / N)
    U = statistic.U
    trace_U, trace_V = U @ groups.sizes, V @ groups.sizes
    # This is the linear part of the statistic, with k_U·k_V replaced by its tangent at the mean.
    linear = statistic.F + (trace_U / N)[..., None] * V + (trace_V / N)[..., None] * U
    linear_variance = np.vecdot(linear, times_products(linear)) - (linear @ groups.sizes) ** 2
    # Moments of third order are extrapolated from those of the first two orders.
    unevenness = np.vecdot(V, V_products) / trace_V**2
    pairs = np.vecdot(U * U, V_products) * trace_V * unevenness**2.5
    mean = statistic.constant @ groups.sizes + unseen * np.vecdot(U, V_products) / N
    return rough_bound(mean, unseen * (linear_variance / N + 2 * unseen * pairs / N**2), choice.floor_tau, cells.tau)
