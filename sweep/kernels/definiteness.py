"""The check that a kernel is positive semi-definite on some inputs."""

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError

PSD_TOLERANCE = 1e-9
"""A negative eigenvalue within this share of the largest is taken to be round-off."""


def require_psd(eigenvalues: Array, round_off: Array | None = None) -> None:
    """Refuse a kernel with these eigenvalues, unless the negative ones are round-off, which may be given for each."""
    if not np.isfinite(eigenvalues).all():
        raise ProblemError("kernel overflows on these inputs. Give a larger lengthscale or a lower degree")
    least, greatest = np.min(eigenvalues, initial=0), np.max(eigenvalues, initial=0)
    if np.any(eigenvalues < -(PSD_TOLERANCE * greatest if round_off is None else round_off)):
        raise ProblemError(
            f"kernel is not positive semi-definite on these inputs: its most negative eigenvalue is {least:.3g}, "
            f'and its largest is {greatest:.3g}. Choose a positive semi-definite kernel, such as "rbf" or "nngp"'
        )
