"""The Matérn kernel."""

from math import lgamma, log, sqrt
from typing import Annotated

import numpy as np
from pydantic import Field

from sweep.arrays import Array, cache_blocks
from sweep.kernels.radial.base import RadialKernel, fourier_features
from sweep.kernels.random import STREAM_FEATURES, RandomFunctions, random_amplitudes, random_directions
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space
from sweep.kernels.zonal.spectra import exact_spectrum
from sweep.parsing.section import Number


class Matern(RadialKernel):
    """The kernel 2^(1−ν)/Γ(ν) · z^ν K_ν(z), where z = √(2ν)·‖x − x′‖/ℓ.

    ν is the smoothness `nu`, ℓ is `lengthscale`, and K_ν is the modified Bessel function of the second kind.
    """

    name = "matern"
    position = 5
    # Its error levels off at long lengthscales, so a few candidates are enough.
    search_range = SearchRange(lengthscales=(0.5, 24), shapes=({"nu": 2.5}, {"nu": 1.5}), weight=3, position=2)

    nu: Annotated[Number, Field(ge=0.1, le=20)] = 1.5

    def profile(self, squares: Array) -> Array:
        nu = self.nu
        z = np.sqrt(np.multiply(squares, 2 * nu, out=squares), out=squares)
        if nu == 0.5:
            return np.exp(np.negative(z, out=z), out=z)
        if nu == 1.5:
            return (1 + z) * np.exp(-z)
        if nu == 2.5:
            return (1 + z * (1 + z / 3)) * np.exp(-z)
        from scipy.special import gamma, kv

        with np.errstate(all="ignore"):
            values = 2 ** (1 - nu) / gamma(nu) * z**nu * kv(nu, z)
        # The formula overflows near z = 0, where the kernel is 1, and far from it, where the kernel is 0.
        return np.where(np.isfinite(values), values, z < 1)

    def profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        if self.nu != 1.5:
            return super().profile_and_slope(squares)
        # The default search uses this smoothness, so it has a quicker form.
        z = np.sqrt(np.multiply(squares, 3, out=squares), out=squares)
        decay = np.exp(-z)
        z += 1
        return np.multiply(z, decay, out=z), np.multiply(decay, -1.5, out=decay)

    @property
    def _needs_bessel(self) -> bool:
        return self.nu not in (0.5, 1.5, 2.5)

    @property
    def may_be_indefinite(self) -> bool:
        return False

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        amplitudes = random_amplitudes(self.scale, rng)
        # The kernel's Fourier transform is Student's t distribution with 2ν degrees of freedom.
        frequencies = random_directions(inputs, self.length, rng)
        frequencies /= np.sqrt(rng.gamma(self.nu, 1 / self.nu, STREAM_FEATURES))
        return fourier_features(amplitudes, frequencies, rng)

    @property
    def value_seconds(self) -> float:
        return 3e-7 if self._needs_bessel else super().value_seconds

    @property
    def has_extended_precision(self) -> bool:
        return not self._needs_bessel

    @property
    def modes_fall_by_degree(self) -> bool:
        return True

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        from scipy.special import logsumexp

        # The kernel is the mean of RBF kernels of rate ν·rate/u over u ~ Gamma(ν), taken by a trapezoid rule in log u.
        nu, rate = self.nu, self.rate(space)
        shape = nu + space.dim / 2
        step = 0.5 / sqrt(shape + 8)
        lowest = min(0, log(nu * rate / (len(degrees) + space.dim) ** 2)) - 40 / nu
        logs = step * np.arange(int(lowest / step), log(2 * shape + 80) / step)[:, None]
        weights, rates = nu * logs - np.exp(logs) + log(step) - lgamma(nu), nu * rate * np.exp(-logs)
        parts = [
            logsumexp(weights + space.log_rbf(rates, degrees[block]), axis=0)
            for block in cache_blocks(len(degrees), len(logs))
        ]
        return exact_spectrum(np.concatenate(parts)) + log(self.scale)
