"""Moments as weighted sums over the nodes of a quadrature rule, or over the rows of a table."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Expectations
from sweep.bounds.sharp.limits import MAX_MATRIX_RANK, heavy_node_count
from sweep.bounds.sharp.moments.base import CENTRE_FACTOR, Moments, Transform, VarianceStatistic, even_transform, gain
from sweep.bounds.sharp.moments.nodes import Nodes
from sweep.bounds.sharp.moments.rule_residual import RuleResidual
from sweep.problems.problem import Problem

EVEN_LEVERAGE = 1.02
"""Where no leverage is above this many times the mean, the greatest leverage gives as good a floor."""


class RuleMoments(Moments):
    """The moments of a problem that has a quadrature rule."""

    def __init__(self, problem: Problem, rank: int, rule: tuple[Array, Array]) -> None:
        super().__init__(problem, rank)
        basis = problem.basis
        self.target_nodes = Nodes(basis, rank, *basis.refined(*rule))
        # Moments that do not involve the target can use the basis's own rule, which has far fewer nodes.
        own_rule = basis.quadrature(rank)
        self.nodes = self.target_nodes if own_rule is None else Nodes(basis, rank, *basis.refined(*own_rule))
        if problem.finite:
            self.population = len(self.nodes.weights)

    def transforms(self, filters: Array) -> Iterator[Transform]:
        dimensions = filters.sum(axis=1)
        # A node's excess is the most, over the filters, by which its leverage exceeds the mean leverage.
        relative = filters / dimensions[:, None]
        excess = np.concatenate([(relative @ block.squares).max(axis=0) for block in self.nodes])
        if self.rank > MAX_MATRIX_RANK or excess.max() <= EVEN_LEVERAGE:
            yield from (partial(even_transform, excess.max() * dimension) for dimension in dimensions)
            return
        heavy = np.argsort(excess)[-heavy_node_count(self.rank) :]
        modes = self.problem.basis.features(self.nodes.inputs[heavy], self.rank)
        # With no light nodes, any leverage can stand for theirs.
        light_excess = excess[heavy[0]] if len(heavy) < len(excess) else 0.0
        for leverages, dimension in zip(filters @ modes**2, dimensions, strict=True):
            yield partial(_matrix_transform, modes, self.nodes.weights[heavy], leverages, light_excess * dimension)

    def residual(self, ridges: Array) -> RuleResidual:
        return RuleResidual(self.target_nodes, self._tail_values, self.groups, *self.ridge_fit(ridges))

    @cached_property
    def _tail_values(self) -> Array:
        """The part of the target outside the span of the modes, at each node."""
        nodes = self.target_nodes
        if self.tail == 0:
            return np.zeros(len(nodes.weights))
        inside = np.concatenate([self.coefficients @ block.modes for block in nodes])
        return self.problem.target(nodes.inputs) / self.target_scale - inside

    @cached_property
    def leverage_products(self) -> Array:
        products = np.zeros((len(self.groups.sizes),) * 2)
        for block in self.nodes:
            leverages = self.groups.sums(block.squares, axis=0)
            products += leverages * block.weights @ leverages.T
        return products

    def variance_expectations(self, statistic: VarianceStatistic, cells: Cells) -> Expectations:
        U, V, weight = statistic.U, statistic.V, cells.diagonal_weight[:, None]
        diagonals = np.array([statistic.F - 2 * weight * U * V, U, V, U**2, V**2])
        sums = np.zeros((6, *U.shape[:-1]))
        for block in self.nodes:
            linear, k_U, k_V, k_UU, k_VV = _leverages(diagonals, block.squares)
            product = k_U * k_V
            linear += weight * product
            integrands = product, product**2, linear, linear**2, k_V**2 * k_UU, k_U**2 * k_VV
            sums += [integrand @ block.weights for integrand in integrands]
        product_mean, product_square, linear_mean, linear_square, *pair_squares = sums
        return Expectations(
            diagonal_mean=product_mean - np.vecdot(U, V),
            linear_variance=linear_square - linear_mean**2,
            pair_square=np.minimum(*pair_squares),
            diagonal_square=product_square,
        )


def _leverages(diagonals: Array, squares: Array) -> Array:
    """Return k_A at each node for each diagonal matrix A, in one matrix product."""
    return (diagonals.reshape(-1, len(squares)) @ squares).reshape(*diagonals.shape[:-1], -1)


def _matrix_transform(
    modes: Array, weights: Array, leverages: Array, light_leverage: float, theta: float, kept_share: float
) -> tuple[float, Array]:
    """Return c and a matrix below H, from the heavy nodes. Every other node has at most `light_leverage`."""
    gains, light_gain = gain(theta * leverages, kept_share), gain(theta * light_leverage, kept_share)
    losses = weights * np.maximum(light_gain - gains, 0)
    scaled = modes * np.sqrt(losses)
    return CENTRE_FACTOR * (light_gain - losses.sum()), light_gain * np.eye(len(modes)) - scaled @ scaled.T
