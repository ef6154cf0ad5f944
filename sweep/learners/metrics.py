"""Measures of how far predictions are from labels."""

import numpy as np

from sweep.arrays import Array


def squared_errors(predictions: Array | float, labels: Array) -> Array:
    """Return the squared error of each prediction."""
    return (predictions - labels) ** 2


def total_squared_error(predictions: Array, labels: Array) -> Array:
    """Return the sum of the squared errors along the last axis."""
    residuals = predictions - labels
    return np.vecdot(residuals, residuals)


def standard_error(errors: Array, groups: Array) -> float:
    """Return the standard error of the mean of `errors`, counting the rows of each group as one observation."""
    positions = np.unique(groups, return_inverse=True)[1]
    deviations = np.bincount(positions, errors - errors.mean())
    return float(deviations.std(ddof=1) * np.sqrt(len(deviations)) / len(errors))
