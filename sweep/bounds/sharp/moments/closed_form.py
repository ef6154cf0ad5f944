"""Ceilings on the moments of a basis that has closed forms, by the inequalities of Hölder and Minkowski."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import Cells, Expectations
from sweep.bounds.sharp.moments.base import (
    BiasStatistic,
    Moments,
    ResidualGuide,
    ResidualMoments,
    Transform,
    VarianceStatistic,
    even_transform,
)
from sweep.bounds.sharp.moments.rule import RuleMoments
from sweep.problems.closed_forms import ClosedForms
from sweep.problems.problem import Problem


def _transforms(forms: ClosedForms, filters: Array) -> Iterator[Transform]:
    # The gain is convex, so by Jensen's inequality the mean leverage under any tilt may stand for every input's.
    return (partial(even_transform, leverage) for leverage in forms.tilted_leverage(filters, 2))


class ExactRuleMoments(RuleMoments):
    """The moments from a rule that is exact for polynomials. The gain is not one, so floors use the closed forms."""

    def __init__(self, problem: Problem, rank: int, rule: tuple[Array, Array], forms: ClosedForms) -> None:
        super().__init__(problem, rank, rule)
        self.forms = forms

    def transforms(self, filters: Array) -> Iterator[Transform]:
        return _transforms(self.forms, filters)


class ClosedFormMoments(Moments):
    """The moments of a problem whose target is a series in the basis, with the `target_coefficients`."""

    def __init__(self, problem: Problem, rank: int, forms: ClosedForms, target_coefficients: Array) -> None:
        super().__init__(problem, rank)
        self.forms = forms
        tail = np.concatenate([np.zeros(rank), target_coefficients[rank:] / self.target_scale])
        self._tail_squares = np.add.reduceat(tail**2, forms.starts)
        members = self.groups.by_mode(np.eye(len(self.groups.sizes)))
        self.group_spreads = forms.leverage_spread(members, 2)
        self.group_ceilings = forms.tilted_leverage(members, 2)

    def fourth_norm(self, coefficients: Array, tail_weight: Array | float = 0.0) -> Array:
        """Return a ceiling on (E f⁴)^¼, where f has these coefficients, plus `tail_weight` times the target's tail."""
        starts = self.forms.starts[self.forms.starts < self.rank]
        squares = np.multiply.outer(np.broadcast_to(tail_weight, coefficients.shape[:-1]) ** 2, self._tail_squares)
        squares[..., : len(starts)] += np.add.reduceat(coefficients**2, starts, axis=-1)
        return self.forms.fourth_norm(np.sqrt(squares))

    def transforms(self, filters: Array) -> Iterator[Transform]:
        return _transforms(self.forms, filters)

    def residual(self, ridges: Array) -> "ClosedFormResidual":
        return ClosedFormResidual(self, *self.ridge_fit(ridges))

    @cached_property
    def leverage_products(self) -> Array:
        return np.outer(self.groups.sizes, self.groups.sizes) + np.diag(self.group_spreads**2)

    def variance_expectations(self, statistic: VarianceStatistic, cells: Cells) -> Expectations:
        U, V, N, spread = statistic.U, statistic.V, cells.sizes, self.forms.leverage_spread
        trace_U, trace_V = U.sum(axis=-1), V.sum(axis=-1)
        # The product k_U·k_V is its tangent at the mean, plus the product of the two deviations from the mean.
        tangent = statistic.F + (trace_U[..., None] * V + trace_V[..., None] * U - 2 * U * V) / N[:, None]

        def pair_square(A: Array, B: Array) -> Array:
            """Return a ceiling on E[k_A²·k_{B²}]."""
            square_of_A = (A.sum(axis=-1) + spread(A, 4)) ** 2
            return square_of_A * np.hypot(np.vecdot(B, B), spread(B * B, 2))

        return Expectations(
            diagonal_mean=trace_U * trace_V + spread(U, 2) * spread(V, 2) - np.vecdot(U, V),
            linear_variance=(spread(tangent, 2) + spread(U, 4) * spread(V, 4) / N) ** 2,
            pair_square=np.minimum(pair_square(U, V), pair_square(V, U)),
        )


class ClosedFormResidual(ResidualMoments):
    """The moments of the residual r, and of u = ψᵀPv, at some ridges. Both are series in the basis."""

    def __init__(self, moments: ClosedFormMoments, missed: Array, filtered: Array) -> None:
        """`missed` and `filtered` are v and Pv, over (ridge, mode)."""
        self.moments, self.missed, self.filtered = moments, missed, filtered
        uu, ur = np.vecdot(filtered, filtered), np.vecdot(filtered, missed)
        rr = moments.tail + np.vecdot(missed, missed)
        u_norm, r_norm = moments.fourth_norm(filtered), moments.fourth_norm(missed, 1.0)
        ceilings = moments.group_ceilings[:, None]
        self.guide = ResidualGuide(
            second=ceilings * np.column_stack([uu, ur, rr])[:, None],
            fourth=ceilings * np.column_stack([u_norm, r_norm])[:, None] ** 4,
            unevenness=(r_norm**2 / np.maximum(rr, 1e-300))[:, None],
            covariances=np.array([(u_norm * r_norm) ** 2 - ur**2, u_norm * r_norm**3 - ur * rr, r_norm**4 - rr**2]),
        )

    def expectations(self, statistic: BiasStatistic, cells: Cells) -> Expectations:
        moments, forms, fourth_norm = self.moments, self.moments.forms, self.moments.fourth_norm
        K, c, square_weight = statistic.K, statistic.residual_weight, statistic.square_weight
        v, filtered, N = self.missed[:, None], self.filtered[:, None], cells.sizes
        rho_square = np.vecdot(statistic.centre, statistic.centre) + c**2 * moments.tail
        rho_norm = fourth_norm(statistic.centre, c)
        leveraged_mean = np.minimum(
            forms.tilted_leverage(K, 2) * rho_square,
            K.sum(axis=-1) * rho_square + forms.leverage_spread(K, 2) * rho_norm**2,
        )
        # The linear part is r·a + u·b + ρ²k_K/N, for two more series a and b.
        b = 2 * K * (statistic.shift - statistic.centre / N[:, None])
        a = square_weight[..., None] * v - 2 * filtered + c[..., None] * b
        mean_ra = np.vecdot(v, a) + square_weight * moments.tail
        linear_sd = (
            _sd_of_product(fourth_norm(v, 1.0), fourth_norm(a, square_weight), mean_ra)
            + _sd_of_product(fourth_norm(filtered), fourth_norm(b), np.vecdot(filtered, b))
            + forms.tilted_leverage(K, 4) * rho_norm**2 / N
        )
        return Expectations(
            diagonal_mean=leveraged_mean - np.vecdot(K, statistic.centre**2),
            linear_variance=linear_sd**2,
            pair_square=forms.tilted_leverage(K * K, 4) * rho_norm**4,
        )


def _sd_of_product(first_norm: Array, second_norm: Array, mean: Array) -> Array:
    """Return a ceiling on the standard deviation of a product, from its mean and its factors' fourth norms."""
    return np.sqrt(np.maximum((first_norm * second_norm) ** 2 - mean**2, 0))
