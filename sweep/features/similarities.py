"""Features that are a kernel's own values at some inputs, in which a fitted model is cheapest to evaluate."""

import numpy as np

from sweep.arrays import Array, spans
from sweep.features.base import FeatureMap
from sweep.kernels.base import Kernel
from sweep.kernels.inputs import InputCollection

ROWS_AT_ONCE = 64
"""How many rows of a kernel matrix are computed together. Their temporaries then stay in the processor's cache."""


class Similarities(FeatureMap):
    """The features K(x, z) for each of the `landmarks` z. A model on them is the function Σ_z α_z K(x, z).

    Unlike other features, their products are not the kernel, so a penalty on their coefficients is not the ridge.
    """

    def __init__(self, kernel: Kernel, landmarks: InputCollection) -> None:
        self.kernel, self.landmarks, self.count = kernel, kernel.prepare(landmarks), len(landmarks)

    def __call__(self, X: InputCollection, count: int) -> Array:
        return self.kernel.matrix(X, self.landmarks[:count])

    def lower_matrix(self) -> Array:
        """Return a matrix whose lower triangle is that of the kernel matrix of the landmarks."""
        matrix = np.zeros((self.count, self.count))
        for rows in spans(self.count, ROWS_AT_ONCE):
            matrix[rows, : rows.stop] = self(self.landmarks[rows], rows.stop)
        return matrix
