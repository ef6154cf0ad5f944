"""The Hermite basis and Gaussian features."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

from sweep import InputError
from sweep.problems.inputs import Hypercube, Normal, NormalLine, Sphere
from tests.support import problem_of

HERMITE = {"type": "hermite", "target": {"coefficients": [1]}}
POLYNOMIALS = HERMITE | {"spectrum": {"power": 2}}
GAUSSIAN = {"type": "gaussian", "spectrum": {"power": 1}, "target": {"coefficients": [1]}}


@pytest.mark.parametrize(("dim", "lengthscale", "rank"), [(1, 1, 70), (1, 0.01, 9000), (2, 1.5, 900), (4, 8, 1001)])
def test_hermite_modes_sum_to_the_rbf_kernel(dim, lengthscale, rank):
    problem = problem_of(HERMITE | {"kernel": "rbf", "dim": dim, "lengthscale": lengthscale, "scale": 3}, rank)
    x = problem.basis.inputs.stream(0, 0)(10)
    x[:2] = [4.5, 4.51] if dim == 1 else x[:2]
    features = problem.basis.features(x, rank)
    expected = 3 * RBF(lengthscale)(x.reshape(10, dim))
    np.testing.assert_allclose(features.T * problem.eigenvalues @ features, expected, atol=1e-9)
    assert problem.basis.suprema(problem.eigenvalues, np.array([rank])) == 3
    assert problem.basis.suprema(np.ones(rank), np.array([rank])) == np.inf


def test_a_product_of_rbf_kernels_is_one():
    terms = [{"kernel": "rbf", "lengthscale": 3, "scale": 2}, {"kernel": "rbf", "lengthscale": 4}]
    product = problem_of(HERMITE | {"kernel": "product", "terms": terms, "scale": 5}, 9)
    single = problem_of(HERMITE | {"kernel": "rbf", "lengthscale": 2.4, "scale": 10}, 9)
    np.testing.assert_allclose(product.eigenvalues, single.eigenvalues, rtol=1e-13)


@pytest.mark.parametrize("lengthscale", [0.01, 1, 1e9])
def test_tiny_hermite_eigenvalues_keep_their_digits(lengthscale):
    with mp.workdps(50):
        a, b = mp.mpf(1) / 4, 1 / (2 * mp.mpf(lengthscale) ** 2)
        total = a + b + mp.sqrt(a**2 + 2 * a * b)
        truth = [float(mp.sqrt(2 * a / total) * (b / total) ** k) for k in range(13)]
    problem = problem_of(HERMITE | {"kernel": "rbf", "lengthscale": lengthscale}, 13)
    np.testing.assert_allclose(problem.eigenvalues, truth, rtol=1e-12)


@pytest.mark.parametrize("entry", [POLYNOMIALS, HERMITE | {"kernel": "rbf", "lengthscale": 0.7}])
def test_hermite_bases_are_orthonormal(entry):
    x = np.array(list(itertools.product(np.arange(-12, 12, 0.125), repeat=2)))
    features = problem_of(entry | {"dim": 2}, 30).basis.features(x, 30)
    np.testing.assert_allclose(features * stats.norm.pdf(x).prod(axis=1) @ features.T / 64, np.eye(30), atol=1e-12)


@pytest.mark.parametrize(
    ("target", "function"), [("sign(x - 0.25)", lambda x: mp.sign(x - 0.25)), ("exp(2*x)", lambda x: mp.exp(2 * x))]
)
def test_expressions_project_onto_the_rbf_modes(target, function):
    problem = problem_of(HERMITE | {"kernel": "rbf", "target": target}, 300)
    stretch, pieces = mp.mpf(5) ** 0.25, [-12, -3, 0.25, 3, 8, 16]

    def mode(k, x):
        norm = mp.sqrt(stretch / 2**k / mp.factorial(k))
        return norm * mp.exp((1 - stretch**2) * x**2 / 4) * mp.hermite(k, stretch * x / mp.sqrt(2))

    for k in (0, 1, 7):
        truth = mp.quad(lambda x, k=k: function(x) * mode(k, x) * mp.npdf(x), pieces, method="gauss-legendre")
        assert problem.coefficients[k] == pytest.approx(float(truth), rel=1e-11)
    assert problem.norm_squared == pytest.approx(float(mp.quad(lambda x: function(x) ** 2 * mp.npdf(x), pieces)), 1e-12)


def test_a_polynomial_is_exactly_inside_the_hermite_polynomials():
    problem = problem_of(POLYNOMIALS | {"target": "x**3"}, 40)
    np.testing.assert_allclose(problem.coefficients, np.pad([0, 3, 0, 6**0.5], (0, 36)), rtol=1e-13)
    assert problem.tails[4] == 0


@pytest.mark.parametrize("inputs", [Normal(5), Sphere(3), Hypercube(70), NormalLine()], ids=lambda i: type(i).__name__)
@given(cut=st.integers(0, 20))
def test_a_stream_does_not_depend_on_how_it_is_cut(inputs, cut):
    stream = inputs.stream(1, 2)
    np.testing.assert_array_equal(np.concatenate([stream(cut), stream(20 - cut)]), inputs.stream(1, 2)(20))


def test_inputs_have_their_distributions():
    normal, sphere, cube = (inputs.stream(0, 0)(20_000) for inputs in (Normal(11), Sphere(3), Hypercube(70)))
    assert stats.kstest(normal.ravel(), "norm").pvalue > 0.01
    assert stats.kstest(sphere[:, 2], stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert set(cube.ravel()) == {-1, 1}
    for x in (normal, cube):
        np.testing.assert_allclose(x.T @ x / len(x), np.eye(x.shape[1]), atol=0.04)


def test_gaussian_features_keep_their_stream_as_the_problem_grows():
    entries = [(GAUSSIAN, 3), (GAUSSIAN, 70), (GAUSSIAN | {"target": {"power": 1}}, 3), (POLYNOMIALS | {"dim": 3}, 1)]
    draws = [problem_of(*entry).basis.inputs.stream(0, 4)(9) for entry in entries]
    assert [x.shape[1] for x in draws] == [3, 70, 1024, 3]
    for x in draws:
        np.testing.assert_array_equal(x[:, :3], draws[0])


def test_a_linear_kernel_has_as_many_modes_as_features():
    problem = problem_of({"type": "gaussian", "kernel": "linear", "dim": 4, "scale": 2, "target": {"power": 0}}, 9)
    assert (problem.eigenvalues.tolist(), problem.norm_squared, problem.remainder) == ([2] * 4, 4, 0)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (HERMITE | {"kernel": "laplace"}, "no known basis"),
        (HERMITE | {"kernel": "rbf", "lengthscale": 1e-3}, "at least 0.01"),
        (POLYNOMIALS | {"dim": 2, "target": "x"}, "one number"),
        (POLYNOMIALS | {"target": "exp(x**2 / 4)"}, "grows too fast"),
        (POLYNOMIALS | {"target": "log(x)"}, "finite"),
        (GAUSSIAN | {"target": "x"}, "one number"),
        (HERMITE | {"type": "gaussian", "kernel": "rbf"}, "hermite"),
        (HERMITE | {"type": "gaussian", "kernel": "linear"}, "dim = 100"),
    ],
)
def test_what_cannot_be_built_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        problem_of(entry, 5)
