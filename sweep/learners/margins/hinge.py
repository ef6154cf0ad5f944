"""The support vector machine, which is the learner for the hinge loss.

It minimises (1/N) Σ max(0, 1 − yᵢ w·φᵢ) + λ‖w‖². Divided by 2λ, that is ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ w·φᵢ), where each
row's cost Cᵢ is its weight over 2Nλ. The solution is w = Σ αᵢyᵢφᵢ, with a multiplier αᵢ in [0, Cᵢ] for each row.

The solver is the augmented Lagrangian method with Newton steps, and each ridge starts from the solution at the next
larger one. scikit-learn's `LinearSVC` solves the same problem, but at small ridges it stops far from the minimum.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.optimize import brentq

from sweep.arrays import Array
from sweep.learners.margins.base import SignLearner

GAP_GOAL = 1e-10
"""The solver stops when the duality gap, which bounds the distance from the minimum, is this share of the objective."""
GAP_LIMIT = 1e-6
"""A solution with a larger gap than this is discarded. Round-off causes that only at very small ridges."""
ROUNDS = 30
NEWTON_STEPS = 100
PENALTY_GROWTH = 5
RIDGE_STEP = 10
"""The solver passes through extra ridges, so that each is at most this many times smaller than the one before."""


@dataclass(frozen=True)
class Machine:
    """A support vector machine at one ridge."""

    coefficients: Array
    multipliers: Array
    """The multiplier of each row. The rows whose multipliers are positive are the support vectors."""


class Hinge(SignLearner):
    """The support vector machine. Its coefficients are NaN at ridge 0, and at a ridge that is lost in round-off."""

    @staticmethod
    def fit_output(features: Array, signs: Array, weights: Array | None, ridges: Array) -> Array:
        """Return the coefficients over (ridge, feature) for one column of labels, which are −1 or 1."""
        missing = np.full(features.shape[1], np.nan)
        machines = hinge_path(features, signs, ridges, weights)
        return np.array([missing if machine is None else machine.coefficients for machine in machines])


def hinge_path(features: Array, signs: Array, ridges: Array, weights: Array | None = None) -> list[Machine | None]:
    """Return the support vector machine at each ridge, or None where it cannot be found. Weights have a mean of 1."""
    size, rank = features.shape
    signed = features * signs[:, None]
    shares = (np.ones(size) if weights is None else weights) / (2 * size)
    # At a ridge above the features' squared length, the solution is close to 0.
    reached = max(float(np.vecdot(signed, signed).mean()), np.finfo(float).tiny)
    machine = Machine(np.zeros(rank), np.zeros(size))
    found: dict[float, Machine] = {}
    for ridge in np.unique(ridges[ridges > 0])[::-1]:
        while ridge not in found:
            reached = max(ridge, reached / RIDGE_STEP)
            solved = HingeProblem.of(signed, shares / reached).solve(machine)
            if solved is None:
                return [found.get(wanted) for wanted in ridges]
            machine = found[reached] = solved
    return [found.get(wanted) for wanted in ridges]


@dataclass(frozen=True)
class HingeProblem:
    """The problem at one ridge."""

    signed: Array
    """Each row's features times its label, over (row, feature)."""
    costs: Array
    squared_lengths: Array

    @classmethod
    def of(cls, signed: Array, costs: Array) -> Self:
        """Describe the problem with these signed features and costs."""
        return cls(signed, costs, np.vecdot(signed, signed))

    def solve(self, start: Machine) -> Machine | None:
        """Return the solution, starting from that of a similar problem, or None if round-off hides it."""
        machine = Machine(start.coefficients, np.minimum(start.multipliers, self.costs))
        penalty = max(10 * machine.multipliers.mean(), 1 / (1 / self.costs.max() + self.squared_lengths.mean()))
        best, least_gap = None, GAP_LIMIT
        for _ in range(ROUNDS):
            try:
                machine = self.improve(machine, penalty)
            except LinAlgError:
                break
            gap = self._gap(machine)
            if gap <= least_gap:
                best, least_gap = machine, gap
            elif best is not None:
                break
            if gap <= GAP_GOAL:
                break
            penalty *= PENALTY_GROWTH
        return best

    def _gap(self, machine: Machine) -> float:
        """Return the difference between the primal and dual objectives, as a share of the primal one."""
        coefficients, combined = machine.coefficients, machine.multipliers @ self.signed
        primal = coefficients @ coefficients / 2 + self.costs @ np.maximum(1 - self.signed @ coefficients, 0)
        return float(1 - (machine.multipliers.sum() - combined @ combined / 2) / primal)

    def improve(self, machine: Machine, penalty: float, tolerance: float = 0.01) -> Machine:
        """Minimise the augmented Lagrangian over the coefficients, and update the multipliers.

        With multipliers of 0 and infinite costs, that is ‖w‖² plus `penalty` times the squared hinge losses.
        """
        coefficients = machine.coefficients
        unclipped = machine.multipliers + penalty * (1 - self.signed @ coefficients)
        for _ in range(NEWTON_STEPS):
            multipliers = unclipped.clip(0, self.costs)
            gradient = coefficients - multipliers @ self.signed
            change = multipliers - machine.multipliers
            if gradient @ gradient <= max(tolerance * change @ change / penalty, 1e-24 * coefficients @ coefficients):
                break
            direction = _newton_direction(self.signed[(unclipped > 0) & (unclipped < self.costs)], gradient, penalty)
            margin_changes = self.signed @ direction
            step = self._step(coefficients, direction, unclipped, margin_changes, penalty)
            if step == 0:
                break
            coefficients = coefficients + step * direction
            unclipped = unclipped - step * penalty * margin_changes
        return Machine(coefficients, unclipped.clip(0, self.costs))

    def _step(self, start: Array, direction: Array, unclipped: Array, margin_changes: Array, penalty: float) -> float:
        """Return about the best share of a Newton step to take, or 0 if the step does not descend."""
        along, squared_length, shifts = start @ direction, direction @ direction, penalty * margin_changes

        def slope(step: float) -> float:
            multipliers = (unclipped - step * shifts).clip(0, self.costs)
            return float(along + step * squared_length - multipliers @ margin_changes)

        initial = slope(0)
        if not initial < 0:
            return 0.0
        return 1.0 if slope(1) <= -1e-3 * initial else float(brentq(slope, 0, 1, xtol=1e-14, rtol=1e-2))


def _newton_direction(on_margin: Array, gradient: Array, penalty: float) -> Array:
    """Solve (I + penalty × ZᵀZ) d = −gradient, where Z is `on_margin`, through the smaller of ZᵀZ and ZZᵀ."""
    count, rank = on_margin.shape
    if count == 0:
        return -gradient
    is_wide = count < rank
    matrix = on_margin @ on_margin.T if is_wide else on_margin.T @ on_margin
    matrix.flat[:: len(matrix) + 1] += 1 / penalty
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    if is_wide:
        return cho_solve(factor, on_margin @ gradient, check_finite=False) @ on_margin - gradient
    return cho_solve(factor, gradient / -penalty, check_finite=False)
