"""The product of one Laplace kernel for each column."""

import numpy as np

from sweep.arrays import Array
from sweep.kernels.gradients import LengthscaleGradient, RowPairs
from sweep.kernels.radial.base import fourier_features
from sweep.kernels.random import STREAM_FEATURES, RandomFunctions, random_amplitudes
from sweep.kernels.search import SearchRange
from sweep.kernels.vector import LengthscaleKernel


class ProductLaplace(LengthscaleKernel):
    """The kernel exp(−Σ_c |x_c − x′_c|/ℓ_c), where ℓ_c is the `lengthscale` of column c.

    It follows steps and kinks in single columns, which are common in tables.
    """

    name = "product_laplace"
    position = 11
    search_range = SearchRange(lengthscales=(1, 60))
    distance_power = 1

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        from scipy.spatial.distance import cdist

        distances = cdist(X / self.length, Z / self.length, "cityblock")
        return np.exp(np.negative(distances, out=distances), out=distances)

    def differentiate(self, pairs: RowPairs) -> tuple[Array, LengthscaleGradient]:
        values = self.scale * np.exp(-pairs.absolute_distances(1 / self.length))

        def gradient(weights: Array) -> Array:
            return 2 * pairs.absolute_sums(pairs.condensed(weights) * values) / self.length

        return pairs.square(values, diagonal=self.scale), gradient

    @property
    def may_be_indefinite(self) -> bool:
        return False

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        amplitudes = random_amplitudes(self.scale, rng)
        # The Fourier transform of each factor is a Cauchy distribution.
        frequencies = rng.standard_cauchy((STREAM_FEATURES, inputs.shape[1])) / self.length
        return fourier_features(amplitudes, frequencies.T, rng)
