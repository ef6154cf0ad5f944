"""The base classes of kernels whose inputs are vectors of numbers."""

from typing import ClassVar, Self

import numpy as np

from sweep.arrays import Array, cache_blocks
from sweep.kernels.base import Kernel, Scale
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space

CLOSE = 2e-4
"""A squared distance ‖x − z‖² from inner products has lost too many digits if it is below this share of ‖x‖²."""


class VectorKernel(Kernel):
    """A kernel on vectors. Its `unscaled_matrix` is given two float64 matrices, with a row for each input."""

    @property
    def takes_vectors(self) -> bool:
        return True


class LengthscaleKernel(VectorKernel):
    """A kernel on x/ℓ, where x is a vector and ℓ is `lengthscale`, whose default depends on the inputs."""

    search_range: ClassVar[SearchRange | None] = SearchRange(lengthscales=(0.3, 12))

    lengthscale: Scale | None = None

    @property
    def length(self) -> float:
        """The lengthscale to compute with, which is 1 if none was given or filled in."""
        return self.lengthscale or 1.0

    def with_default_lengthscale(self, value: float) -> Self:
        if self.lengthscale is None:
            return self.model_copy(update={"lengthscale": float(value)})
        return self

    def rate(self, space: Space) -> float:
        """Return ‖x/ℓ‖², which is the same for every input x of `space`."""
        return space.squared_radius / self.length**2


def recompute_close_pairs(squares: Array, x_squares: Array | float, X: Array, Z: Array) -> Array:
    """Correct squared distances that came from inner products, in place, wherever two rows are close, and return them.

    Kernels take the root of a squared distance, which would magnify its round-off. `x_squares` is ‖x‖² for each row.
    """
    rows, columns = np.divmod(np.flatnonzero(squares <= CLOSE * x_squares), len(Z))
    for block in cache_blocks(len(rows), X.shape[1]):
        differences = X[rows[block]] - Z[columns[block]]
        squares[rows[block], columns[block]] = np.vecdot(differences, differences)
    return squares
