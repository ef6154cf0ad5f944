"""The search for a bound's parameters, in every cell at once. Any parameters give a true bound, so it may be rough."""

from collections.abc import Callable, Sequence

import numpy as np

from sweep.arrays import Array
from sweep.bounds.sharp.cells import cantelli_factor
from sweep.bounds.sharp.floors import Floors

STARTING_FLOORS = 16
"""The number of floors from which a search may begin."""
ROUNDS = ((1.0, 2), (1.0, 1), (0.5, 1), (0.25, 1))
"""For each round of a search, the factor on its steps and the number of floors by which it moves."""
RESOLUTION = 1e-4
"""Estimates that differ by a smaller share than this count as equal, so that round-off decides no choice."""
OTHER_FLOOR_SHARE = 0.35
"""The share of τ that the search for one statistic leaves for the floor of the other."""

Estimate = Callable[[Array], Array]
"""A function from parameters, over (parameter, ridge, N, candidate), to a rough bound for each candidate."""


def minimise(estimate: Estimate, floors: Floors, starts: Sequence[Sequence[float]], steps: Sequence[float]) -> Array:
    """Return the best parameters that searches along one parameter at a time find, over (parameter, ridge, N, 1).

    The first parameter is the number of a floor. Each of `starts` has values for the others, and begins one search at
    the floor that suits it best. `steps` has the first step length of each of those others.
    """
    numbers = floors.spread_numbers(STARTING_FLOORS)
    candidates = np.stack([np.broadcast_arrays(numbers, *start) for start in starts], axis=-2)[:, None]
    best, least = _best_candidates(estimate, candidates)
    for scale, floor_step in ROUNDS:
        for parameter, step in enumerate([floor_step, *(scale * step for step in steps)]):
            neighbours = np.stack([best, best], axis=-1)
            neighbours[parameter] += [-step, step]
            found, score = _best_candidates(estimate, neighbours)
            best, least = np.where(score < least, found, best), np.minimum(score, least)
    return np.take_along_axis(best, least.argmin(axis=-1, keepdims=True)[None], axis=-1)


def _best_candidates(estimate: Estimate, candidates: Array) -> tuple[Array, Array]:
    """Return each search's best candidate and its rounded score. The last two axes are the search and the candidate."""
    estimates = estimate(candidates.reshape(*candidates.shape[:3], -1))
    scores = np.fmin(np.round(np.log(estimates) / RESOLUTION), np.inf)
    scores = scores.reshape(*scores.shape[:2], *candidates.shape[3:])
    at = scores.argmin(axis=-1, keepdims=True)
    return np.take_along_axis(candidates, at[None], axis=-1)[..., 0], np.take_along_axis(scores, at, axis=-1)[..., 0]


def rough_bound(mean: Array, variance: Array, floor_tau: Array, tau: float) -> Array:
    """Return the bound that follows from estimates of a statistic's mean and variance."""
    return mean + cantelli_factor((1 - OTHER_FLOOR_SHARE) * tau - floor_tau) * np.sqrt(np.abs(variance))


def logistic(x: Array) -> Array:
    """Map any number into the interval from 0 to 1, so that a search needs no limits."""
    return 1 / (1 + np.exp(-x))
