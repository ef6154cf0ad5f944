"""Random features, whose products equal a kernel on average. Each kernel's class says how to draw its own."""

from functools import partial
from math import ceil

import numpy as np

from sweep.arrays import Array, spans
from sweep.features.base import FeatureMap
from sweep.features.tiles import by_tiles
from sweep.kernels.base import Kernel
from sweep.kernels.inputs import InputCollection
from sweep.kernels.random import STREAM_FEATURES


class RandomFeatures(FeatureMap):
    """Independent random features φ_k of a kernel K, with E[φ_k(x) φ_k(x′)] = K(x, x′)."""

    def __init__(self, kernel: Kernel, inputs: InputCollection, count: int, seed: int) -> None:
        self.kernel, self.count = kernel, count
        self.streams = [
            kernel.random_features(inputs, np.random.default_rng([seed, stream]))
            for stream in range(ceil(count / STREAM_FEATURES))
        ]

    def __call__(self, X: InputCollection, count: int) -> Array:
        X = self.kernel.prepare(X)
        features = np.empty((len(X), count))
        for span, stream in zip(spans(count, STREAM_FEATURES), self.streams, strict=False):
            features[:, span] = stream(X)[:, : span.stop - span.start]
        return features

    def reproducibly(self, X: InputCollection, count: int) -> Array:
        return by_tiles(partial(self, count=count), X, count)

    def weight(self, count: int) -> float:
        return 1 / count
