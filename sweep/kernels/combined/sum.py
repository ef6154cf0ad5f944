"""The sum of kernels."""

from math import log

import numpy as np

from sweep.arrays import Array
from sweep.kernels.combined.base import CombinedKernel
from sweep.kernels.zonal.space import Space


class Sum(CombinedKernel):
    """The kernel K₁(x, x′) + K₂(x, x′) + …, where K₁, K₂, … are the `terms`."""

    name = "sum"
    position = 9
    operation = np.add

    def max_rank(self, columns: int) -> float:
        return sum(term.max_rank(columns) for term in self.terms)

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        return np.logaddexp.reduce([term.zonal_spectrum(space, degrees) for term in self.terms]) + log(self.scale)

    def series_degree(self, space: Space) -> float:
        return max(term.series_degree(space) for term in self.terms)

    def multiply_spectrum(self, spectrum: Array, space: Space) -> Array:
        return np.logaddexp.reduce([term.multiply_spectrum(spectrum, space) for term in self.terms]) + log(self.scale)
