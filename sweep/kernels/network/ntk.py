"""The neural tangent kernel (NTK)."""

from math import log

import numpy as np

from sweep.arrays import Array
from sweep.kernels.network.base import SEARCHED_DEPTHS, LastLayer, NetworkKernel
from sweep.kernels.random import random_directions
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import SphericalSpace
from sweep.kernels.zonal.spectra import cosine_weights, exact_spectrum, times_cosine


class NTK(NetworkKernel):
    """The kernel E[∇g(x)·∇g(x′)], where g is a wide ReLU network and ∇ is the gradient in its random weights.

    K(x, x) is (depth + 1)·‖x/lengthscale‖².
    """

    name = "ntk"
    position = 7
    search_range = SearchRange(shapes=SEARCHED_DEPTHS, position=5)

    def of_last_layer(self, layer: LastLayer) -> Array:
        return layer.tangent

    def draw_slopes(self, gates: Array, inputs: Array, rng: np.random.Generator) -> Array:
        # The second term is the gradient in the hidden weights, projected on a random direction of its own.
        return gates + random_directions(inputs, self.length, rng)

    def one_layer_spectrum(self, space: SphericalSpace, degrees: Array) -> Array:
        # The hidden weights add the cosine times the kernel of the ReLU's derivative.
        derivative = exact_spectrum(log(2 * self.rate(space)) + 2 * space.log_relu(0, degrees))
        hidden = times_cosine(derivative, cosine_weights(space, derivative))
        return np.logaddexp(self.covariance_spectrum(space, degrees), hidden)
