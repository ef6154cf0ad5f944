"""The Gaussian kernel, also called the radial basis function (RBF) kernel."""

from math import ceil, inf, lgamma, log

import numpy as np

from sweep.arrays import Array
from sweep.kernels.base import GaussianForm
from sweep.kernels.radial.base import RadialKernel, fourier_features
from sweep.kernels.random import RandomFunctions, random_amplitudes, random_directions
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space
from sweep.kernels.zonal.spectra import cosine_weights, exact_spectrum, times_cosine

MAX_SERIES_RATE = 2500
"""The greatest (radius/lengthscale)² at which the kernel multiplies a spectrum term by term."""
LOG_NEGLIGIBLE = -700
"""The logarithm of the size below which a term of the kernel's power series is left out."""


class RBF(RadialKernel):
    """The kernel exp(−r²/2), where r = ‖x − x′‖/ℓ and ℓ is `lengthscale`."""

    name = "rbf"
    position = 3
    # Its error changes sharply with the lengthscale, so it needs more candidates than other kernels do.
    search_range = SearchRange(lengthscales=(0.3, 12), weight=7, follows_landmark_spacing=True, position=1)

    def profile(self, squares: Array) -> Array:
        return np.exp(np.multiply(squares, -0.5, out=squares), out=squares)

    def profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        values = self.profile(squares)
        return values, -0.5 * values

    @property
    def may_be_indefinite(self) -> bool:
        return False

    @property
    def gaussian_form(self) -> GaussianForm:
        return GaussianForm(peak=self.scale, rate=self.single_length**-2)

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        amplitudes = random_amplitudes(self.scale, rng)
        return fourier_features(amplitudes, random_directions(inputs, self.length, rng), rng)

    @property
    def has_extended_precision(self) -> bool:
        return True

    @property
    def modes_fall_by_degree(self) -> bool:
        return True

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        return exact_spectrum(space.log_rbf(np.array(self.rate(space)), degrees)) + log(self.scale)

    def series_degree(self, space: Space) -> float:
        rate = self.rate(space)
        return _series_length(rate) if rate <= MAX_SERIES_RATE else inf

    def multiply_spectrum(self, spectrum: Array, space: Space) -> Array:
        # With t the cosine, the kernel is exp(−rate·(1 − t)), whose coefficient of tⁿ is a Poisson probability.
        rate, weights = self.rate(space), cosine_weights(space, spectrum)
        power, total = spectrum, spectrum - rate
        for n in range(1, _series_length(rate) + 1):
            power = times_cosine(power, weights)
            total = np.logaddexp(total, power + _log_poisson(n, rate))
        return total + log(self.scale)


def _series_length(rate: float) -> int:
    """Return a power of the cosine beyond which the terms of the kernel's series are negligible."""
    terms = ceil(rate) + 1
    while _log_poisson(terms, rate) > LOG_NEGLIGIBLE:
        terms += 1 + terms // 16
    return terms


def _log_poisson(n: int, rate: float) -> float:
    return n * log(rate) - rate - lgamma(n + 1)
