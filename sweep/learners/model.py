"""Kernel ridge regression at a finite rank, fitted to rows of numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from sweep.arrays import Array, row_blocks
from sweep.errors import InputError, ProblemError
from sweep.features import FeatureMap, feature_map
from sweep.features.scaling import Scaling
from sweep.kernels.base import Features
from sweep.kernels.registry import AnyKernel
from sweep.learners.ridge import moments, solve_plane
from sweep.linalg.factorisations import decompose, triangle
from sweep.parsing.section import Count, Number, Section

MAX_RANK = 16_384
"""The Gram matrix alone then takes 2 GB."""
MAX_FEATURE = 1e150
"""Its square must not overflow."""

Rank = Annotated[Count, Field(le=MAX_RANK)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


def plain(values: dict[str, Any]) -> dict[str, Any]:
    """NumPy scalars, such as the items of a parameter grid, as the Python ones that strict fields take."""
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in values.items()}


class Recipe(Section):
    """Everything that decides a model, given its training rows."""

    function: AnyKernel
    features: Features
    rank: Rank
    ridge: Annotated[Number, Field(ge=0)] = 0.0
    standardize: bool = True
    random_state: Seed

    def parameters(self) -> dict[str, Any]:
        """The arguments of the FiniteRankKRR that follows this recipe."""
        return self.function.model_dump(exclude_unset=True) | self.model_dump(exclude={"function", "standardize"})


@dataclass(frozen=True, eq=False)
class Embedding:
    """The way from a table's rows to features, and the label's mean, all learnt from training rows."""

    scaling: Scaling
    features: FeatureMap
    mean: float

    @classmethod
    def fit(cls, recipe: Recipe, inputs: Array, labels: Array) -> Self:
        columns = inputs.shape[1]
        scaling = Scaling.fit(inputs) if recipe.standardize else Scaling(np.zeros(columns), np.ones(columns))
        function = recipe.function.with_default_lengthscale(np.sqrt(columns))
        try:
            features = feature_map(function, recipe.features, scaling(inputs), recipe.rank, recipe.random_state)
        except ProblemError as error:
            raise InputError(f"{error}.") from None
        return cls(scaling, features, float(labels.mean()) if recipe.standardize else 0.0)

    def blocks(self, inputs: Array) -> Iterator[tuple[slice, Array]]:
        for block in row_blocks(len(inputs), max(self.features.count, inputs.shape[1])):
            yield block, self.features(self.scaling(inputs[block]), self.features.count)

    def labelled_blocks(self, inputs: Array, labels: Array) -> Iterator[tuple[Array, Array]]:
        return ((features, labels[block] - self.mean) for block, features in self.blocks(inputs))

    def solve(self, inputs: Array, labels: Array, ranks: Array, ridges: Array) -> Array:
        """The coefficients of the unweighted features, as `solve_plane` gives them. A rank past the last uses all."""
        count = self.features.count
        if count == 0:
            return np.zeros((len(ranks), len(ridges), 0))
        gram, cross = moments(self.labelled_blocks(inputs, labels), count, len(labels))
        return solve_plane(gram, cross, np.minimum(ranks, count), ridges)


@dataclass(frozen=True, eq=False)
class Model:
    embedding: Embedding
    coefficients: Array

    @classmethod
    def fit(cls, recipe: Recipe, inputs: Array, labels: Array) -> Self:
        embedding = Embedding.fit(recipe, inputs, labels)
        # A weight on the kernel acts as its inverse on the ridge.
        ridge = recipe.ridge / embedding.features.weight(recipe.rank)
        coefficients = embedding.solve(inputs, labels, np.array([recipe.rank]), np.array([ridge]))[0, 0]
        if np.isnan(coefficients).any():
            coefficients = _solve_stably(embedding, inputs, labels, ridge)
        return cls(embedding, coefficients)

    def predict(self, inputs: Array) -> Array:
        predictions = np.empty(len(inputs))
        for block, features in self.embedding.blocks(inputs):
            predictions[block] = features @ self.coefficients + self.embedding.mean
        if len(failed := np.flatnonzero(~np.isfinite(predictions))):
            raise InputError(f"The kernel overflows on row {failed[0] + 1}. Check that row for a wrong value.")
        return predictions


def _solve_stably(embedding: Embedding, inputs: Array, labels: Array, ridge: float) -> Array:
    """The coefficients without forming G. At ridge 0, the least-squares fit of least norm."""
    count = embedding.features.count
    factor = triangle(map(np.column_stack, embedding.labelled_blocks(inputs, labels))) / np.sqrt(len(labels))
    if not (np.abs(factor[:, :-1]) <= MAX_FEATURE).all():
        raise InputError("The kernel overflows on these rows. Give a larger lengthscale or a lower degree.")
    parts = decompose(factor[:count, :-1], np.ones(count), ridge)
    return (parts.singular / (parts.singular**2 + ridge) * (factor[:count, -1] @ parts.left)) @ parts.right
