"""The moments of the residual, as weighted sums over the nodes of a rule."""

from collections.abc import Iterator
from math import comb

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Expectations
from sweep.bounds.sharp.groups import ModeGroups
from sweep.bounds.sharp.limits import LEADING_MODES
from sweep.bounds.sharp.moments.base import BiasStatistic, ResidualGuide, ResidualMoments
from sweep.bounds.sharp.moments.nodes import NodeBlock, Nodes


class RuleResidual(ResidualMoments):
    """The moments of the residual r, and of u = ψᵀPv, at some ridges.

    Each cell needs moments of ρ = u + c·r for its own c. Expanding the powers of ρ gives moments that serve every N.
    """

    def __init__(self, nodes: Nodes, tail_values: Array, groups: ModeGroups, missed: Array, filtered: Array) -> None:
        """`missed` and `filtered` are v and Pv, over (ridge, mode)."""
        self.nodes, self.tail_values, self.missed, self.filtered = nodes, tail_values, missed, filtered
        ridges, rank = missed.shape
        self.leading = min(rank, LEADING_MODES)
        self.pairs = first, second = np.triu_indices(self.leading)
        by_mode, by_pair = np.zeros((8 * ridges, rank)), np.zeros((3 * ridges, len(first)))
        means, by_group = np.zeros((8, ridges)), np.zeros((ridges, len(groups.sizes)))
        for block, u, r in self._blocks():
            uu, ur, rr = u * u, u * r, r * r
            powers = np.array([uu, ur, rr, uu * uu, uu * ur, uu * rr, ur * rr, rr * rr]) * block.weights
            means += powers.sum(axis=-1)
            by_mode += powers.reshape(8 * ridges, -1) @ block.squares.T
            by_pair += powers[:3].reshape(3 * ridges, -1) @ (block.modes[first] * block.modes[second]).T
            by_group += powers[7] @ groups.sums(block.squares, axis=0).T ** 2
        by_mode = by_mode.reshape(8, ridges, rank).swapaxes(0, 1)
        self.second, self.fourth = by_mode[:, :3], by_mode[:, 3:]
        """E[u^(d−i)·r^i·ψ_k²] for the degrees d = 2 and d = 4, over (ridge, i, mode)."""
        self.by_pair = by_pair.reshape(3, ridges, -1).swapaxes(0, 1)
        """E[u^(2−i)·r^i·ψ_j·ψ_k] for the pairs j ≤ k of leading modes, over (ridge, i, pair)."""

        grouped = groups.sums(by_mode).swapaxes(1, 2)
        _, ur, rr, _, _, uurr, urrr, rrrr = means
        self.guide = ResidualGuide(
            second=grouped[..., :3],
            fourth=grouped[..., [3, 7]],
            unevenness=np.sqrt(by_group) / np.maximum(grouped[..., 2], 1e-300),
            covariances=np.array([uurr - ur**2, urrr - ur * rr, rrrr - rr**2]),
        )

    def _blocks(self) -> Iterator[tuple[NodeBlock, Array, Array]]:
        """Yield each block of nodes with u and r there, over (ridge, node)."""
        for block in self.nodes:
            yield block, self.filtered @ block.modes, self.missed @ block.modes + self.tail_values[block.span]

    def expectations(self, statistic: BiasStatistic, cells: Cells) -> Expectations:
        K, c = statistic.K, statistic.residual_weight
        linear_variance, diagonal_square = self._sum_over_nodes(statistic, cells)
        return Expectations(
            diagonal_mean=np.vecdot(K, _binomial_terms(c, 2) @ self.second - statistic.centre**2),
            linear_variance=linear_variance,
            pair_square=self._pair_square(K, c),
            diagonal_square=diagonal_square,
        )

    def _sum_over_nodes(self, statistic: BiasStatistic, cells: Cells) -> tuple[Array, Array]:
        """Return the variance of the linear part of Q_b, and the mean of h₀(x, x)²."""
        K, weight = statistic.K, cells.diagonal_weight[:, None]
        c, square_weight = statistic.residual_weight[..., None], statistic.square_weight[..., None]
        series = (2 * K * (statistic.shift - weight * statistic.centre)).reshape(c.size, -1)
        sums = np.zeros((3, *K.shape[:-1]))
        for block, u, r in self._blocks():
            u, r = u[:, None], r[:, None]
            rho = u + c * r
            diagonal = (K.reshape(c.size, -1) @ block.squares).reshape(rho.shape) * rho * rho
            linear = (series @ block.modes).reshape(rho.shape) * rho
            linear += weight * diagonal
            linear += square_weight * r**2
            linear -= 2 * r * u
            sums += [integrand @ block.weights for integrand in (linear, linear**2, diagonal**2)]
        return sums[1] - sums[0] ** 2, sums[2]

    def _pair_square(self, K: Array, c: Array) -> Array:
        """Return a ceiling on E h₀² = Σ K_j·K_k·A_jk², where A = E[ρ²ψψᵀ]. K never rises along the modes."""
        leading, (first, second) = self.leading, self.pairs
        # By Bessel's inequality, row j of A has squares that add up to at most E[ρ⁴ψ_j²].
        row_ceilings = _binomial_terms(c, 4) @ self.fourth
        K_leading, K_rest = K[..., :leading], K[..., leading:]
        squares = np.empty((*c.shape, leading, leading))
        squares[..., first, second] = squares[..., second, first] = (_binomial_terms(c, 2) @ self.by_pair) ** 2
        among_leading = np.vecdot(K_leading, np.vecdot(squares, K_leading[..., None, :]))
        beyond = np.maximum(row_ceilings[..., :leading] - squares.sum(axis=-1), 0)
        cross_weights = K_leading * np.minimum(K_leading, 2 * K_rest.max(axis=-1, keepdims=True, initial=0))
        return among_leading + np.vecdot(cross_weights, beyond) + np.vecdot(K_rest**2, row_ceilings[..., leading:])


def _binomial_terms(c: Array, degree: int) -> Array:
    """Return the coefficient of each u^(degree−i)·r^i in (u + c·r)^degree, along a new last axis."""
    return np.stack([comb(degree, power) * c**power for power in range(degree + 1)], axis=-1)
