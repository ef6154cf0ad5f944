"""The eigenvalue of each degree, accurate relative to itself however small it is.

Closed forms are joined only by sums of positive terms, in logarithms: nothing cancels or underflows, and a zero stays
exactly zero. A spectrum is an array of two rows over the degrees: log λ, and the log of its error, which is −∞ unless
some part had to be integrated.
"""

from functools import reduce
from math import ceil, lgamma, log, sqrt

import numpy as np
from scipy.special import logsumexp

from sweep.arrays import Array
from sweep.kernels.base import Kernel
from sweep.kernels.matrices import cached_rows
from sweep.problems.mercer.zonal.integration import integrate
from sweep.problems.mercer.zonal.spaces import Space, SphereSpace

MAX_SERIES_RATE = 2500
"""The greatest (radius/lengthscale)² at which an RBF factor is multiplied in term by term."""
LOG_NEGLIGIBLE = -700


def log_spectrum(function: Kernel, space: Space, modes: int) -> Array:
    """The spectrum over enough degrees to hold the first `modes` modes."""
    degrees = space.degrees(modes)
    with np.errstate(divide="ignore"):
        if any(leaf.kernel in ("sigmoid", "custom") or leaf.offset < 0 for leaf in function.leaves):
            return _integrated(function, space, degrees)
        return _spectrum(function, space, space.degrees(modes, _spare(function, space)))[:, : len(degrees)]


def _spectrum(function: Kernel, space: Space, degrees: Array) -> Array:
    rate = _rate(function, space)
    match function.kernel:
        case "sum":
            spectrum = np.logaddexp.reduce([_spectrum(term, space, degrees) for term in function.terms])
        case "product":
            first, *others = sorted(function.terms, key=lambda term: -_series_degree(term, space))
            if any(_series_degree(term, space) == np.inf for term in others):
                return _integrated(function, space, degrees)
            spectrum = _spectrum(first, space, degrees)
            for term in others:
                spectrum = _multiply(spectrum, term, space)
        case "rbf":
            spectrum = _exact(space.log_rbf(np.array(rate), degrees))
        case "laplace" | "matern":
            spectrum = _exact(_log_matern(0.5 if function.kernel == "laplace" else function.nu, rate, space, degrees))
        case "nngp" | "ntk" if function.depth == 1 and isinstance(space, SphereSpace):
            spectrum = _exact(log(2 * space.dim * rate) + 2 * space.log_relu(1, degrees))
            if function.kernel == "ntk":
                slopes = _exact(log(2 * rate) + 2 * space.log_relu(0, degrees))
                spectrum = np.logaddexp(spectrum, _times_cosine(slopes, _steps(space, len(degrees))))
        case "nngp" | "ntk":
            spectrum = _integrated(function, space, degrees)
            if function.depth == 1:
                # One layer is a linear kernel plus an even one.
                spectrum[:, 3::2] = -np.inf
            return spectrum
        case _:
            return _multiply(_exact(np.log(degrees == 0, dtype=float)), function, space)
    return spectrum + log(function.scale)


def _multiply(spectrum: Array, function: Kernel, space: Space) -> Array:
    """The spectrum of a kernel times `function`, which is a short power series in the cosine t."""
    rate, steps = _rate(function, space), _steps(space, spectrum.shape[1])
    match function.kernel:
        case "sum":
            spectrum = np.logaddexp.reduce([_multiply(spectrum, term, space) for term in function.terms])
        case "product":
            spectrum = reduce(lambda product, term: _multiply(product, term, space), function.terms, spectrum)
        case "linear":
            spectrum = log(rate) + _times_cosine(spectrum, steps)
        case "polynomial":
            for _ in range(function.degree):
                spectrum = np.logaddexp(log(rate) + _times_cosine(spectrum, steps), np.log(function.offset) + spectrum)
        case _:
            power, total = spectrum, spectrum - rate
            for n in range(1, _exponential_terms(rate) + 1):
                power = _times_cosine(power, steps)
                total = np.logaddexp(total, power + _log_poisson(n, rate))
            spectrum = total
    return spectrum + log(function.scale)


def _steps(space: Space, length: int) -> Array:
    down = space.step_down(np.arange(length))
    return np.log([down, 1 - down])


def _times_cosine(spectrum: Array, steps: Array) -> Array:
    """On the sphere, each call spoils one more of the highest degrees."""
    product = np.full_like(spectrum, -np.inf)
    product[:, 1:] = steps[0, 1:] + spectrum[:, :-1]
    product[:, :-1] = np.logaddexp(product[:, :-1], steps[1, :-1] + spectrum[:, 1:])
    return product


def _series_degree(function: Kernel, space: Space) -> float:
    """The degree of `function` as a power series in t, without its negligible terms; ∞ where it has no short one."""
    match function.kernel:
        case "sum" | "product":
            degrees = [_series_degree(term, space) for term in function.terms]
            return max(degrees) if function.kernel == "sum" else sum(degrees)
        case "linear" | "polynomial":
            return 1 if function.kernel == "linear" else function.degree
        case "rbf" if _rate(function, space) <= MAX_SERIES_RATE:
            return _exponential_terms(_rate(function, space))
    return np.inf


def _spare(function: Kernel, space: Space) -> int:
    """How many of the highest degrees `_spectrum` spoils."""
    within = max((_spare(term, space) for term in function.terms), default=1)
    if function.kernel == "product":
        factors = sorted(_series_degree(term, space) for term in function.terms)[:-1]
        return within + int(sum(degree for degree in factors if degree < np.inf))
    return function.degree if function.kernel == "polynomial" else within


def _exponential_terms(rate: float) -> int:
    terms = ceil(rate) + 1
    while _log_poisson(terms, rate) > LOG_NEGLIGIBLE:
        terms += 1 + terms // 16
    return terms


def _log_poisson(n: int, rate: float) -> float:
    return n * log(rate) - rate - lgamma(n + 1)


def _log_matern(nu: float, rate: float, space: Space, degrees: Array) -> Array:
    """A Matérn kernel is the mean of RBF kernels of rate ν·rate/u, over u ~ Gamma(ν): a trapezoid rule in log u."""
    shape = nu + space.dim / 2
    step = 0.5 / sqrt(shape + 8)
    lowest = min(0, log(nu * rate / (len(degrees) + space.dim) ** 2)) - 40 / nu
    logs = step * np.arange(int(lowest / step), log(2 * shape + 80) / step)[:, None]
    weights, rates = nu * logs - np.exp(logs) + log(step) - lgamma(nu), nu * rate * np.exp(-logs)
    parts = [
        logsumexp(weights + space.log_rbf(rates, degrees[block]), axis=0)
        for block in cached_rows(len(degrees), len(logs))
    ]
    return np.concatenate(parts)


def _integrated(function: Kernel, space: Space, degrees: Array) -> Array:
    values, errors = integrate(function, space)
    beyond = (0, len(degrees) - len(values))
    # Past the last degree that was integrated, eigenvalues are only known to be no larger than the last few.
    return np.log([np.pad(values, beyond), np.pad(errors, beyond, constant_values=(values + errors)[-4:].max())])


def _exact(logs: Array) -> Array:
    return np.array([logs, np.full(len(logs), -np.inf)])


def _rate(function: Kernel, space: Space) -> float:
    return space.squared_radius / (function.lengthscale or 1) ** 2
