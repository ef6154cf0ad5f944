"""The perceptron, which passes over the rows in order and adds yᵢφᵢ to its coefficients on each mistake."""

import warnings
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.learners.margins.base import SignLearner

MAX_PASSES = 1000
TALLY = 2.0**-600
"""The size of an extra feature that counts the mistakes. Its square underflows to 0, so it changes no score."""


@dataclass(frozen=True)
class Training:
    """The outcome of training a perceptron."""

    coefficients: Array
    mistakes: float
    """The number of mistakes in all the passes, each counted with its row's weight. A score of 0 is a mistake."""


class Perceptron(SignLearner):
    """The perceptron, with scikit-learn's rule for when to stop. It has no ridge, so it is the same at each."""

    @staticmethod
    def fit_output(features: Array, signs: Array, weights: Array | None, ridges: Array) -> Array:
        """Return the coefficients over (ridge, feature) for one column of labels, which are −1 or 1."""
        return np.tile(train_perceptron(features, signs, weights).coefficients, (len(ridges), 1))


def train_perceptron(
    features: Array, signs: Array, weights: Array | None = None, max_passes: int = MAX_PASSES
) -> Training:
    """Train scikit-learn's `Perceptron`, without shuffling or an intercept, until five passes bring no gain."""
    from sklearn import config_context, linear_model
    from sklearn.exceptions import ConvergenceWarning

    # scikit-learn needs rows of both classes. Changing the sign of a row and of its label changes no update.
    flips = signs * np.resize([1.0, -1.0], len(signs))
    rows, labels = np.column_stack([features, TALLY * signs]) * flips[:, None], signs * flips
    model = linear_model.Perceptron(shuffle=False, fit_intercept=False, max_iter=max_passes)
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        if len(rows) == 1:
            model.partial_fit(rows, labels, classes=[-1, 1], sample_weight=weights)
        else:
            model.fit(rows, labels, sample_weight=weights)
    return Training(model.coef_[0, :-1], float(model.coef_[0, -1] / TALLY))
