"""The linear kernel."""

from functools import partial
from math import log

import numpy as np

from sweep.arrays import Array
from sweep.kernels.base import Features
from sweep.kernels.random import RandomFunctions, affine, random_amplitudes, random_directions
from sweep.kernels.vector import VectorKernel
from sweep.kernels.zonal.space import Space
from sweep.kernels.zonal.spectra import constant_spectrum, cosine_weights, times_cosine


class Linear(VectorKernel):
    """The kernel x·x′. It has no lengthscale, which would only repeat `scale`."""

    name = "linear"
    position = 1
    # Tuning always scores this kernel once, as its baseline, so there is nothing to search.
    search_range = None

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        # Given one array twice, NumPy would call another BLAS routine, which rounds differently.
        return X @ np.copy(Z).T

    @property
    def may_be_indefinite(self) -> bool:
        return False

    @property
    def is_linear(self) -> bool:
        return True

    def max_rank(self, columns: int) -> float:
        return columns

    @property
    def default_features(self) -> Features:
        return "eigen"

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        amplitudes = random_amplitudes(self.scale, rng)
        return partial(affine, amplitudes * random_directions(inputs, 1.0, rng), 0.0)

    @property
    def is_zonal(self) -> bool:
        return True

    @property
    def has_extended_precision(self) -> bool:
        return True

    def zonal_profile(self, space: Space, angles: Array) -> Array:
        return self.scale * (space.squared_radius * np.cos(angles))

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        return self.multiply_spectrum(constant_spectrum(degrees), space)

    def series_degree(self, space: Space) -> float:
        return 1

    def multiply_spectrum(self, spectrum: Array, space: Space) -> Array:
        return log(space.squared_radius) + times_cosine(spectrum, cosine_weights(space, spectrum)) + log(self.scale)
