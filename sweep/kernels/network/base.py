"""What the two kernels of an infinitely wide ReLU network have in common."""

from abc import abstractmethod
from functools import partial
from math import log
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sweep.arrays import Array, cache_blocks
from sweep.kernels.random import RandomFunctions, no_random_features, random_amplitudes, random_directions
from sweep.kernels.vector import LengthscaleKernel, recompute_close_pairs
from sweep.kernels.zonal.space import Space, SphericalSpace
from sweep.kernels.zonal.spectra import exact_spectrum, integrated_spectrum
from sweep.parsing.section import Count

SEARCHED_DEPTHS = ({"depth": 2}, {"depth": 1}, {"depth": 4})
"""The depths that tuning tries. A lengthscale only rescales these kernels, as the ridge does, so it is not searched."""


class LastLayer(NamedTuple):
    """The two kernels of a network's output, between unit vectors."""

    covariance: Array
    tangent: Array


class NetworkKernel(LengthscaleKernel):
    """A kernel of a ReLU network on x/ℓ with `depth` hidden layers, no biases and He scaling. ℓ is `lengthscale`."""

    depth: Annotated[Count, Field(le=32)] = 1

    @abstractmethod
    def of_last_layer(self, layer: LastLayer) -> Array:
        """Return the one of the network's two kernels that this class stands for."""

    @abstractmethod
    def draw_slopes(self, gates: Array, inputs: Array, rng: np.random.Generator) -> Array:
        """Return the slope of each random feature, which is linear in x wherever its gate·x is positive."""

    @abstractmethod
    def one_layer_spectrum(self, space: SphericalSpace, degrees: Array) -> Array:
        """Return the spectrum at depth 1 on the sphere, without the factor `scale`."""

    def _between_unit_vectors(self, gaps: Array, sines: Array) -> Array:
        """Return the unscaled kernel from 1 − cos and sin of the angle, which keep their digits at small angles."""
        tangent = covariance = 1 - gaps
        for layer in range(self.depth):
            if layer:
                sines = np.sqrt(np.maximum(gaps * (2 - gaps), 0))
            angles = np.arctan2(sines, covariance)
            gaps = gaps - (sines - angles * covariance) / np.pi
            covariance = 1 - gaps
            tangent = tangent * (1 - angles / np.pi) + covariance
        return self.of_last_layer(LastLayer(covariance, tangent))

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        X, Z = X / self.length, Z / self.length
        x_norms, z_norms = np.linalg.norm(X, axis=1, keepdims=True), np.linalg.norm(Z, axis=1, keepdims=True)
        X, Z = X / np.where(x_norms, x_norms, 1), Z / np.where(z_norms, z_norms, 1)
        values = X @ (2 * Z).T
        for block in cache_blocks(*values.shape):
            # These are ‖x − z‖² = 2 − 2·cos and ‖x + z‖² = 2 + 2·cos, for the unit vectors x and z.
            apart = recompute_close_pairs(2 - values[block], 1, X[block], Z)
            opposite = recompute_close_pairs(2 + values[block], 1, -X[block], Z)
            unit_values = self._between_unit_vectors(apart / 2, np.sqrt(apart * opposite) / 2)
            values[block] = unit_values * (x_norms[block] * z_norms.T)
        return values

    @property
    def may_be_indefinite(self) -> bool:
        return False

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        if self.depth > 1:
            raise no_random_features(self.name, "of depth above 1")
        amplitudes = random_amplitudes(self.scale, rng)
        gates = random_directions(inputs, self.length, rng)
        return partial(gated, gates, np.sqrt(2) * amplitudes * self.draw_slopes(gates, inputs, rng))

    @property
    def value_seconds(self) -> float:
        return 1e-8 + 3e-8 * self.depth

    @property
    def is_zonal(self) -> bool:
        return True

    @property
    def has_extended_precision(self) -> bool:
        return True

    def zonal_profile(self, space: Space, angles: Array) -> Array:
        unit_values = self._between_unit_vectors(2 * np.sin(angles / 2) ** 2, np.abs(np.sin(angles)))
        return self.scale * (self.rate(space) * unit_values)

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        if self.depth == 1 and isinstance(space, SphericalSpace):
            return self.one_layer_spectrum(space, degrees) + log(self.scale)
        spectrum = integrated_spectrum(self, space, degrees)
        if self.depth == 1:
            # One layer gives a linear kernel plus an even one, so the odd degrees above 1 are exactly zero.
            spectrum[:, 3::2] = -np.inf
        return spectrum

    def covariance_spectrum(self, space: SphericalSpace, degrees: Array) -> Array:
        """Return the spectrum of the covariance after one hidden layer, on the sphere."""
        return exact_spectrum(log(2 * space.dim * self.rate(space)) + 2 * space.log_relu(1, degrees))


def gated(gates: Array, slopes: Array, X: Array) -> Array:
    """Evaluate the features that are slope·x where gate·x is positive, and 0 elsewhere, on each row x of X."""
    return (X @ gates > 0) * (X @ slopes)
