"""Kernels between rows, against scikit-learn and against wide random networks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.metrics import pairwise

from sweep import InputError
from sweep.errors import ProblemError
from sweep.kernels.definiteness import require_psd
from sweep.kernels.registry import parse_kernel

X, Z = np.split(np.random.default_rng(0).standard_normal((14, 3)), [6])
RBF_AND_LINEAR = [{"kernel": "rbf", "lengthscale": 2}, {"kernel": "linear", "scale": 3}]
REFERENCES = [
    ({"kernel": "linear"}, pairwise.linear_kernel),
    ({"kernel": "polynomial", "degree": 3, "lengthscale": 2}, lambda a, b: pairwise.polynomial_kernel(a, b, 3, 0.25)),
    ({"kernel": "sigmoid", "offset": -1}, lambda a, b: pairwise.sigmoid_kernel(a, b, 1, -1)),
    ({"kernel": "rbf", "lengthscale": 0.7}, RBF(0.7)),
    ({"kernel": "laplace", "lengthscale": 2}, Matern(2, nu=0.5)),
    *(({"kernel": "matern", "nu": nu}, Matern(1, nu=nu)) for nu in (0.8, 1.5, 2.5, 7)),
    ({"kernel": "sum", "terms": RBF_AND_LINEAR}, lambda a, b: RBF(2)(a, b) + 3 * a @ b.T),
    ({"kernel": "product", "scale": 2, "terms": RBF_AND_LINEAR}, lambda a, b: RBF(2)(a, b) * 6 * (a @ b.T)),
    ({"kernel": "custom", "function": pairwise.laplacian_kernel}, pairwise.laplacian_kernel),
]


@pytest.mark.parametrize(("table", "reference"), REFERENCES)
def test_kernels_match_scikit_learn(table, reference):
    function = parse_kernel(table)
    np.testing.assert_allclose(function.matrix(X, Z), reference(X, Z), rtol=1e-12)


@pytest.mark.parametrize("depth", [1, 3])
def test_network_kernels_match_gaussian_layers(depth):
    """Each layer's moments are means over its Gaussian pre-activations, here taken on a grid of directions."""
    turn = (np.arange(400_000) + 0.5) * 2 * np.pi / 400_000
    pair = np.array([X[0], Z[0]])
    covariance = tangent = pair @ pair.T / 4
    for _ in range(depth):
        inputs = np.linalg.cholesky(covariance) @ [np.cos(turn), np.sin(turn)] * np.sqrt(2)
        active = (inputs > 0) * 1.0
        covariance = 2 * (inputs * active) @ (inputs * active).T / len(turn)
        tangent = covariance + tangent * 2 * (active @ active.T) / len(turn)
    for name, expected in (("nngp", covariance), ("ntk", tangent)):
        function = parse_kernel({"kernel": name, "depth": depth, "lengthscale": 2})
        np.testing.assert_allclose(function.matrix(pair, pair), expected, rtol=1e-4)


@given(st.sampled_from(["laplace", "matern", "nngp", "ntk"]), st.integers(0, 99), st.integers(1, 4))
def test_repeated_opposite_and_zero_rows_leave_a_kernel_positive(name, seed, columns):
    rows = np.random.default_rng(seed).standard_normal((5, columns))
    rows = np.vstack([rows, rows, -rows, 3 * rows, rows * (1 + 1e-9), 0 * rows])
    eigenvalues = np.linalg.eigvalsh(parse_kernel({"kernel": name}).matrix(rows, rows))
    assert eigenvalues[0] > -1e-13 * eigenvalues[-1]


def test_distances_keep_their_digits_far_from_the_origin():
    rows = np.vstack([X, X + 1e-7]) + 1e4
    found = parse_kernel({"kernel": "laplace"}).matrix(rows, rows)
    np.testing.assert_allclose(found, np.exp(-cdist(rows, rows)), rtol=1e-13)


def test_only_round_off_may_be_negative():
    require_psd(np.array([1, 1e-3, -1e-14]))
    with pytest.raises(ProblemError, match=r"most negative eigenvalue is -0\.002,"):
        require_psd(np.array([1, -1e-3, -2e-3]))


def test_default_lengthscales_reach_every_term_that_lacks_one():
    function = parse_kernel({"kernel": "sum", "terms": [*RBF_AND_LINEAR, {"kernel": "ntk"}]})
    filled = function.with_default_lengthscale(5)
    assert [getattr(term, "lengthscale", None) for term in filled.terms] == [2, None, 5]
    assert parse_kernel(filled.model_dump(mode="json")) == filled


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kernel": "RBF"}, "Did you mean 'rbf'"),
        ({"kernel": ["rbf", "ntk"]}, "is unknown"),
        ({"kernel": "rbf", "degree": 2}, "takes no degree"),
        ({"kernel": "linear", "lengthscale": 2}, "takes no lengthscale"),
        ({"kernel": "rbf", "scale": -1}, "scale = -1"),
        ({"kernel": "sum"}, "needs terms"),
        ({"kernel": "sum", "terms": [{"kernel": "rbf", "nu": 1}]}, "takes no nu"),
        ({"kernel": "custom"}, "needs a function"),
    ],
)
def test_bad_kernels_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        parse_kernel(table)
