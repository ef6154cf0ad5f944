"""The sigmoid kernel."""

import numpy as np

from sweep.arrays import Array
from sweep.kernels.dot_product.base import DotProductKernel, Offset


class Sigmoid(DotProductKernel):
    """The kernel tanh(x·x′/ℓ² + offset), where ℓ is `lengthscale`."""

    name = "sigmoid"
    position = 8
    # It is indefinite on most tables, so a search would mostly be refused.
    search_range = None

    offset: Offset = 1.0

    def profile(self, products: Array) -> Array:
        return np.tanh(products + self.offset)

    @property
    def has_extended_precision(self) -> bool:
        return True
