"""The values of kernels between rows of inputs."""

from functools import reduce

import numpy as np

from sweep.arrays import Array, spans
from sweep.problems.targets import ProblemError
from sweep.workflow.kernel_function import KernelFunction
from sweep.workflow.user_code import describe_failure

PSD_TOLERANCE = 1e-9
"""A negative eigenvalue within this share of the largest is round-off."""
CLOSE = 1e-4
"""Below this share of ‖x‖² + ‖z‖², a squared distance from inner products has lost too many digits."""
BLOCK_VALUES = 2**18
COMBINE = {"sum": np.add, "product": np.multiply}


def kernel_matrix(function: KernelFunction, X: Array, Z: Array) -> Array:
    """K(x, z) for each row x of X and z of Z, in float64. A lengthscale that was not given is 1."""
    X, Z = np.asarray(X, float), np.asarray(Z, float)
    values = _unscaled_matrix(function, X, Z)
    if function.scale != 1:
        values *= function.scale
    return values


def kernel_diagonal(function: KernelFunction, X: Array) -> Array:
    """K(x, x) for each row of X."""
    X = np.asarray(X, float)
    squares = np.einsum("ij,ij->i", X, X) / (function.lengthscale or 1) ** 2
    match function.kernel:
        case "sum" | "product":
            values = reduce(COMBINE[function.kernel], (kernel_diagonal(term, X) for term in function.terms))
        case "custom":
            values = np.empty(len(X))
            for block in spans(len(X), 128):
                values[block] = _custom(function, X[block], X[block]).diagonal()
        case "rbf" | "laplace" | "matern":
            values = np.ones(len(X))
        case "nngp" | "ntk":
            values = squares * (function.depth + 1 if function.kernel == "ntk" else 1)
        case _:
            values = of_product(function, squares)
    return function.scale * values


def require_psd(eigenvalues: Array, round_off: Array | None = None) -> None:
    """Refuse a kernel with these eigenvalues, unless the negative ones are round-off, which may be given for each."""
    if not np.isfinite(eigenvalues).all():
        raise ProblemError("kernel overflows on these inputs. Give a larger lengthscale or a lower degree")
    least, greatest = np.min(eigenvalues, initial=0), np.max(eigenvalues, initial=0)
    if np.any(eigenvalues < -(PSD_TOLERANCE * greatest if round_off is None else round_off)):
        raise ProblemError(
            f"kernel is not positive semi-definite on these inputs: its most negative eigenvalue is {least:.3g}, "
            f'beside a largest of {greatest:.3g}. Choose one that is, such as "rbf" or "nngp"'
        )


def of_product(function: KernelFunction, products: Array) -> Array:
    """An unscaled linear, polynomial or sigmoid kernel, from x·x′/ℓ²."""
    if function.kernel == "linear":
        return products
    shifted = products + function.offset
    return np.tanh(shifted) if function.kernel == "sigmoid" else shifted**function.degree


def of_distance(function: KernelFunction, squares: Array) -> Array:
    """An unscaled RBF, Laplace or Matérn kernel, from ‖x − x′‖²/ℓ², which it overwrites."""
    if function.kernel == "rbf":
        return np.exp(np.multiply(squares, -0.5, out=squares), out=squares)
    nu = 0.5 if function.kernel == "laplace" else function.nu
    z = np.sqrt(np.multiply(squares, 2 * nu, out=squares), out=squares)
    if nu == 0.5:
        return np.exp(np.negative(z, out=z), out=z)
    if nu in (1.5, 2.5):
        return (1 + z if nu == 1.5 else 1 + z * (1 + z / 3)) * np.exp(-z)
    from scipy.special import gamma, kv

    with np.errstate(all="ignore"):
        values = 2 ** (1 - nu) / gamma(nu) * z**nu * kv(nu, z.astype(float, copy=False))
    return np.where(np.isfinite(values), values, z < 1)


def of_angle(function: KernelFunction, angles: Array) -> Array:
    """An unscaled NNGP or NTK between unit vectors at these angles."""
    covariance = tangent = np.cos(angles)
    for _ in range(function.depth):
        # 1 − cos of the next angle, formed so that a small angle keeps its digits.
        gap = 2 * np.sin(angles / 2) ** 2 - (np.sin(angles) - angles * covariance) / np.pi
        covariance = 1 - gap
        tangent = tangent * (1 - angles / np.pi) + covariance
        angles = 2 * np.arcsin(np.sqrt(np.maximum(gap, 0) / 2))
    return tangent if function.kernel == "ntk" else covariance


def _unscaled_matrix(function: KernelFunction, X: Array, Z: Array) -> Array:
    length = function.lengthscale or 1.0
    match function.kernel:
        case "sum" | "product":
            return reduce(COMBINE[function.kernel], (kernel_matrix(term, X, Z) for term in function.terms))
        case "custom":
            return _custom(function, X, Z)
        case "rbf" | "laplace" | "matern":
            centre = Z.mean(axis=0)
            X, Z = (X - centre) / length, (Z - centre) / length
            return of_distance(function, _squared_distances(X, Z, X @ Z.T))
        case "nngp" | "ntk":
            x_norms, z_norms = np.linalg.norm(X, axis=1, keepdims=True), np.linalg.norm(Z, axis=1, keepdims=True)
            X, Z = X / np.where(x_norms, x_norms, 1), Z / np.where(z_norms, z_norms, 1)
            values = X @ Z.T
            for block in spans(len(X), max(64, BLOCK_VALUES // max(len(Z), 1))):
                opposite = _squared_distances(X[block], -Z, -values[block])
                apart = _squared_distances(X[block], Z, values[block])
                values[block] = of_angle(function, 2 * np.arctan2(np.sqrt(apart), np.sqrt(opposite)))
            values *= x_norms / length
            values *= z_norms.T / length
            return values
    return of_product(function, X @ (Z / length**2).T)


def _squared_distances(X: Array, Z: Array, products: Array) -> Array:
    """‖x − z‖², written over x·z. Close pairs are taken from their differences, since kernels take its root."""
    x_squares, z_squares = np.einsum("ij,ij->i", X, X), np.einsum("ij,ij->i", Z, Z)
    products *= -2
    products += x_squares[:, None]
    products += z_squares
    rows, columns = np.nonzero(products <= 2 * CLOSE * x_squares[:, None])
    for block in spans(len(rows), max(1, BLOCK_VALUES // X.shape[1])):
        differences = X[rows[block]] - Z[columns[block]]
        products[rows[block], columns[block]] = np.einsum("ij,ij->i", differences, differences)
    return products


def _custom(function: KernelFunction, X: Array, Z: Array) -> Array:
    assert function.function is not None
    name = function.function.name
    try:
        values = np.array(function.function.load()(X, Z), float)
    except Exception as error:
        raise ProblemError(f"function: {name}(X, Z) raised {describe_failure(error)}. Correct it") from None
    if values.shape != (len(X), len(Z)):
        raise ProblemError(
            f"function: {name}(X, Z) gave shape {values.shape} for {len(X)} and {len(Z)} rows. "
            "Return the matrix of K(x, z) between the rows of X and of Z"
        )
    if not np.isfinite(values).all():
        raise ProblemError(f"function: {name}(X, Z) gave {values[~np.isfinite(values)][0]}. Return finite values")
    return values
