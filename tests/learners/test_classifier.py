import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_wine
from sklearn.linear_model import Perceptron, RidgeClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import sweep
from sweep import FiniteRankClassifier, InputError
from sweep.learners.classes.calibrating import ScoredRows, calibrate
from sweep.learners.preparation import LabelledRows

LOSSES = ["squared", "hinge", "perceptron"]
X, Y = load_wine(return_X_y=True)
X = StandardScaler().fit_transform(X)


def noisy_classes(size, seed):
    """Return inputs, labels of three classes, and the true probabilities."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(size, 2))
    truth = softmax(inputs @ [[1.5, 0, -1], [0, 1, -1]] + [0, 0, -1.5], axis=1)
    return inputs, (rng.random((size, 1)) > truth.cumsum(axis=1)).sum(axis=1), truth


@pytest.mark.filterwarnings("ignore:The class .* has only one row")
@pytest.mark.parametrize("loss", LOSSES)
def test_passes_the_checks_of_scikit_learn(loss):
    check_estimator(FiniteRankClassifier(loss=loss))


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_scores_are_those_of_scikit_learn(loss, count):
    labels, ridge = np.minimum(Y, count - 1), 0.02
    cost = 1 / (2 * len(X) * ridge)
    peer = {
        "squared": RidgeClassifier(len(X) * ridge),
        "hinge": LinearSVC(loss="hinge", C=cost, fit_intercept=False, tol=1e-9, max_iter=10**6, random_state=0),
        "perceptron": Perceptron(shuffle=False, fit_intercept=False),
    }[loss]
    ours = FiniteRankClassifier("linear", loss=loss, ridge=ridge).fit(X, labels)
    rows = LabelledRows(X, labels).merged_and_shuffled(0)
    expected = peer.fit(rows.inputs, rows.labels).decision_function(X)
    np.testing.assert_allclose(ours.uncalibrated_scores(X), expected, atol=1e-5)


@pytest.mark.parametrize("loss, limit", [("squared", 0.03), ("hinge", 0.05)])
def test_the_probabilities_are_close_to_the_true_ones(loss, limit):
    (inputs, labels, _), (new, _, truth) = noisy_classes(1500, 0), noisy_classes(1000, 1)
    model = FiniteRankClassifier(loss=loss, lengthscale=3, rank=20, ridge=1e-3).fit(inputs, labels)
    assert abs(model.predict_proba(new) - truth).mean() < limit


def test_a_model_that_memorises_noise_and_its_copies_is_not_confident():
    rng = np.random.default_rng(0)
    inputs, labels = np.tile(rng.normal(size=(100, 5)), (3, 1)), np.tile(rng.integers(2, size=100), 3)
    model = FiniteRankClassifier("laplace", rank=300, ridge=1e-8).fit(inputs, labels)
    assert abs(model.predict_proba(rng.normal(size=(200, 5))) - 0.5).mean() < 0.1


def test_a_few_categories_that_decide_the_class_give_confident_predictions():
    levels = np.arange(12).repeat(20)
    model = FiniteRankClassifier().fit(np.eye(12)[levels], levels < 3)
    np.testing.assert_allclose(model.predict_proba(np.eye(12))[:, 1], np.arange(12) < 3, atol=0.02)


def test_a_calibration_of_many_weighted_rows_recovers_the_true_curve():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.5, (200_000, 1))
    labels = (rng.random(len(scores)) < expit(3 * scores[:, 0] - 2)).astype(int)
    found = calibrate(ScoredRows.of(scores, labels, 1.0 + 3 * labels, np.arange(len(labels))))
    grid = np.linspace(-1, 1, 9)
    expected = expit(3 * grid - 2 + np.log(4))
    np.testing.assert_allclose(np.exp(found.log_probabilities(grid[:, None]))[:, 1], expected, atol=0.015)


def test_the_prediction_has_the_least_expected_cost():
    inputs, labels, _ = noisy_classes(300, 0)
    model = FiniteRankClassifier(rank=20).fit(inputs, np.array(["a", "b", "c:d"])[labels])
    probabilities = model.predict_proba(inputs)
    model.set_params(costs={("c:d", "a"): 9, "c:d": 4, "a:b": 0.5})
    expected = (probabilities @ [[0, 0.5, 1], [1, 0, 1], [9, 4, 0]]).argmin(axis=1)
    assert model.predict(inputs).tolist() == model.classes_[expected].tolist()
    assert (expected != probabilities.argmax(axis=1)).sum() > 20


@pytest.mark.parametrize("classes", [["007", "=x", "7"], [-1, 2, 10], [False, True, True], [1.0, 2.0, 3.0]])
def test_a_saved_classifier_keeps_its_classes_and_costs(classes, tmp_path):
    labels = np.array(classes)[Y]
    model = FiniteRankClassifier(rank=4, costs={classes[0]: 20}).fit(X, labels)
    loaded = sweep.load(model.save(tmp_path / "wine.model"))
    assert list(map(repr, loaded.predict(X).tolist())) == list(map(repr, model.predict(X).tolist()))
    np.testing.assert_allclose(loaded.predict_proba(X), model.predict_proba(X), atol=1e-10)
    with pytest.raises(InputError, match="probabilities and no intervals"):
        loaded.predict_interval(X)


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"loss": "log"}, "hinge"),
        ({"loss": "hinge", "ridge": 0}, "Give a larger ridge"),
        ({"costs": [1, 2]}, "Give a dict"),
        ({"costs": {7: 2}}, "'7', which is not one of the classes"),
        ({"costs": {0: np.nan}}, "Give a number"),
        ({"costs": {(1, 1): 2}}, "right answer"),
        ({"calibration": {"intercepts": [0, 0], "slopes": [1, 1], "bends": [0, 0]}}, "these 3 classes"),
        ({"calibration": None}, '"learn"'),
    ],
)
def test_a_wrong_parameter_is_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        FiniteRankClassifier(**parameters).fit(X, Y)


def test_one_class_is_refused_and_a_class_of_one_row_gets_a_warning():
    with pytest.raises(InputError, match="only one class, 'a'"):
        FiniteRankClassifier().fit(X, ["a"] * len(X))
    with pytest.warns(UserWarning, match="'9' has only one row"):
        assert FiniteRankClassifier().fit(X, [9, *Y[1:]]).score(X[1:], Y[1:]) > 0.95
