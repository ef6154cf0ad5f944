"""Models of classes, and a learner other than ridge regression, against scikit-learn on the same features."""

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sweep import FiniteRankKRR
from sweep.learners.base import Learner
from sweep.learners.model import Model
from sweep.tables import read_table

WINE = load_wine(as_frame=True).frame
WINE["target"] = np.array(["barolo", "grignolino", "barbera"])[WINE.target]
TABLE = read_table(WINE, "target", task="auto")
SCALED = StandardScaler().fit_transform(TABLE.inputs)


def recipe(**parameters):
    return FiniteRankKRR(**parameters)._recipe()


@pytest.mark.parametrize("ridge", [0, 1e-2])
def test_classes_are_those_of_a_ridge_classifier(ridge):
    model = Model.fit(recipe(rank=12, ridge=ridge, standardize=False), SCALED, TABLE.labels, len(TABLE.classes))
    features = model.featurizer(SCALED)
    reference = linear_model.RidgeClassifier(len(WINE) * ridge, fit_intercept=False).fit(features, WINE.target)
    np.testing.assert_allclose(model.scores(SCALED), reference.decision_function(features), atol=1e-9)
    assert np.array(TABLE.classes)[model.predict(SCALED)].tolist() == reference.predict(features).tolist()


@pytest.mark.parametrize("class_count", [2, 3])
def test_centring_classes_gives_the_intercept(class_count):
    labels = np.minimum(TABLE.labels, class_count - 1)
    model = Model.fit(recipe(kernel="linear", ridge=5), TABLE.inputs, labels, class_count)
    reference = make_pipeline(StandardScaler(), linear_model.RidgeClassifier(5 * len(WINE))).fit(TABLE.inputs, labels)
    np.testing.assert_array_equal(model.predict(TABLE.inputs), reference.predict(TABLE.inputs))


class OnePassPerceptron(Learner):
    """All that a new learner has to define."""

    @classmethod
    def fit(cls, examples, ranks, ridges):
        weights = np.zeros((len(ranks), 1, examples.output_count, examples.feature_count))
        is_used = np.arange(examples.feature_count) < ranks[:, None, None, None]
        for features, labels in examples.blocks():
            for row, signs in zip(features, labels, strict=True):
                weights += is_used * np.where(signs * (weights @ row) <= 0, signs, 0)[..., None] * row
        return cls(ranks, weights.repeat(len(ridges), axis=1))


def test_a_new_learner_needs_only_fit():
    model = Model.fit(recipe(rank=12, standardize=False), SCALED, TABLE.labels, 3, OnePassPerceptron)
    features = model.featurizer(SCALED)
    reference = linear_model.Perceptron(fit_intercept=False, shuffle=False, max_iter=1, tol=None)
    np.testing.assert_allclose(model.scores(SCALED), reference.fit(features, TABLE.labels).decision_function(features))
