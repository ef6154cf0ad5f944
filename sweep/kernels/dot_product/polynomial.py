"""The polynomial kernel."""

from functools import partial
from math import comb, log
from typing import Annotated

import numpy as np
from pydantic import Field

from sweep.arrays import Array
from sweep.kernels.dot_product.base import DotProductKernel, Offset
from sweep.kernels.random import (
    STREAM_FEATURES,
    RandomFunctions,
    affine,
    combined,
    no_random_features,
    random_amplitudes,
    random_directions,
)
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space
from sweep.kernels.zonal.spectra import constant_spectrum, cosine_weights, times_cosine
from sweep.parsing.section import Count


class Polynomial(DotProductKernel):
    """The kernel (x·x′/ℓ² + offset)^degree, where ℓ is `lengthscale`."""

    name = "polynomial"
    position = 2
    search_range = SearchRange(lengthscales=(0.5, 4), shapes=({"degree": 3}, {"degree": 2}, {"degree": 4}), position=4)

    degree: Annotated[Count, Field(le=64)] = 2
    offset: Offset = 1.0

    def profile(self, products: Array) -> Array:
        return (products + self.offset) ** self.degree

    @property
    def may_be_indefinite(self) -> bool:
        return self.offset < 0

    def max_rank(self, columns: int) -> float:
        return float(min(comb(columns + self.degree, self.degree), 10**9))

    def random_features(self, inputs: Array, rng: np.random.Generator) -> RandomFunctions:
        if self.offset < 0:
            raise no_random_features(self.name, "with a negative offset")
        amplitudes = random_amplitudes(self.scale, rng)
        shifts = np.sqrt(self.offset) * rng.choice([-1.0, 1.0], (self.degree, STREAM_FEATURES))
        factors: list[RandomFunctions] = [
            partial(affine, random_directions(inputs, self.length, rng), shift) for shift in shifts
        ]
        return partial(combined, amplitudes, np.multiply, factors)

    @property
    def projection_count(self) -> int:
        return self.degree

    @property
    def has_extended_precision(self) -> bool:
        return True

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        return self.multiply_spectrum(constant_spectrum(degrees), space)

    def spare_degrees(self, space: Space) -> int:
        return self.degree

    def series_degree(self, space: Space) -> float:
        return self.degree

    def multiply_spectrum(self, spectrum: Array, space: Space) -> Array:
        log_rate, weights = log(self.rate(space)), cosine_weights(space, spectrum)
        for _ in range(self.degree):
            spectrum = np.logaddexp(log_rate + times_cosine(spectrum, weights), np.log(self.offset) + spectrum)
        return spectrum + log(self.scale)
