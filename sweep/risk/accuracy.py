"""What a route returns, and the accuracy contract that decides whether it is kept."""

import numpy as np

from sweep.arrays import Array

RELATIVE = 1e-6
BIAS_FLOOR = 1e-18
"""The bias may be off by this share of ‖f‖² beyond the relative tolerance."""
TRAIN_FLOOR = 1e-9
"""The training error may be off by this share of ‖f‖² + σ² beyond the relative tolerance."""
MAX_VARIANCE = 1e10
"""The variance per unit noise beyond which float64 cannot be trusted: such a cell is unresolved."""

BIAS, VARIANCE, TRAIN_BIAS, TRAIN_VARIANCE, ROW_SETS = range(5)
"""Rows of a route's result. Variances are per unit noise. From ROW_SETS on: each set's bias, then its variance."""


def neglected_error(neglected: Array | float, size: Array | int, variance: Array) -> Array | float:
    """How far a fit can move where each of its `size` labels lacks a part of the target that is at most `neglected`."""
    if not np.any(neglected):
        return 0.0
    # The variance per unit noise is the squared Frobenius norm of the map from labels to the fit.
    return neglected * (1 + np.sqrt(size * np.abs(variance)))


def keep_accurate(values: Array, errors: list[Array], norm_squared: float) -> Array:
    """`values`, with NaN in each cell whose estimated errors (one for each row before ROW_SETS) break the contract."""
    floors = (BIAS_FLOOR * norm_squared, 0.0, TRAIN_FLOOR * norm_squared, TRAIN_FLOOR)
    accurate = values[VARIANCE] <= MAX_VARIANCE
    for value, error, floor in zip(values, errors, floors, strict=False):
        accurate &= error <= RELATIVE * value + floor
    return np.where(accurate, np.maximum(values, 0), np.nan)
