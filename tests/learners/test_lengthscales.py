"""A lengthscale for each column, given or learned, and sample weights."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel
from threadpoolctl import threadpool_limits

from sweep import FiniteRankKRR, InputError
from sweep.kernels import gradients
from sweep.kernels.gradients import RowPairs
from sweep.kernels.registry import parse_kernel
from sweep.learners import lengthscales
from sweep.learners.likelihood import Block, likelihood

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(300, 6)), RNG.normal(size=(500, 6))


def truth(rows):
    return np.sin(2 * rows[:, 0]) + (rows[:, 1] > 0)


Y = truth(X) + RNG.normal(0, 0.1, 300)
LENGTHS = np.array([1, 2, 3, 5, 8, 13.0])


@pytest.mark.parametrize("features", ["nystroem", "eigen"])
def test_weighted_product_laplace_is_that_of_scikit_learn(features):
    weights = RNG.integers(4, size=300) * 1e-3
    options = {"features": features, "rank": 300, "ridge": 0.01, "standardize": False}
    model = FiniteRankKRR("product_laplace", lengthscale=LENGTHS, **options).fit(X, Y, sample_weight=weights)
    reference = KernelRidge(0.01 * weights.sum(), kernel="laplacian", gamma=1).fit(X / LENGTHS, Y, weights)
    np.testing.assert_allclose(model.predict(NEW), reference.predict(NEW / LENGTHS), atol=1e-8)


def test_random_features_of_product_laplace_are_unbiased():
    model = FiniteRankKRR("product_laplace", lengthscale=LENGTHS, features="random", rank=2000, standardize=False)
    features = model.fit(X[:20], Y[:20]).model_.featurizer(X[:20])
    np.testing.assert_allclose(features @ features.T / 2000, laplacian_kernel(X[:20] / LENGTHS, gamma=1), atol=0.1)


@pytest.mark.parametrize("features", ["nystroem", "random"])
@pytest.mark.parametrize("kernel", ["rbf", "laplace", "matern", "polynomial", "ntk", "product_laplace"])
def test_lengthscales_divide_their_columns(kernel, features):
    options = {"features": features, "rank": 20, "standardize": False}
    ours = FiniteRankKRR(kernel, lengthscale=list(LENGTHS), **options).fit(X, Y)
    divided = FiniteRankKRR(kernel, lengthscale=1, **options).fit(X / LENGTHS, Y)
    np.testing.assert_allclose(ours.predict(NEW), divided.predict(NEW / LENGTHS), atol=1e-6)


@pytest.mark.parametrize("kept_columns", [128, 2])
@pytest.mark.parametrize("smooth", [{"kernel": "rbf"}, {"kernel": "matern"}, {"kernel": "laplace"}], ids=str)
def test_the_likelihood_and_its_gradient_are_those_of_a_gaussian(smooth, kept_columns, monkeypatch):
    monkeypatch.setattr(gradients, "MAX_KEPT_COLUMNS", kept_columns)
    monkeypatch.setattr(gradients, "COLUMNS_AT_ONCE", 4)
    rng, parts = np.random.default_rng(1), [slice(0, 20), slice(20, 45)]
    labels, weights, subjects = rng.normal(size=(45, 2)), rng.uniform(0.5, 2, 45), rng.integers(9, size=45)
    same = np.equal.outer(subjects, subjects).astype(float)
    blocks = [Block(RowPairs(X[at]), labels[at], weights[at], same[at, at], 0.3) for at in parts]

    def terms(logs):
        pairs = zip(({"kernel": "product_laplace"}, smooth), np.exp(logs[:14]).reshape(2, 7).tolist(), strict=True)
        return [parse_kernel(keys | {"lengthscale": values[:6], "scale": values[6]}) for keys, values in pairs]

    def loss(logs):
        whole = sum(term.matrix(X[:45], X[:45]) for term in terms(logs)) + 0.3
        whole += np.diag(np.exp(logs[14]) / weights) + np.exp(logs[15]) * same
        variance = sum(np.vdot(labels[at], np.linalg.solve(whole[at, at], labels[at])) for at in parts) / 90
        total = sum(multivariate_normal(cov=variance * whole[at, at]).logpdf(labels[at].T).sum() for at in parts)
        return -total - 45 * np.log(2 * np.pi * np.e)

    logs = rng.normal(0.5, 0.5, 16)
    found = likelihood(blocks, terms(logs), *np.exp(logs[14:]))
    gradient = [*np.column_stack([found.lengthscales, found.scales]).ravel(), found.noise, found.subject]
    assert found.loss == pytest.approx(loss(logs), rel=1e-6)
    differences = [(loss(logs + step) - loss(logs - step)) / 2e-5 for step in 1e-5 * np.eye(16)]
    np.testing.assert_allclose(gradient, differences, atol=1e-4)


@pytest.mark.parametrize("kernel", ["product_laplace", "matern", "rbf", "laplace"])
def test_learning_finds_the_columns_that_matter_in_any_units(kernel):
    units = np.array([1, 1e3, 1e-3, 1, 1, 1])
    model = FiniteRankKRR(kernel, lengthscale="learn", ridge=1e-4, standardize=False).fit(X * units, Y)
    lengths = np.array(model.kernel_.lengthscale) / units
    assert lengths[2:].min() > 5 * lengths[:2].max()
    shared = FiniteRankKRR(kernel, ridge=1e-4).fit(X, Y)
    errors = [np.mean((found - truth(NEW)) ** 2) for found in (model.predict(NEW * units), shared.predict(NEW))]
    assert errors[0] < errors[1] / 3


def test_learning_goes_on_only_while_the_loss_falls_quickly(monkeypatch):
    def error(noise):
        inputs, labels = make_friedman1(700, 15, noise=noise, random_state=0)
        model = FiniteRankKRR(lengthscale="learn", rank=200, ridge=1e-9).fit(inputs[:200], labels[:200])
        return np.mean((model.predict(inputs[200:]) - labels[200:]) ** 2)

    exact, noisy = error(0.01), error(3)
    monkeypatch.setattr(lengthscales, "QUICK_FALL", np.inf)
    assert exact < 0.9 * error(0.01)
    assert noisy == error(3)


def test_learning_ignores_threads_copies_and_rows_without_weight():
    def learned(*data):
        return FiniteRankKRR("product_laplace", lengthscale="learn", warp=True, rank=8).fit(*data).kernel_.lengthscale

    with threadpool_limits(2):
        alone = learned(X[:100], Y[:100])
    with threadpool_limits(1):
        assert learned(X, np.append(Y[:100], 1e6 * Y[100:]), np.arange(300) < 100) == alone
    np.testing.assert_allclose(learned(X[:100].repeat(3, axis=0), Y[:100].repeat(3)), alone, rtol=0.05)


def test_a_sum_learns_some_terms_and_keeps_the_others():
    terms = [
        {"kernel": "linear", "scale": 0.01},
        *[{"kernel": name, "lengthscale": "learn"} for name in ("rbf", "laplace")],
    ]
    linear, *learned = FiniteRankKRR("sum", terms=terms).fit(X[:100], Y[:100]).kernel_.terms
    assert (linear.scale, [len(term.lengthscale) for term in learned]) == (0.01, [6, 6])
    assert sum(term.scale for term in learned) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("inputs, labels", [(X[:1], Y[:1]), (np.ones((9, 2)), Y[:9]), (X[:9], np.full(9, 0.1))])
def test_learning_from_nothing_predicts_the_mean(inputs, labels):
    model = FiniteRankKRR("product_laplace", lengthscale="learn", warp=True).fit(inputs, labels)
    np.testing.assert_allclose(model.predict(inputs), labels.mean())


@pytest.mark.parametrize(
    "parameters, weights, message",
    [
        ({"lengthscale": [1, 2]}, None, "2 values, and the inputs have 6 columns"),
        ({"lengthscale": [1], "features": "random"}, None, "1 values, and the inputs have 6 columns"),
        ({"lengthscale": [1, 1, 1, 1, 1, -1]}, None, "lengthscale = -1"),
        ({"lengthscale": "lern"}, None, 'give a number, "learn"'),
        ({"kernel": "polynomial", "lengthscale": "learn"}, None, "cannot learn"),
        ({"kernel": "product", "terms": [{"kernel": "rbf", "lengthscale": "learn"}]}, None, "term of one sum"),
        ({}, -np.ones(300), "negative weight"),
        ({}, np.ones(3), "each of the 300 rows"),
    ],
)
def test_bad_lengthscales_and_weights_are_named(parameters, weights, message):
    with pytest.raises(InputError, match=message):
        FiniteRankKRR(**parameters).fit(X, Y, weights)
