"""The bounds on a perceptron's mistakes, at the best margins that a sample allows.

Let R be the greatest length of a row's features. A direction u and a margin γ are written together as w = u/γ. The
shortfalls from that margin are then γξ, where ξᵢ = max(0, 1 − yᵢ w·φᵢ). Every w gives a true bound, so a search that
stops early only makes it looser.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError

from sweep.arrays import Array
from sweep.learners.margins.hinge import HingeProblem, Machine

PENALTY_GROWTH = 3
GREATEST_PENALTY = 1e12
"""The search ends at this penalty times 1/R². A margin below about 10⁻⁶R may be understated or missed."""
SHORTFALL_GOAL = 1e-5
TOLERANCE = 1e-8


class MistakeBounds(NamedTuple):
    """The most mistakes that a perceptron can make on a sample."""

    every_pass: float
    """Novikoff's (R/γ)², for any number of passes. It is NaN where no margin was found to separate the labels."""
    first_pass: float
    """Freund and Schapire's ((R + D)/γ)², which is (R‖w‖ + ‖ξ‖)², for one pass."""


def mistake_bounds(features: Array, signs: Array) -> MistakeBounds:
    """Return both bounds, as the least over the w that minimise ‖w‖² + σ‖ξ‖² for rising penalties σ.

    The best w for one pass is among those, and they tend to the widest margin if there is one.
    """
    size, rank = features.shape
    problem = HingeProblem.of(features * signs[:, None], np.full(size, np.inf))
    squared_radius = float(problem.squared_lengths.max())
    every_pass, first_pass = np.nan, float(size)
    coefficients, penalty = np.zeros(rank), 0.1 / size
    while squared_radius > 0 and penalty <= GREATEST_PENALTY:
        try:
            found = problem.improve(Machine(coefficients, np.zeros(size)), penalty / squared_radius, TOLERANCE)
        except LinAlgError:
            break
        coefficients, penalty = found.coefficients, penalty * PENALTY_GROWTH
        margins, length = problem.signed @ coefficients, np.sqrt(squared_radius * coefficients @ coefficients)
        first_pass = min(first_pass, (length + np.linalg.norm(np.maximum(1 - margins, 0))) ** 2)
        if margins.min() > 0:
            every_pass = np.fmin(every_pass, (length / margins.min()) ** 2)
        if margins.min() > 1 - SHORTFALL_GOAL:
            break
    return MistakeBounds(float(every_pass), float(np.fmin(first_pass, every_pass)))
