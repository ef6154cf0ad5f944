"""The support vector machine and the perceptron, against scikit-learn and against their definitions."""

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.svm import LinearSVC

from sweep.learners.base import Examples
from sweep.learners.labels import LabelEncoding
from sweep.learners.margins import Hinge, Perceptron
from sweep.learners.margins.hinge import hinge_path
from sweep.learners.margins.perceptron import train_perceptron


def classes_of(seed, size=120, rank=8, count=2, noise=0.5):
    random = np.random.default_rng(seed)
    features = random.normal(size=(size, rank)) / np.arange(1, rank + 1)
    scores = features @ random.normal(size=(rank, count)) + noise * random.normal(size=(size, count))
    weights = random.uniform(0.2, 2, size)
    return features, scores.argmax(axis=1), weights / weights.mean()


def examples_of(features, classes, count, weights):
    labels = LabelEncoding.fit(classes, centre=False, class_count=count).encode(classes)
    halves = [(features[:50], labels[:50]), (features[50:], labels[50:])]
    return Examples(lambda: iter(halves), *features.shape, labels.shape[1], weights)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("count", [2, 4])
def test_each_learner_has_the_coefficients_of_scikit_learn(count, is_weighted):
    features, classes, weights = classes_of(count, count=count)
    weights = weights if is_weighted else None
    ranks, ridges = np.array([3, 8]), np.array([1e-3, 1.0, 0.03])
    examples = examples_of(features, classes, count, weights)
    hinge, perceptron = Hinge.fit(examples, ranks, ridges), Perceptron.fit(examples, ranks, ridges)
    for m, rank in enumerate(ranks):
        peer = linear_model.Perceptron(shuffle=False, fit_intercept=False)
        peer.fit(features[:, :rank], classes, sample_weight=weights)
        for k, ridge in enumerate(ridges):
            np.testing.assert_array_equal(perceptron.coefficients[m, k, :, :rank], peer.coef_)
            cost = 1 / (2 * len(classes) * ridge)
            machine = LinearSVC(loss="hinge", C=cost, fit_intercept=False, tol=1e-9, max_iter=10**6, random_state=0)
            machine.fit(features[:, :rank], classes, sample_weight=weights)
            np.testing.assert_allclose(hinge.coefficients[m, k, :, :rank], machine.coef_, atol=1e-5)
    np.testing.assert_array_equal(hinge.coefficients[0, ..., 3:], 0)


@pytest.mark.parametrize("seed", range(12))
def test_the_machine_meets_the_conditions_for_a_minimum_at_small_ridges(seed):
    size, rank = [(1, 3), (7, 30), (200, 2), (150, 40)][seed % 4]
    features, classes, _ = classes_of(seed, size, rank, noise=seed % 3)
    repeated = np.random.default_rng(seed).integers(size, size=size)
    features, signs = features[repeated], 2.0 * classes[repeated] - 1
    ridges = np.array([1e-9, 1e-5, 1e3])
    for ridge, machine in zip(ridges, hinge_path(features, signs, ridges), strict=True):
        margins, cost = signs * (features @ machine.coefficients), 1 / (2 * size * ridge)
        combined = (machine.multipliers * signs) @ features
        np.testing.assert_allclose(combined, machine.coefficients, atol=1e-5 * np.sqrt(cost))
        assert (margins[machine.multipliers < cost * (1 - 1e-12)] > 1 - 1e-3).all()
        assert (margins[machine.multipliers > 0] < 1 + 1e-3).all()


def test_the_machine_is_undefined_without_a_ridge_or_where_round_off_hides_it():
    features, classes, _ = classes_of(0)
    fitted = Hinge.fit(examples_of(features, classes, 2, None), np.array([8]), np.array([0, 1e-60, 0.1]))
    assert np.isnan(fitted.coefficients[0]).all(axis=(1, 2)).tolist() == [True, True, False]


@pytest.mark.parametrize(("size", "has_one_class"), [(1, True), (30, True), (60, False)])
def test_the_perceptron_counts_the_mistakes_of_its_definition(size, has_one_class):
    features, classes, _ = classes_of(size, size)
    signs = -np.ones(size) if has_one_class else 2.0 * classes - 1
    coefficients, mistakes = np.zeros(8), 0
    for passes in range(1, 4):
        for row, sign in zip(features, signs, strict=True):
            if sign * (row @ coefficients) <= 0:
                coefficients, mistakes = coefficients + sign * row, mistakes + 1
        trained = train_perceptron(features, signs, max_passes=passes)
        assert trained.mistakes == mistakes
        np.testing.assert_allclose(trained.coefficients, coefficients, atol=1e-12)
