"""Measures of how far predictions are from labels."""

import numpy as np

from sweep.arrays import Array


def mean_squared_error(residuals: Array, weights: Array | None) -> Array:
    """Return the weighted mean over rows of the squared `residuals`, which lie over (…, row, output)."""
    return np.average(np.vecdot(residuals, residuals), axis=-1, weights=weights)


def standard_error(errors: Array, groups: Array, weights: Array | None = None) -> float:
    """Return the standard error of the weighted mean of `errors`, counting each group of rows as one observation."""
    positions = np.unique(groups, return_inverse=True)[1]
    shares = 1.0 if weights is None else weights / weights.mean()
    deviations = np.bincount(positions, shares * (errors - np.average(errors, weights=weights)))
    return float(deviations.std(ddof=1) * np.sqrt(len(deviations)) / len(errors))
