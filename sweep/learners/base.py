"""The interface of a learner, which fits a linear model to features and labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array


@dataclass(frozen=True)
class Examples:
    """The features and encoded labels of the training rows, which are computed a block of rows at a time."""

    blocks: Callable[[], Iterator[tuple[Array, Array]]]
    """Starts a pass over the rows. Each block has features over (row, feature) and labels over (row, output)."""
    row_count: int
    feature_count: int
    output_count: int
    """The number of columns of labels: one for regression or two classes, and otherwise one for each class."""
    weights: Array | None = None
    """The weight of each row in the loss, with a mean of 1, or None where all are equal."""

    def weighted_blocks(self) -> Iterator[tuple[Array, Array]]:
        """Yield the blocks with each row times the root of its weight, which is how a squared loss weighs it."""
        start = 0
        for features, labels in self.blocks():
            if self.weights is None:
                yield features, labels
            else:
                roots = np.sqrt(self.weights[start : start + len(labels), None])
                yield features * roots, labels * roots
            start += len(labels)


@dataclass(frozen=True, eq=False, repr=False)
class Learner(ABC):
    """Linear models that were fitted at each of some ranks and ridges. At rank M a model uses the first M features.

    A new learner is a subclass that defines `fit`.
    """

    ranks: Array
    coefficients: Array
    """The coefficients over (rank, ridge, output, feature). They are NaN where a model could not be fitted."""

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, ranks: Array, ridges: Array) -> Self:
        """Fit a model at every rank and ridge. No rank is above the number of features."""

    @classmethod
    def fit_one(cls, examples: Examples, ridge: float) -> Self:
        """Fit one model to all the features. A learner may take more care over this than over a whole grid."""
        return cls.fit(examples, np.array([examples.feature_count]), np.array([ridge]))

    def predict(self, features: Array) -> Array:
        """Return each model's scores for rows of features, over (rank, ridge, output, row)."""
        _, ridges, outputs, _ = self.coefficients.shape
        scores = np.empty((len(self.ranks), ridges * outputs, len(features)))
        for at_rank, coefficients, rank in zip(scores, self.coefficients, self.ranks, strict=True):
            np.matmul(np.concatenate(coefficients[..., :rank]), features[:, :rank].T, out=at_rank)
        return scores.reshape(len(self.ranks), ridges, outputs, len(features))
