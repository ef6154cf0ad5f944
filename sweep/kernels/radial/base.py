"""The base class of kernels that depend only on the distance between two vectors."""

from abc import abstractmethod
from functools import partial

import numpy as np

from sweep.arrays import Array, cache_blocks
from sweep.kernels.gradients import LengthscaleGradient, RowPairs
from sweep.kernels.random import STREAM_FEATURES, RandomFunctions
from sweep.kernels.vector import LengthscaleKernel, recompute_close_pairs
from sweep.kernels.zonal.space import Space

SLOPE_STEP = 1e-6
"""The relative step in r² of the difference that stands for a profile's derivative."""


class RadialKernel(LengthscaleKernel):
    """A function of r = ‖x − x′‖/ℓ, where ℓ is `lengthscale`. A subclass needs only `name` and `profile`."""

    distance_power = 2

    @abstractmethod
    def profile(self, squares: Array) -> Array:
        """Return the kernel, without the factor `scale`, at each r² in `squares`, which it may overwrite."""

    def profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        """Return the profile and its derivative in r², which is by default a difference. It may overwrite `squares`."""
        steps = SLOPE_STEP * (squares + SLOPE_STEP)
        ahead, values = self.profile(squares + steps), self.profile(squares)
        return values, (ahead - values) / steps

    def differentiate(self, pairs: RowPairs) -> tuple[Array, LengthscaleGradient]:
        values, slopes = self.profile_and_slope(pairs.squared_distances(1 / self.length))

        def gradient(weights: Array) -> Array:
            return -2 * self.scale * pairs.squared_sums(weights * slopes) / self.length**2

        return np.multiply(values, self.scale, out=values), gradient

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        # Distances come from inner products, which lose fewer digits near the origin.
        centre = Z.mean(axis=0)
        X, Z = (X - centre) / self.length, (Z - centre) / self.length
        x_squares, z_squares = np.vecdot(X, X)[:, None], np.vecdot(Z, Z)
        values = X @ (-2 * Z).T
        for block in cache_blocks(*values.shape):
            squares = values[block]
            squares += x_squares[block]
            squares += z_squares
            values[block] = self.profile(recompute_close_pairs(squares, x_squares[block], X[block], Z))
        return values

    @property
    def is_zonal(self) -> bool:
        return True

    def zonal_profile(self, space: Space, angles: Array) -> Array:
        squares = 4 * self.rate(space) * np.sin(angles / 2) ** 2
        return self.scale * self.profile(squares if self.has_extended_precision else squares.astype(float))


def fourier_features(amplitudes: Array, frequencies: Array, rng: np.random.Generator) -> RandomFunctions:
    """Return the features amplitude·√2·cos(frequency·x + phase), with phases that it draws uniformly."""
    return partial(cosines, np.sqrt(2) * amplitudes, frequencies, rng.uniform(0, 2 * np.pi, STREAM_FEATURES))


def cosines(amplitudes: Array, frequencies: Array, phases: Array, X: Array) -> Array:
    """Evaluate the features amplitude·cos(frequency·x + phase) on each row x of X."""
    return amplitudes * np.cos(X @ frequencies + phases)
