"""The rational quadratic kernel, which `test_new_kernel.py` adds to a copy of the package."""

import numpy as np

from sweep.kernels.vector import LengthscaleKernel
from sweep.parsing.section import Positive


class RationalQuadratic(LengthscaleKernel):
    """The kernel (1 + r²/(2·alpha))^−alpha, where r = ‖x − x′‖/ℓ and ℓ is `lengthscale`."""

    name = "rational_quadratic"

    alpha: Positive = 1.0

    def unscaled_matrix(self, X, Z):
        squares = np.sum(((X[:, None] - Z) / self.length) ** 2, axis=-1)
        return (1 + squares / (2 * self.alpha)) ** -self.alpha
