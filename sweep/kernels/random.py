"""The parts from which kernels build their random features.

A random feature of a kernel K is a random function f with mean 0 and E[f(x) f(x′)] = K(x, x′). A sum or a product of
independent ones is a random feature of the sum or the product of their kernels.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError

STREAM_FEATURES = 128
"""How many features come from each random stream. More features mean more streams, so the earlier ones never change."""

RandomFunctions = Callable[[Array], Array]
"""A function that evaluates STREAM_FEATURES random features on some inputs. It must be picklable."""


def random_amplitudes(scale: float, rng: np.random.Generator) -> Array:
    """Draw ±√scale for each feature. The random sign gives the feature a mean of 0."""
    return np.sqrt(scale) * rng.choice([-1.0, 1.0], STREAM_FEATURES)


def random_directions(inputs: Array, length: float | Array, rng: np.random.Generator) -> Array:
    """Draw a Gaussian vector for each feature, as wide as a row of `inputs`, with a deviation of 1/`length`."""
    return rng.standard_normal((inputs.shape[1], STREAM_FEATURES)) / np.reshape(length, (-1, 1))


def affine(slopes: Array, shifts: Array | float, X: Array) -> Array:
    """Evaluate the features slope·x + shift on each row x of X."""
    return X @ slopes + shifts


def combined(amplitudes: Array, operation: np.ufunc, terms: list[RandomFunctions], X: Array) -> Array:
    """Evaluate the sum or the product of the features `terms` on X, times `amplitudes`."""
    return amplitudes * reduce(operation, (term(X) for term in terms))


def no_random_features(name: str, condition: str = "") -> ProblemError:
    """Return the error for a kernel that has no random features, or none under a condition on its parameters."""
    kernel = f"{name!r} {condition}".rstrip()
    return ProblemError(f'features = "random": kernel {kernel} has no unbiased random features. Use "nystroem"')
