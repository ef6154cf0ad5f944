"""The neural network Gaussian process (NNGP) kernel."""

import numpy as np

from sweep.arrays import Array
from sweep.kernels.network.base import SEARCHED_DEPTHS, LastLayer, NetworkKernel
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import SphericalSpace


class NNGP(NetworkKernel):
    """The kernel E[g(x) g(x′)], where g is a wide ReLU network with random weights. K(x, x) is ‖x/lengthscale‖²."""

    name = "nngp"
    position = 6
    search_range = SearchRange(shapes=SEARCHED_DEPTHS, position=6)

    def of_last_layer(self, layer: LastLayer) -> Array:
        return layer.covariance

    def draw_slopes(self, gates: Array, inputs: Array, rng: np.random.Generator) -> Array:
        return gates

    def one_layer_spectrum(self, space: SphericalSpace, degrees: Array) -> Array:
        return self.covariance_spectrum(space, degrees)
