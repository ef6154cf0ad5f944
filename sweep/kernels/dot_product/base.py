"""The base class of kernels that depend only on the inner product of two vectors."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from sweep.arrays import Array
from sweep.kernels.vector import LengthscaleKernel
from sweep.kernels.zonal.space import Space
from sweep.parsing.section import Number

Offset = Annotated[Number, Field(ge=-1e30, le=1e30)]


class DotProductKernel(LengthscaleKernel):
    """A function of s = x·x′/ℓ², where ℓ is `lengthscale`. A subclass needs only `name` and `profile`."""

    @abstractmethod
    def profile(self, products: Array) -> Array:
        """Return the kernel, without the factor `scale`, at each s in `products`, which it may overwrite."""

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        return self.profile(X @ (Z / self.length**2).T)

    @property
    def is_zonal(self) -> bool:
        return True

    def zonal_profile(self, space: Space, angles: Array) -> Array:
        products = self.rate(space) * np.cos(angles)
        return self.scale * self.profile(products if self.has_extended_precision else products.astype(float))
