"""The values of kernels between rows of inputs."""

from functools import reduce

import numpy as np

from sweep.arrays import Array, spans
from sweep.errors import ProblemError
from sweep.kernels.base import Kernel
from sweep.parsing.loading import describe_failure

PSD_TOLERANCE = 1e-9
"""A negative eigenvalue within this share of the largest is round-off."""
CLOSE = 2e-4
"""Below this share of ‖x‖², a squared distance from inner products has lost too many digits."""
CACHED_VALUES = 2**15
"""Values transformed at once: their temporaries stay in the processor's cache."""
COMBINE = {"sum": np.add, "product": np.multiply}


def kernel_matrix(function: Kernel, X: Array, Z: Array) -> Array:
    """K(x, z) for each row x of X and z of Z, in float64. A lengthscale that was not given is 1."""
    X, Z = np.asarray(X, float), np.asarray(Z, float)
    values = _unscaled_matrix(function, X, Z)
    if function.scale != 1:
        values *= function.scale
    return values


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


def of_product(function: Kernel, products: Array) -> Array:
    """An unscaled linear, polynomial or sigmoid kernel, from x·x′/ℓ²."""
    if function.kernel == "linear":
        return products
    shifted = products + function.offset
    return np.tanh(shifted) if function.kernel == "sigmoid" else shifted**function.degree


def of_distance(function: Kernel, squares: Array) -> Array:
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


def of_angle(function: Kernel, gaps: Array, sines: Array) -> Array:
    """An unscaled NNGP or NTK between unit vectors, from 1 − cos and sin of their angle."""
    tangent = covariance = 1 - gaps
    for layer in range(function.depth):
        if layer:
            sines = np.sqrt(np.maximum(gaps * (2 - gaps), 0))
        angles = np.arctan2(sines, covariance)
        gaps = gaps - (sines - angles * covariance) / np.pi
        covariance = 1 - gaps
        tangent = tangent * (1 - angles / np.pi) + covariance
    return tangent if function.kernel == "ntk" else covariance


def _unscaled_matrix(function: Kernel, X: Array, Z: Array) -> Array:
    length = function.lengthscale or 1.0
    match function.kernel:
        case "sum" | "product":
            return reduce(COMBINE[function.kernel], (kernel_matrix(term, X, Z) for term in function.terms))
        case "custom":
            return _custom(function, X, Z)
        case "rbf" | "laplace" | "matern":
            centre = Z.mean(axis=0)
            return _radial(function, (X - centre) / length, (Z - centre) / length)
        case "nngp" | "ntk":
            return _network(function, X / length, Z / length)
    return of_product(function, X @ (Z / length**2).T)


def _radial(function: Kernel, X: Array, Z: Array) -> Array:
    x_squares, z_squares = np.vecdot(X, X)[:, None], np.vecdot(Z, Z)
    values = X @ (-2 * Z).T
    for block in cached_rows(*values.shape):
        squares = values[block]
        squares += x_squares[block]
        squares += z_squares
        values[block] = of_distance(function, _mend_close(squares, x_squares[block], X[block], Z))
    return values


def _network(function: Kernel, X: Array, Z: Array) -> Array:
    x_norms, z_norms = np.linalg.norm(X, axis=1, keepdims=True), np.linalg.norm(Z, axis=1, keepdims=True)
    X, Z = X / np.where(x_norms, x_norms, 1), Z / np.where(z_norms, z_norms, 1)
    values = X @ (2 * Z).T
    for block in cached_rows(*values.shape):
        apart, opposite = (
            _mend_close(2 - values[block], 1, X[block], Z),
            _mend_close(2 + values[block], 1, -X[block], Z),
        )
        values[block] = of_angle(function, apart / 2, np.sqrt(apart * opposite) / 2) * (x_norms[block] * z_norms.T)
    return values


def _mend_close(squares: Array, x_squares: Array | float, X: Array, Z: Array) -> Array:
    """Squared distances from inner products, with those of close pairs taken afresh, since kernels take their root."""
    rows, columns = np.divmod(np.flatnonzero(squares <= CLOSE * x_squares), len(Z))
    for block in cached_rows(len(rows), X.shape[1]):
        differences = X[rows[block]] - Z[columns[block]]
        squares[rows[block], columns[block]] = np.vecdot(differences, differences)
    return squares


def cached_rows(rows: int, columns: int) -> list[slice]:
    """Slices of `rows` rows that each stay in the processor's cache."""
    return spans(rows, max(1, CACHED_VALUES // max(columns, 1)))


def _custom(function: Kernel, X: Array, Z: Array) -> Array:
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
