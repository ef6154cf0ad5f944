"""The spectrum of a zonal kernel: its eigenvalue λ at each degree, accurate relative to itself however small it is.

A spectrum is an array with a column for each degree and two rows: log λ, and the logarithm of the error in λ, which is
−∞ unless some part had to be integrated. Closed forms are joined only by sums of positive terms, in logarithms, so
nothing cancels or underflows, and a zero stays exactly zero.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.kernels.zonal.integration import integrate
from sweep.kernels.zonal.space import Space

if TYPE_CHECKING:
    from sweep.kernels.base import Kernel


def log_spectrum(kernel: Kernel, space: Space, modes: int) -> Array:
    """Return the kernel's spectrum over enough degrees to include its first `modes` modes."""
    if not kernel.takes_vectors:
        raise ProblemError(f"kernel = {kernel.name!r} does not take vectors of numbers. Use it on a table")
    degrees = space.degrees(modes)
    with np.errstate(divide="ignore"):
        if kernel.may_be_indefinite:
            # Logarithms cannot hold a negative term, and a sum with an indefinite term may still be a valid kernel.
            return integrated_spectrum(kernel, space, degrees)
        return kernel.zonal_spectrum(space, space.degrees(modes, kernel.spare_degrees(space)))[:, : len(degrees)]


def integrated_spectrum(kernel: Kernel, space: Space, degrees: Array) -> Array:
    """Return the kernel's spectrum by numerical integration."""
    values, errors = integrate(kernel, space)
    beyond = (0, len(degrees) - len(values))
    # Past the last degree that was integrated, eigenvalues are only known to be no larger than the last few.
    return np.log([np.pad(values, beyond), np.pad(errors, beyond, constant_values=(values + errors)[-4:].max())])


def exact_spectrum(logs: Array) -> Array:
    """Return the spectrum whose eigenvalues have these logarithms and no error."""
    return np.array([logs, np.full(len(logs), -np.inf)])


def constant_spectrum(degrees: Array) -> Array:
    """Return the spectrum of the kernel that is 1 everywhere."""
    return exact_spectrum(np.where(degrees == 0, 0.0, -np.inf))


def cosine_weights(space: Space, spectrum: Array) -> Array:
    """Return the weights with which `times_cosine` mixes neighbouring degrees of a spectrum of this length."""
    down = space.step_down(np.arange(spectrum.shape[1]))
    return np.log([down, 1 - down])


def times_cosine(spectrum: Array, weights: Array) -> Array:
    """Return the spectrum of a kernel times the cosine of the angle between its inputs.

    Each degree needs the next one, so on the sphere every call makes one more of the highest degrees wrong.
    """
    product = np.full_like(spectrum, -np.inf)
    product[:, 1:] = weights[0, 1:] + spectrum[:, :-1]
    product[:, :-1] = np.logaddexp(product[:, :-1], weights[1, :-1] + spectrum[:, 1:])
    return product
