"""The statistic Q_b, which is at least the bias: step 2 of `docs/sharp.md`."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Summary
from sweep.bounds.sharp.floors import Floors
from sweep.bounds.sharp.moments.base import BiasStatistic, Moments, ResidualMoments
from sweep.bounds.sharp.search import logistic, minimise, rough_bound

MAX_FLOOR_SHARE = 0.35
"""The greatest share of τ that the floor may use."""
STEPS = (1.2, 1.2, 0.8, 1.5)
"""The search's first step in each of the parameters that `_choice` reads, after the floor."""


class BiasChoice(NamedTuple):
    """The free numbers of the proof. The matrix L is `gram_level`·I + `spare_ridge`·Λ⁻¹."""

    m: Array
    nu: Array
    gram_level: Array
    spare_ridge: Array
    floor_tau: Array

    def K(self, eigenvalues: Array) -> Array:
        """Return the diagonal of (νL − I)⁻¹, along a new last axis."""
        offset, slope = self.nu * self.gram_level - 1, self.nu * self.spare_ridge
        return 1 / (offset[..., None] + slope[..., None] / eigenvalues)


def bias_summary(moments: Moments, residual: ResidualMoments, floors: Floors, cells: Cells) -> Summary:
    """Return the mean and the spread of a good statistic Q_b in each cell, for the target at its true scale."""
    choice = choose_bias(moments, residual, floors, cells)
    constant, statistic = bias_statistic(moments, cells, choice)
    mean, sd = cells.mean_and_sd(constant, residual.expectations(statistic, cells))
    return Summary(mean * moments.target_scale**2, sd * moments.target_scale**2, choice.floor_tau)


def bias_statistic(moments: Moments, cells: Cells, choice: BiasChoice) -> tuple[Array, BiasStatistic]:
    """Return Q₀, which is the value of Q_b at the population's moments, and the parameters of Q_b."""
    missed, filtered = (values[:, None] for values in moments.ridge_fit(cells.ridges))
    K = choice.K(moments.eigenvalues)
    residual_weight, square_weight = choice.nu * choice.m / 2, choice.nu * (1 - choice.m) / 4
    shift, centre = -2 * square_weight[..., None] * missed, filtered + residual_weight[..., None] * missed
    constant = (1 + square_weight) * (moments.tail + np.vecdot(missed, missed)) + np.vecdot(K, shift**2)
    return constant, BiasStatistic(K, residual_weight, square_weight, shift, centre)


def choose_bias(moments: Moments, residual: ResidualMoments, floors: Floors, cells: Cells) -> BiasChoice:
    """Search for the free numbers that give the least bound in each cell."""
    starts = [(0, m_odds, 0, 0) for m_odds in (0, 3)]
    choice_of = partial(_choice, floors, cells, moments.eigenvalues[0])
    missed_squares = moments.groups.sums(moments.ridge_fit(cells.ridges)[0] ** 2)

    def estimate(parameters: Array) -> Array:
        return _estimate(moments, residual, missed_squares, cells, choice_of(parameters))

    best = minimise(estimate, floors, starts, STEPS)
    return BiasChoice(*(field[..., 0] for field in choice_of(best)))


def _choice(floors: Floors, cells: Cells, top_eigenvalue: float, parameters: Array) -> BiasChoice:
    """Turn the search's parameters into valid free numbers. Apart from the floor, zeros give a typical good choice."""
    floor_number, spent_odds, m_odds, log_slack, tau_odds = parameters
    ridge = cells.ridges[:, None, None]
    floor_tau = cells.tau * MAX_FLOOR_SHARE * logistic(tau_odds)
    alpha, s = floors.numbered(floor_number).at(floor_tau)
    # The floor is scaled down until its term in Λ⁻¹ uses up only a part of the ridge.
    affordable = np.where(s > 0, logistic(spent_odds + 1.4) * ridge / s, 1)
    # The best m is near that factor, and near 0 without a floor. The 1.02 lets the search reach m = 1.
    typical_m = np.clip(np.where(alpha > 0, affordable, ridge / top_eigenvalue / 100), 1e-100, 0.7)
    m = np.minimum(1.02 * logistic(m_odds + np.log(typical_m / (1 - typical_m))), 1)
    scale = np.where(alpha > 0, np.minimum(affordable, m), 0)
    gram_level, spare_ridge = scale * alpha, ridge - scale * s
    slack = np.maximum(np.exp(log_slack) * np.maximum(m, 0.01), 1e-4)
    nu = (1 + slack) / (gram_level + spare_ridge / top_eigenvalue)
    return BiasChoice(*np.broadcast_arrays(m, nu, gram_level, spare_ridge, floor_tau))


def _estimate(
    moments: Moments, residual: ResidualMoments, missed_squares: Array, cells: Cells, choice: BiasChoice
) -> Array:
    """Return roughly how far each candidate's bound lies above the bias of the population's ridge fit."""
    guide, groups = residual.guide, moments.groups
    N, unseen = cells.sizes[:, None], cells.unseen_share[:, None]
    c, spare = choice.nu * choice.m / 2, choice.nu * (1 - choice.m)
    K = choice.K(groups.eigenvalues)

    def weighted_sums(weights: Array, *by_group: Array) -> Array:
        """Return the sums over groups of `weights` times each moment, over (moment, ridge, N, candidate)."""
        sums = weights.reshape(len(K), -1, K.shape[-1]) @ np.dstack(by_group)
        return np.moveaxis(sums, -1, 0).reshape(-1, *c.shape)

    uneven = guide.second * guide.unevenness[..., None]
    uu, ur, rr, uneven_uu, uneven_ur, uneven_rr, missed = weighted_sums(K, guide.second, uneven, missed_squares)
    u4, r4, missed_rr = weighted_sums(K * K, guide.fourth, missed_squares * guide.second[..., 2] / groups.sizes)
    diagonal_mean = (uu + c * (2 * ur + c * rr)) / N
    diagonal_square = ((uneven_uu + c * (2 * uneven_ur + c * uneven_rr)) / N) ** 2
    var_ur, cov, var_rr = guide.covariances[..., None, None]
    linear = 4 * var_ur - spare * cov + spare**2 * (var_rr / 16 + c**2 * missed_rr)
    linear += diagonal_square - diagonal_mean**2
    # The exact mean of h₀² is typically this share of its simple ceiling.
    pairs = 0.6 * np.square(np.square(np.sqrt(np.sqrt(u4)) + c * np.sqrt(np.sqrt(r4))))
    residual_square = moments.tail + missed_squares.sum(axis=1)[:, None, None]
    mean = spare / 4 * (residual_square + spare * missed) + unseen * diagonal_mean
    return rough_bound(mean, unseen * (linear / N + 2 * unseen * pairs / N**2), choice.floor_tau, cells.tau)
