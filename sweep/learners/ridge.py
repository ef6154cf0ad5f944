"""The learner for the squared loss."""

from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.learners.base import Examples, Learner
from sweep.linalg.factorisations import triangle
from sweep.linalg.ridge import RESOLUTION, by_svd, normal_equations, solve_plane
from sweep.linalg.shifts import solve_shifts

MAX_FEATURE = 1e150
"""The greatest size of a feature whose square is sure not to overflow."""


class Ridge(Learner):
    """Ridge regression: for each output, it minimises (1/N) Σ (w·φ(xᵢ) − yᵢ)² + λ‖w‖² over the coefficients w."""

    @classmethod
    def fit(cls, examples: Examples, ranks: Array, ridges: Array) -> Self:
        """Fit every rank and ridge from one Gram matrix. A ridge that is lost in its round-off gives NaN."""
        if examples.feature_count == 0:
            return cls(ranks, np.zeros((len(ranks), len(ridges), examples.output_count, 0)))
        gram, cross = normal_equations(examples.weighted_blocks(), examples.feature_count, examples.row_count)
        return cls(ranks, solve_plane(gram, cross, ranks, ridges))

    @classmethod
    def from_gram(cls, gram: Array, cross: Array, ridges: Array) -> Self:
        """Fit all the features at a few nearby ridges, given the normal equations. It overwrites `gram`."""
        is_lost = ~(ridges > RESOLUTION * gram.trace())
        coefficients = solve_shifts(gram, cross, ridges)
        coefficients[is_lost] = np.nan
        return cls(np.array([len(gram)]), coefficients[None])

    @classmethod
    def from_kernel_matrix(cls, matrix: Array, labels: Array, weights: Array | None, ridges: Array) -> Self:
        """Fit the coefficient of K(x, z) for each training row z. It overwrites the lower triangle of their `matrix`.

        With R the diagonal matrix of the roots of the `weights`, whose mean is 1, they are R(RKR + NλI)⁻¹Ry.
        """
        size = len(labels)
        if weights is None:
            return cls.from_gram(matrix, labels.T, size * ridges)
        roots = np.sqrt(weights)
        matrix *= roots
        matrix *= roots[:, None]
        scaled = cls.from_gram(matrix, labels.T * roots, size * ridges)
        return cls(scaled.ranks, scaled.coefficients * roots)

    @classmethod
    def fit_one(cls, examples: Examples, ridge: float) -> Self:
        """Fit one model, by QR and SVD where the ridge is too small for the Gram matrix."""
        fitted = super().fit_one(examples, ridge)
        if not np.isnan(fitted.coefficients).any():
            return fitted
        factor = triangle(map(np.hstack, examples.weighted_blocks())) / np.sqrt(examples.row_count)
        if not (np.abs(factor[:, : examples.feature_count]) <= MAX_FEATURE).all():
            raise InputError("The kernel overflows on these rows. Give a larger lengthscale or a lower degree.")
        return cls(fitted.ranks, by_svd(factor, examples.feature_count, ridge)[None, None])
