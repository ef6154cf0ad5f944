"""Eigenvalues that have no closed form, by integration, each with an estimate of its error."""

from functools import reduce

import numpy as np

from sweep.arrays import EPS, Array
from sweep.errors import ProblemError
from sweep.kernels.base import Kernel
from sweep.kernels.matrices import COMBINE, kernel_matrix, of_angle, of_distance, of_product, require_psd
from sweep.problems.mercer.zonal.spaces import Space

ZONAL_TOLERANCE = 1e-6
CLEARLY_NEGATIVE = 1000
"""How many times its error an eigenvalue must be below zero to prove that the kernel is indefinite."""


def integrate(function: Kernel, space: Space) -> tuple[Array, Array]:
    """The eigenvalue of each degree that the space's rules reach, and its error. Refuses an indefinite kernel."""
    if function.is_custom:
        _require_zonal(function, space)
    angles, weights = space.rules()
    in_float64 = any(leaf.is_custom or leaf.nu not in (0.5, 1.5, 2.5) for leaf in function.leaves)
    precision = max(EPS if in_float64 else 0.0, 16 * float(np.finfo(angles.dtype).eps))
    with np.errstate(over="ignore", invalid="ignore"):
        terms, polynomials = weights * _profile(function, space, angles), space.polynomials(angles)
        first, second = terms @ polynomials.T
        round_off = precision * (np.abs(polynomials, out=polynomials) @ np.abs(terms).mean(axis=0))
        values, errors = ((first + second) / 2).astype(float), (np.abs(first - second) + round_off).astype(float)
    # The round-off within a user's function is not known.
    require_psd(values, CLEARLY_NEGATIVE * (errors + function.is_custom * (errors.max() + 1e-12 * values.max())))
    return np.maximum(values, 0), errors - np.minimum(values, 0)


def _profile(function: Kernel, space: Space, angles: Array) -> Array:
    """The kernel between inputs at these angles."""
    reach = space.squared_radius / (function.lengthscale or 1) ** 2
    match function.kernel:
        case "custom":
            return kernel_matrix(function, space.points(np.zeros(1)), space.points(angles.astype(float)))[0]
        case "sum" | "product":
            values = reduce(COMBINE[function.kernel], (_profile(term, space, angles) for term in function.terms))
        case "rbf" | "laplace" | "matern":
            values = of_distance(function, 4 * reach * np.sin(angles / 2) ** 2)
        case "nngp" | "ntk":
            values = reach * of_angle(function, 2 * np.sin(angles / 2) ** 2, np.abs(np.sin(angles)))
        case _:
            values = of_product(function, reach * np.cos(angles))
    return function.scale * values


def _require_zonal(function: Kernel, space: Space) -> None:
    X, Z = np.split(space.inputs.stream(0, 0)(64), 2)
    angles = np.arccos(np.clip(X @ Z.T / space.squared_radius, -1, 1))
    expected = _profile(function, space, np.append(angles, 0))
    if np.abs(kernel_matrix(function, X, Z).ravel() - expected[:-1]).max() > ZONAL_TOLERANCE * np.abs(expected).max():
        raise ProblemError(
            "function depends on more than the angle between its inputs, so its basis is not known here. "
            'Give its basis with type = "custom", or use it on a table'
        )
