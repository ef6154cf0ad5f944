"""Forecasting a learning curve between and beyond its measured points, with its uncertainty.

The curve is modelled as floor + b·(N + N₀)^−α, which falls to its floor as a power α of N once N is past N₀.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, softmax

from sweep.arrays import Array

EXPONENTS = np.geomspace(0.25, 2, 10)
"""The candidates for the exponent α."""
OFFSETS = np.array([0, 1 / 32, 1 / 8])
"""The candidates for N₀, as shares of the largest N. A curve is nearly flat below N₀."""
FLOOR_SHARES = expit(np.linspace(-5, 6, 23))
"""The candidates for the floor, from the lowest that is possible (0) to the error at the largest N (1)."""
DRIFT, LEAST_DRIFT = 0.25, 0.005
"""As N doubles, a real log error strays from the formula by DRIFT times the formula's fall, plus LEAST_DRIFT."""
LEVEL_VARIANCE = 100.0
"""The prior variance of the log error's level, which is wide enough for the measurements alone to decide it."""
CLOSEST_RATIO, STEPS_PER_DOUBLING = 1.15, 32
"""The least ratio between two measured N that are both used, and the number of forecasts for each doubling of N."""


@dataclass(frozen=True)
class Forecast:
    """The chance that the error is at most a target, by each of the rising `sizes` and in the limit of large N."""

    sizes: Array
    chances: Array
    chance_in_the_limit: float

    def first_size(self, chance: float) -> float | None:
        """Return the least N that reaches the target with this chance, if one of `sizes` does."""
        enough = self.sizes[self.chances >= chance]
        return float(enough[0]) if len(enough) else None


def forecast(sizes: Array, errors: Array, covariance: Array, lowest_floor: float, target: float, last: int) -> Forecast:
    """Forecast from the first of the rising `sizes` to N = `last`, given the covariance of the `errors`' logarithms.

    The log error is that of floor + b·(N + N₀)^−α, plus a random walk in log N for what the formula misses. Each
    candidate (floor, N₀, α) is thus a Gaussian process, and they are averaged by their posterior probabilities.
    """
    kept = _spaced(sizes)
    sizes, errors, covariance = sizes[kept], errors[kept], covariance[np.ix_(kept, kept)]
    steps = int(STEPS_PER_DOUBLING * np.log2(last / sizes[0])) + 1
    grid = np.union1d(np.geomspace(sizes[0], last, steps), sizes)
    measured = np.searchsorted(grid, sizes)
    level = np.average(errors[-2:], weights=1 / covariance.diagonal()[-2:])
    curves, floors, priors = _candidates(grid / sizes[-1], min(lowest_floor / level, FLOOR_SHARES[-1]))
    walk_variance = _walk_variance(grid / sizes[-1], curves) + LEVEL_VARIANCE

    # Each process is conditioned on the measurements. In the subscripts, c is a candidate, g a point of the grid, and
    # i and j are measured points.
    cross = np.minimum(walk_variance[:, measured, None], walk_variance[:, None, :])
    joint = cross[:, :, measured] + covariance
    residuals = np.log(errors / errors[-1]) - curves[:, measured]
    inverse = np.linalg.inv(joint)
    solved = np.einsum("cij,cj->ci", inverse, residuals)
    weights = softmax(np.log(priors) - 0.5 * ((residuals * solved).sum(axis=1) + np.linalg.slogdet(joint)[1]))
    shifts = np.einsum("cig,ci->cg", cross, solved)
    spreads = np.sqrt(np.maximum(walk_variance - (cross * (inverse @ cross)).sum(axis=1), 1e-12))

    log_target = np.log(target / errors[-1])
    chances = np.maximum.accumulate(weights @ ndtr((log_target - curves - shifts) / spreads))
    in_the_limit = weights @ ndtr((log_target - floors - shifts[:, -1]) / spreads[:, -1])
    return Forecast(grid, chances, float(max(in_the_limit, chances[-1])))


def _spaced(sizes: Array) -> list[int]:
    """Return the positions of sizes that are well apart. Closer ones train on nearly the same rows, and add little."""
    kept = [len(sizes) - 1]
    for position in reversed(range(len(sizes) - 1)):
        if position == 0 or sizes[position] * CLOSEST_RATIO <= sizes[kept[0]]:
            kept.insert(0, position)
    return kept


def _candidates(ratios: Array, lowest_share: float) -> tuple[Array, Array, Array]:
    """Return each candidate's log error at these ratios to the largest N, its log floor, and its prior weight.

    Errors are relative to that at the largest N.
    """
    share, offset, exponent = (axis.reshape(-1, 1) for axis in np.meshgrid(FLOOR_SHARES, OFFSETS, EXPONENTS))
    floor = lowest_share + (1 - lowest_share) * share
    curves = floor + (1 - floor) * ((ratios + offset) / (1 + offset)) ** -exponent
    return np.log(curves), np.log(floor).ravel(), np.sqrt(share * (1 - share)).ravel()


def _walk_variance(ratios: Array, curves: Array) -> Array:
    """Return the variance of each candidate's random walk, from the first ratio on.

    The walk is faster far below the largest N, so that the start of a curve has little effect on its forecast.
    """
    doublings = np.diff(np.log2(ratios))
    falls = -np.diff(curves, axis=1) / np.maximum(doublings, 1e-9)
    variances = (DRIFT * falls + LEAST_DRIFT) ** 2 * doublings / np.sqrt(np.minimum(ratios[1:], 1))
    return np.pad(variances.cumsum(axis=1), ((0, 0), (1, 0)))
