"""What the learners of signs share: they hold all the rows at once, and fit each rank and output by itself."""

from abc import abstractmethod
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.learners.base import Examples, Learner


class SignLearner(Learner):
    """A learner of the labels' signs, one output against the rest. It has no intercept, so do not centre the labels."""

    @staticmethod
    @abstractmethod
    def fit_output(features: Array, signs: Array, weights: Array | None, ridges: Array) -> Array:
        """Return the coefficients over (ridge, feature) for one column of labels, which are −1 or 1."""

    @classmethod
    def fit(cls, examples: Examples, ranks: Array, ridges: Array) -> Self:
        """Fit a model at every rank and ridge."""
        features, labels = (np.concatenate(blocks) for blocks in zip(*examples.blocks(), strict=True))
        signs = np.where(labels > 0, 1.0, -1.0).T
        coefficients = np.zeros((len(ranks), len(ridges), len(signs), examples.feature_count))
        for at_rank, rank in zip(coefficients, ranks, strict=True):
            leading = np.ascontiguousarray(features[:, :rank])
            if not np.isfinite(leading).all():
                at_rank[:] = np.nan
            elif rank:
                for output, column in enumerate(signs):
                    at_rank[:, output, :rank] = cls.fit_output(leading, column, examples.weights, ridges)
        return cls(ranks, coefficients)
