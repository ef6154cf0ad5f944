import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from sweep import FiniteRankKRR, InputError

RNG = np.random.default_rng(0)
X, NEW = RNG.standard_normal((120, 3)), RNG.standard_normal((30, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 3


@pytest.mark.filterwarnings("ignore:Skipping check")
@pytest.mark.parametrize(
    "parameters",
    [{}, {"features": "random"}, {"kernel": "linear", "ridge": 0}, {"kernel": "product_laplace", "warp": True}],
    ids=str,
)
def test_passes_the_checks_of_scikit_learn(parameters):
    check_estimator(FiniteRankKRR(**parameters))


@pytest.mark.parametrize("features", ["nystroem", "eigen"])
@pytest.mark.parametrize(
    "ours, theirs",
    [
        ({"lengthscale": 2}, {"kernel": "rbf", "gamma": 1 / 8}),
        ({"kernel": "polynomial", "degree": 3}, {"kernel": "polynomial", "degree": 3, "gamma": 1 / 3}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "custom", "function": rbf_kernel}, {"kernel": "rbf"}),
    ],
    ids=["rbf", "polynomial", "linear", "custom"],
)
def test_full_rank_is_kernel_ridge_with_alpha_n_lambda(ours, theirs, features):
    model = FiniteRankKRR(**ours, features=features, rank=500, ridge=1e-3, standardize=False).fit(X, Y)
    np.testing.assert_allclose(model.predict(NEW), KernelRidge(0.12, **theirs).fit(X, Y).predict(NEW), atol=1e-6)


def test_a_low_rank_is_scaler_nystroem_and_ridge():
    raw, new = X * [1, 50, 1e-4] + 7, NEW * [1, 50, 1e-4] + 7
    model, scaler = FiniteRankKRR(rank=25, ridge=1e-4).fit(raw, Y), StandardScaler().fit(raw)
    features = Nystroem(gamma=1 / 6, n_components=25).fit(model.model_.featurizer.feature_map.landmarks)
    ridge = Ridge(120e-4, fit_intercept=False).fit(features.transform(scaler.transform(raw)), Y - Y.mean())
    np.testing.assert_allclose(model.predict(new), ridge.predict(features.transform(scaler.transform(new))) + Y.mean())


def test_random_features_approach_kernel_ridge_at_the_same_ridge():
    model = FiniteRankKRR(features="random", rank=1500, ridge=0.03, standardize=False).fit(X, Y)
    exact = KernelRidge(3.6, kernel="rbf", gamma=1 / 6).fit(X, Y).predict(NEW)
    assert np.sqrt(np.mean((model.predict(NEW) - exact) ** 2)) < 0.06


def test_ridge_zero_is_least_squares_with_repeated_constant_and_tiny_columns():
    def widen(rows):
        return np.column_stack([rows[:, :2], 1e-9 * rows[:, 2], rows[:, 0], np.ones(len(rows))])

    expected = LinearRegression().fit(X, Y).predict(NEW)
    for standardize in (True, False):
        model = FiniteRankKRR("linear", ridge=0, standardize=standardize).fit(widen(X), Y)
        np.testing.assert_allclose(model.predict(widen(NEW)), expected, rtol=1e-5)


def test_ridge_zero_gives_the_interpolant_of_least_norm():
    model = FiniteRankKRR(features="random", rank=60, ridge=0, standardize=False).fit(X[:20], Y[:20])
    design = model.model_.featurizer.feature_map(X[:20], 60)
    np.testing.assert_allclose(model.coef_, np.linalg.pinv(design) @ Y[:20], atol=1e-8)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "ntk"])
def test_constant_inputs_predict_the_mean(kernel):
    np.testing.assert_allclose(FiniteRankKRR(kernel, ridge=0).fit(np.ones((120, 3)), Y).predict(NEW), Y.mean())


def test_takes_numpy_grids():
    search = GridSearchCV(FiniteRankKRR(), {"rank": np.array([2, 40]), "ridge": np.logspace(-4, 1, 2)}, cv=2)
    assert search.fit(X, Y).best_params_ == {"rank": 40, "ridge": 1e-4}


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"kernel": "rfb"}, "Did you mean 'rbf'"),
        ({"rank": 0}, "rank = 0"),
        ({"rank": 10**6}, "rank = 1000000"),
        ({"ridge": float("nan")}, "ridge = nan"),
        ({"degree": 3}, "takes no degree"),
        ({"features": "fourier"}, "nystroem"),
        ({"kernel": "sigmoid"}, "not positive semi-definite"),
        ({"kernel": "sigmoid", "features": "random"}, "nystroem"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        FiniteRankKRR(**parameters).fit(X, Y)


def test_features_whose_squares_overflow_are_refused():
    X = np.random.default_rng(0).standard_normal((50, 2))
    with pytest.raises(InputError, match="overflows"):
        FiniteRankKRR("polynomial", degree=64, lengthscale=1e-3, features="random").fit(X, X[:, 0])
