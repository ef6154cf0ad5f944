"""Random functions f with mean 0 and E[f(x) f(x′)] = K(x, x′). Sums and products of independent ones follow suit."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from sweep.arrays import Array, spans
from sweep.errors import ProblemError
from sweep.features.base import FeatureMap
from sweep.features.tiles import by_tiles
from sweep.kernels.base import Kernel
from sweep.kernels.matrices import COMBINE

STREAM_FEATURES = 128
"""How many features come from each random stream. More features mean more streams, so the earlier ones never change."""

Sample = Callable[[Array], Array]
"""STREAM_FEATURES independent random functions, evaluated on rows."""


class RandomFeatures(FeatureMap):
    """Independent features with E[φ_k(x) φ_k(x′)] = K(x, x′)."""

    def __init__(self, function: Kernel, rows: Array, count: int, seed: int) -> None:
        self.count = count
        self.samples: list[Sample] = [
            _sample_features(function, rows.shape[1], np.random.default_rng([seed, stream]))
            for stream in range(-(-count // STREAM_FEATURES))
        ]

    def __call__(self, X: Array, count: int) -> Array:
        X = X.astype(float, copy=False)
        features = np.empty((len(X), count))
        for span, sample in zip(spans(count, STREAM_FEATURES), self.samples, strict=False):
            features[:, span] = sample(X)[:, : span.stop - span.start]
        return features

    def reproducibly(self, X: Array, count: int) -> Array:
        return by_tiles(partial(self, count=count), X, count)

    def weight(self, count: int) -> float:
        return 1 / count


def _sample_features(function: Kernel, columns: int, rng: np.random.Generator) -> Sample:
    """One stream's features of `function`, for rows of `columns` values."""
    length = function.lengthscale or 1.0
    amplitude = np.sqrt(function.scale) * rng.choice([-1.0, 1.0], STREAM_FEATURES)

    def directions() -> Array:
        return rng.standard_normal((columns, STREAM_FEATURES)) / length

    match function.kernel:
        case "sum" | "product":
            terms = [_sample_features(term, columns, rng) for term in function.terms]
            return partial(_combined, amplitude, COMBINE[function.kernel], terms)
        case "rbf" | "laplace" | "matern":
            frequencies = directions()
            if function.kernel != "rbf":
                # The Matérn spectrum is Student's t with 2ν degrees of freedom.
                nu = 0.5 if function.kernel == "laplace" else function.nu
                frequencies /= np.sqrt(rng.gamma(nu, 1 / nu, STREAM_FEATURES))
            return partial(_waves, np.sqrt(2) * amplitude, frequencies, rng.uniform(0, 2 * np.pi, STREAM_FEATURES))
        case "linear":
            return partial(_affine, amplitude * directions(), 0.0)
        case "polynomial" if function.offset >= 0:
            shifts = np.sqrt(function.offset) * rng.choice([-1.0, 1.0], (function.degree, STREAM_FEATURES))
            factors: list[Sample] = [partial(_affine, directions(), shift) for shift in shifts]
            return partial(_combined, amplitude, np.multiply, factors)
        case "nngp" | "ntk" if function.depth == 1:
            # The NTK adds the gradient in the hidden weights, projected on a direction of its own.
            gates = directions()
            slopes = gates + directions() if function.kernel == "ntk" else gates
            return partial(_gated, gates, np.sqrt(2) * amplitude * slopes)
    detail = {"polynomial": " with a negative offset", "nngp": " of depth above 1", "ntk": " of depth above 1"}
    raise ProblemError(
        f'features = "random": kernel {function.kernel!r}{detail.get(function.kernel, "")} has no unbiased random '
        'features. Use "nystroem"'
    )


def _combined(amplitude: Array, combine: np.ufunc, terms: list[Sample], X: Array) -> Array:
    return amplitude * reduce(combine, (term(X) for term in terms))


def _waves(amplitude: Array, frequencies: Array, phases: Array, X: Array) -> Array:
    return amplitude * np.cos(X @ frequencies + phases)


def _affine(slopes: Array, shifts: Array | float, X: Array) -> Array:
    return X @ slopes + shifts


def _gated(gates: Array, slopes: Array, X: Array) -> Array:
    return (X @ gates > 0) * (X @ slopes)
