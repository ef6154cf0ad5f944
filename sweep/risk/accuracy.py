"""The accuracy contract: how far a stored error may be from the exact one.

Each route estimates its own round-off in each cell, and gives NaN where that could break the contract. Below, f is the
target and σ² the noise variance.
"""

import numpy as np

from sweep.arrays import Array
from sweep.risk.cells import Cells

RELATIVE = 1e-6
"""The relative tolerance of every error."""
BIAS_FLOOR = 1e-18
"""The bias may be off by this share of ‖f‖², on top of the relative tolerance."""
TRAIN_FLOOR = 1e-9
"""The training error may be off by this share of ‖f‖² + σ², on top of the relative tolerance."""
MAX_VARIANCE = 1e10
"""The variance per unit noise beyond which float64 cannot be trusted. Such a cell is unresolved."""
LINEAR_ROUND_OFF = 1e-3
"""The greatest ratio of a matrix's round-off to its least eigenvalue at which a first-order error estimate is used."""


def neglected_error(neglected: Array | float, size: Array | int, variance: Array) -> Array | float:
    """Return how far a fit can move if each of its `size` labels lacks a part of the target of at most `neglected`."""
    if not np.any(neglected):
        return 0.0
    # The variance per unit noise is the squared Frobenius norm of the map from labels to the fit.
    return neglected * (1 + np.sqrt(size * np.abs(variance)))


def keep_accurate(cells: Cells, norm_squared: float, **round_off: Array) -> Cells:
    """Return the cells, with NaN in each one that may break the contract. `norm_squared` is ‖f‖².

    Each keyword names a field of the cells, and gives the estimated round-off of that field.
    """
    floors = {
        "bias": BIAS_FLOOR * norm_squared,
        "variance_per_noise": 0.0,
        "train_bias": TRAIN_FLOOR * norm_squared,
        "train_variance_per_noise": TRAIN_FLOOR,
    }
    accurate = cells.variance_per_noise <= MAX_VARIANCE
    for name, error in round_off.items():
        accurate &= error <= RELATIVE * getattr(cells, name) + floors[name]
    # Round-off can leave a squared error just below 0. The maximum of anything and NaN is NaN.
    least = np.where(accurate, 0.0, np.nan)
    return cells.map(lambda values: np.maximum(values, least))
