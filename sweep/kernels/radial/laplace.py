"""The Laplace kernel, also called the exponential kernel."""

import numpy as np

from sweep.arrays import Array
from sweep.kernels.radial.base import RadialKernel
from sweep.kernels.radial.matern import Matern
from sweep.kernels.random import RandomFunctions
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space


class Laplace(RadialKernel):
    """The kernel exp(−‖x − x′‖/ℓ), where ℓ is `lengthscale`. It is the Matérn kernel of smoothness 1/2."""

    name = "laplace"
    position = 4
    search_range = SearchRange(lengthscales=(0.5, 24), position=3)

    def profile(self, squares: Array) -> Array:
        distances = np.sqrt(squares, out=squares)
        return np.exp(np.negative(distances, out=distances), out=distances)

    def _as_matern(self) -> Matern:
        return Matern.model_construct(nu=0.5, lengthscale=self.lengthscale, scale=self.scale)

    @property
    def may_be_indefinite(self) -> bool:
        return False

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        return self._as_matern().random_features(inputs, rng)

    @property
    def has_extended_precision(self) -> bool:
        return True

    @property
    def modes_fall_by_degree(self) -> bool:
        return True

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        return self._as_matern().zonal_spectrum(space, degrees)
