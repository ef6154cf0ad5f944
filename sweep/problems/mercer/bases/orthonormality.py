"""Checking a user's basis. The exact risk needs it to be orthonormal, and the certified bound needs its true bounds."""

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.problems.basis import Basis
from sweep.problems.inputs import generator

TOLERANCE = 1e-8
"""The error allowed in an entry of the Gram matrix that comes from a quadrature rule."""
STANDARD_ERRORS = 7
"""The error allowed in an entry that comes from a sample, in standard errors."""
RANDOM_VECTORS = 4
"""The number of random vectors that the Gram matrix is multiplied by, to find its worst row."""
LEADING_ROWS = 62
"""The number of leading rows of the Gram matrix that are always checked in full."""
HEAVY_SHARE = 1e-3
"""Where one input holds this share of a function's sum of squares, a sample may have missed most of its norm."""


def require_orthonormal(basis: Basis, x: Array, weights: Array | None, bounds: Array) -> None:
    """Refuse a basis whose first len(`bounds`) functions are not orthonormal, or exceed those bounds.

    `x` and `weights` are a quadrature rule. If `weights` is None, `x` is a random sample.

    The Gram matrix is never formed: its diagonal and its products with a few random vectors point to the worst rows.
    """
    count, sampled = len(bounds), weights is None
    weights = np.full(len(x), 1 / len(x)) if weights is None else weights
    vectors = generator(0, "probes").standard_normal((count, RANDOM_VECTORS))
    images, diagonal, peaks = -vectors, np.zeros(count), np.zeros(count)
    for block, values in basis.blocks(x, count):
        images = images + values @ (weights[block, None] * (values.T @ vectors))
        diagonal += values**2 @ weights[block]
        peaks = np.maximum(peaks, np.abs(values).max(axis=1))
    # Sampling noise can hide a fault from the random vectors, so the rows that matter most are always checked.
    suspects = [
        np.linalg.norm(images, axis=1).argmax(),
        np.abs(diagonal - 1).argmax(),
        *range(min(count, LEADING_ROWS)),
    ]
    rows = np.unique(suspects)
    means, squares = np.zeros((2, len(rows), count))
    for block, values in basis.blocks(x, count):
        means += (values[rows] * weights[block]) @ values.T
        if sampled:
            squares += (values[rows] ** 2 * weights[block]) @ (values**2).T
    expected = rows[:, None] == np.arange(count)
    # A sample misses rare large values, so its spread is taken to be at least that of a product of independent ones.
    spread = np.sqrt(np.maximum(squares - means**2, 1) / len(x))
    excess = np.abs(means - expected) / (STANDARD_ERRORS * spread if sampled else TOLERANCE)
    if sampled:
        heavy = peaks**2 > HEAVY_SHARE * len(x) * diagonal
        excess[(heavy[rows, None] | heavy) & ~(expected & (means > 1))] = 0
    if (excess > 1).any():
        row, column = np.argwhere(excess > 1)[0]
        raise ProblemError(
            f"basis is not orthonormal: the mean of ψ_{rows[row] + 1}·ψ_{column + 1} over its inputs is "
            f"{means[row, column]:.9g}, not {int(expected[row, column])}. Orthonormalise the functions, in float64"
        )
    faults = np.flatnonzero(peaks > bounds * (1 + 1e-9))
    if len(faults):
        mode = faults[0]
        raise ProblemError(
            f"basis: |ψ_{mode + 1}| reaches {peaks[mode]:.6g}, above sup = {bounds[mode]:.6g}. Give a true upper bound"
        )
