"""The circle, the sphere and the hypercube, against their kernels and against high-precision integrals."""

import itertools
import re
from functools import cache
from math import comb

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import eval_gegenbauer, roots_jacobi
from sklearn.gaussian_process.kernels import RBF

from sweep import InputError
from sweep.kernels.registry import parse_kernel
from sweep.kernels.zonal.spectra import log_spectrum
from sweep.problems.mercer.bases.spherical import SphericalHarmonics, harmonic_count
from sweep.problems.mercer.zonal.bessel import log_scaled_bessel
from sweep.problems.mercer.zonal.spaces import CubeSpace, SphereSpace
from tests.support import problem_of

ONE = {"target": {"coefficients": [1]}}
CIRCLE = {"type": "circle"} | ONE


def sphere(dim):
    return {"type": "sphere", "dim": dim} | ONE


def cube(dim):
    return {"type": "hypercube", "dim": dim} | ONE


def named(kernel, **parameters):
    return {"kernel": kernel} | parameters


def joined(how, *terms, **parameters):
    return named(how, terms=list(terms), **parameters)


KERNELS = [
    named("linear", scale=2),
    named("polynomial", degree=3, offset=0.5, lengthscale=2),
    named("polynomial", degree=4, offset=0),
    named("rbf", lengthscale=0.8),
    named("laplace", lengthscale=3),
    named("matern", nu=2.5, lengthscale=0.5),
    named("nngp", lengthscale=2),
    named("ntk", scale=3),
    named("nngp", depth=2),
    named("ntk", depth=3, scale=2, lengthscale=2),
    joined("sum", named("rbf"), named("laplace", scale=1e-12), named("linear"), scale=2),
    joined("product", named("linear"), named("ntk")),
    joined("product", named("rbf", scale=2), named("polynomial"), named("matern"), scale=3),
    joined("product", joined("sum", named("linear"), named("rbf")), named("rbf", lengthscale=2)),
    joined("product", named("laplace"), named("ntk"), scale=2),
    joined("sum", named("ntk", depth=2), joined("product", named("polynomial"), named("nngp", depth=2))),
]


def profile(table, t, radius_squared):
    """The kernel at cosine t, from its definition."""
    name, reach = table["kernel"], radius_squared / mp.mpf(table.get("lengthscale", 1)) ** 2
    if name in ("sum", "product"):
        value = (mp.fsum if name == "sum" else mp.fprod)(profile(term, t, radius_squared) for term in table["terms"])
    elif name in ("linear", "polynomial"):
        value = reach * t if name == "linear" else (reach * t + table.get("offset", 1)) ** table.get("degree", 2)
    elif name == "rbf":
        value = mp.exp(-reach * (1 - t))
    elif name in ("laplace", "matern"):
        nu = mp.mpf(table.get("nu", 1.5) if name == "matern" else 0.5)
        z = mp.sqrt(4 * nu * reach * (1 - t))
        if nu in (0.5, 1.5, 2.5):
            value = mp.fsum([1, z, z**2 / 3][: int(nu) + 1]) * mp.exp(-z)
        else:
            value = 2 ** (1 - nu) / mp.gamma(nu) * z**nu * mp.besselk(nu, z) if z else 1
    else:
        tangent = t
        for _ in range(table.get("depth", 1)):
            slope = 1 - mp.acos(t) / mp.pi
            t = min(t * slope + mp.sqrt(1 - t**2) / mp.pi, 1)
            tangent = tangent * slope + t
        value = reach * (tangent if name == "ntk" else t)
    return table.get("scale", 1) * value


@cache
def sphere_rule(dim, degrees, digits, level):
    """Cosines, and for each degree the weights that give E[K·P_k]: Gauss's rule in the angle."""
    rule = mp.calculus.quadrature.GaussLegendre(mp.mp).get_nodes(0, mp.pi, level, mp.mp.prec)
    cosines = [mp.cos(angle) for angle, _ in rule]
    weights = np.array([weight * mp.sin(angle) ** (dim - 2) for angle, weight in rule])
    rows = [weights / weights.sum(), weights / weights.sum() * cosines]
    for k in range(1, max(degrees)):
        rows.append((rows[k] * cosines * (2 * k + dim - 2) - rows[k - 1] * k) / (k + dim - 2))
    return cosines, [rows[k] for k in degrees]


def true_eigenvalues(table, space, degrees, digits=60, level=7):
    with mp.workdps(digits):
        dim = space.dim
        if isinstance(space, SphereSpace):
            cosines, rows = sphere_rule(dim, degrees, digits, level)
        else:
            cosines = [1 - mp.mpf(2 * flips) / dim for flips in range(dim + 1)]
            rows = [[mp.mpf(krawtchouk(dim, flips, k)) / 2**dim for flips in range(dim + 1)] for k in degrees]
        values = [profile(table, t, space.squared_radius) for t in cosines]
        return np.array([float(mp.chop(mp.fdot(row, values), mp.mpf(10) ** (8 - digits))) for row in rows])


def krawtchouk(dim, degree, flips):
    return sum((-1) ** j * comb(flips, j) * comb(dim - flips, degree - j) for j in range(min(flips, degree) + 1))


def assert_accurate(table, space, degrees, **precision):
    values, errors = np.exp(log_spectrum(parse_kernel(table), space, 1))[:, degrees]
    truth = true_eigenvalues(table, space, degrees, **precision)
    assert (np.abs(values - truth) <= 2e-12 * truth + errors).all(), (values, truth, errors)
    assert (errors[:3] <= 1e-9 * values[:3]).all()


@pytest.mark.parametrize("table", KERNELS)
@pytest.mark.parametrize(
    ("space", "degrees"),
    [
        (SphereSpace(2), (0, 1, 2, 3, 4, 5, 24, 25)),
        (SphereSpace(3), (0, 1, 2, 3, 4, 5, 24, 25)),
        (SphereSpace(100), (0, 1, 2, 3, 4, 5, 8)),
        (CubeSpace(9), tuple(range(10))),
        (CubeSpace(100), (0, 1, 2, 3, 4, 5)),
    ],
    ids=str,
)
def test_eigenvalues_are_relatively_accurate_and_zeros_exact(table, space, degrees):
    assert_accurate(table, space, degrees, digits=70)


@pytest.mark.parametrize(
    ("table", "space", "degrees"),
    [
        (named("rbf", lengthscale=3), SphereSpace(2), (0, 1, 2, 40, 80)),
        (named("rbf", lengthscale=0.05), SphereSpace(2), (0, 1, 2, 40, 80)),
        (joined("product", named("rbf", lengthscale=9), named("rbf")), SphereSpace(2), (0, 1, 2, 40, 80)),
        (named("matern", nu=2.5, lengthscale=1e6), SphereSpace(2), (0, 1, 2, 40, 80)),
        (named("laplace", lengthscale=0.02), SphereSpace(2), (0, 1, 2, 40, 80)),
        (named("rbf", lengthscale=10), CubeSpace(100), (0, 1, 2, 50, 100)),
        (named("laplace", lengthscale=1e5), CubeSpace(100), (0, 1, 2, 50, 100)),
        (named("ntk", depth=2), CubeSpace(100), (0, 1, 2, 50, 51, 99, 100)),
        (named("matern", nu=0.1), CubeSpace(6), tuple(range(7))),
        (named("matern", nu=19.3, lengthscale=1000), CubeSpace(20), (0, 1, 2, 10, 20)),
    ],
    ids=str,
)
def test_extreme_eigenvalues_keep_their_digits(table, space, degrees):
    assert_accurate(table, space, degrees, digits=250, level=8)


def test_a_matern_kernel_of_any_order_on_the_sphere():
    table = named("matern", nu=0.8)
    found = np.exp(log_spectrum(parse_kernel(table), SphereSpace(3), 1)[0, 6])
    with mp.workdps(17):
        truth = mp.quad(lambda t: profile(table, t, 1) * mp.legendre(6, t) / 2, [-1, 1])
    assert found == pytest.approx(float(truth), rel=1e-11)


@given(st.floats(0, 3000), st.floats(-30, 7))
def test_bessel_matches_mpmath(order, log_x):
    x = np.exp(log_x)
    truth = float(mp.log(mp.besseli(order, x)) - x)
    assert log_scaled_bessel(np.array([order]), np.array([x]))[0] == pytest.approx(truth, rel=1e-14, abs=2e-13)


def mercer_sum(problem, x):
    features = problem.basis.features(x, problem.rank)
    return features.T * problem.eigenvalues @ features


@pytest.mark.parametrize("table", [*KERNELS, named("custom", function=RBF(2))])
def test_the_modes_of_a_hypercube_sum_to_its_kernel(table):
    problem = problem_of(cube(6) | table, 100)
    corners = np.array(list(itertools.product([-1.0, 1.0], repeat=6)))
    matrix = parse_kernel(table).with_default_lengthscale(6**0.5).matrix(corners, corners)
    np.testing.assert_allclose(mercer_sum(problem, corners), matrix, atol=1e-13 * matrix.max())
    assert problem.rank == np.linalg.matrix_rank(matrix)
    assert (np.diff(problem.eigenvalues) <= 0).all()


@pytest.mark.parametrize("table", KERNELS)
@pytest.mark.parametrize(("space", "rank"), [(CIRCLE, 151), (sphere(2), 151), (sphere(3), 900), (sphere(6), 2000)])
def test_the_modes_of_a_sphere_sum_to_its_kernel(table, space, rank):
    problem = problem_of(space | table, rank)
    x = problem.basis.inputs.stream(0, 0)(60)
    rows = np.column_stack([np.cos(x), np.sin(x)]) if space is CIRCLE else x
    left_out = parse_kernel(table).matrix(rows, rows) - mercer_sum(problem, x)
    # What is left out is itself a kernel, whose trace is that of the eigenvalues left out.
    trace = float(profile(table, 1, 1)) - problem.eigenvalues.sum()
    assert np.linalg.eigvalsh(left_out)[0] > -1e-11
    assert left_out.diagonal().mean() == pytest.approx(trace, abs=1e-11 + 4 * left_out.diagonal().std() / 60**0.5)


def test_the_modes_of_a_high_dimensional_sphere_follow_the_addition_theorem():
    x = problem_of(sphere(100) | named("rbf"), 1).basis.inputs.stream(0, 0)(5)
    for dim, degree in ((100, 2), (12, 5), (3, 150)):
        rows = x[:, :dim] / np.linalg.norm(x[:, :dim], axis=1, keepdims=True)
        count = harmonic_count(dim, degree)
        features = SphericalHarmonics(dim, (degree,)).features(rows, count)
        expected = eval_gegenbauer(degree, dim / 2 - 1, rows @ rows.T) / eval_gegenbauer(degree, dim / 2 - 1, 1)
        np.testing.assert_allclose(features.T @ features / count, expected, atol=1e-10)


@pytest.mark.parametrize(("dim", "count"), [(2, 11), (3, 36), (5, 120)])
def test_spherical_harmonics_are_orthonormal(dim, count):
    points, weights = np.array([[-1.0], [1.0]]), np.ones(2)
    for variables in range(2, dim + 1):
        heights, shares = roots_jacobi(6, (variables - 3) / 2, (variables - 3) / 2)
        points = np.vstack([np.insert(points * np.sqrt(1 - t**2), 0, t, axis=1) for t in heights])
        weights = np.outer(shares, weights).ravel()
    features = problem_of(sphere(dim) | {"spectrum": {"power": 1}}, count).basis.features(points, count)
    np.testing.assert_allclose(features * weights @ features.T / weights.sum(), np.eye(count), atol=1e-12)


@pytest.mark.parametrize("table", [named("ntk"), {"spectrum": {"power": 1}}])
@pytest.mark.parametrize("space", [CIRCLE, sphere(3), sphere(100), cube(100)])
def test_suprema_are_attained_and_never_passed(table, space):
    problem = problem_of(space | table, 130)
    x = problem.basis.inputs.stream(0, 0)(500)
    if space["type"] != "hypercube":
        x[0] = 0 if space is CIRCLE else np.arange(space["dim"]) == 0
    squares = problem.basis.features(x, 130) ** 2
    for weights in (np.ones(130), problem.eigenvalues):
        expected = np.cumsum(weights[:, None] * squares, axis=0).max(axis=1)
        np.testing.assert_allclose(problem.basis.suprema(weights, np.arange(1, 131)), expected, rtol=1e-11)


@settings(max_examples=25)
@given(
    st.sampled_from([CIRCLE, sphere(3), sphere(20), cube(5), cube(40)]), st.sampled_from(KERNELS), st.integers(1, 40)
)
def test_nothing_depends_on_the_largest_rank(space, table, rank):
    entry = space | table | {"target": {"power": 1, "modes": 60}}
    small, large = problem_of(entry, rank), problem_of(entry, 140)
    x = small.basis.inputs.stream(0, 0)(5)
    np.testing.assert_allclose(small.eigenvalues, large.eigenvalues[:rank], rtol=1e-13)
    np.testing.assert_allclose(small.basis.features(x, small.rank), large.basis.features(x, large.rank)[:rank])
    np.testing.assert_allclose(small.target(x), large.target(x), atol=1e-12)
    assert small.tails[-1] == pytest.approx(large.tails[small.rank])


def test_ties_go_to_the_lower_degree_and_a_target_may_lie_where_the_kernel_is_zero():
    problem = problem_of(cube(3) | named("polynomial", degree=1, lengthscale=1) | {"target": {"power": 0}}, 50)
    x = problem.basis.inputs.stream(0, 0)(40)
    np.testing.assert_array_equal(problem.basis.features(x, 4), [np.ones(40), *x.T])
    np.testing.assert_allclose(problem.target(x), np.prod(1 + x, axis=1))
    assert (problem.rank, problem.remainder) == (4, 4)


def test_an_expression_on_the_circle_keeps_what_the_kernel_cannot_reach():
    problem = problem_of(CIRCLE | named("ntk") | {"target": "cos(2*x) + 2*sin(3*x)"}, 41)
    assert problem.remainder == pytest.approx(2)
    assert np.sum(problem.coefficients**2) == pytest.approx(0.5)


@pytest.mark.parametrize("space", [CIRCLE, sphere(3), cube(8)])
def test_sigmoid_is_refused_with_its_most_negative_eigenvalue(space):
    if space["type"] == "hypercube":
        corners = np.array(list(itertools.product([-1.0, 1.0], repeat=8)))
        least = np.linalg.eigvalsh(np.tanh(corners @ corners.T / 8 + 1))[0] / 256
    else:
        t, weights = roots_jacobi(40, *[-0.5 if space is CIRCLE else 0] * 2)
        least = np.tanh(t + 1) * weights @ (2 * t**2 - 1 if space is CIRCLE else 1.5 * t**2 - 0.5) / weights.sum()
    with pytest.raises(InputError, match=re.escape(f"most negative eigenvalue is {least:.3g},")):
        problem_of(space | named("sigmoid"), 1)


def test_round_off_is_neither_refused_nor_turned_into_modes():
    entry = sphere(3) | named("custom", function=lambda a, b: (1 + a @ b.T) ** 2)
    np.testing.assert_allclose(problem_of(entry, 9).eigenvalues, [4 / 3, *[2 / 3] * 3, *[2 / 15] * 5], rtol=1e-13)
    with pytest.raises(InputError, match=r"Keep M to 9\."):
        problem_of(entry, 10)


@pytest.mark.parametrize(
    ("entry", "rank", "message"),
    [
        (sphere(100) | named("sigmoid", lengthscale=30), 1, "not positive semi-definite"),
        (sphere(3) | named("polynomial", offset=-1), 1, "not positive semi-definite"),
        (sphere(3) | named("custom", function=lambda a, b: a[:, :2] @ b[:, :2].T), 1, "more than the angle"),
        (sphere(3) | named("rbf") | {"target": "x"}, 1, "target = 'x'.*one number"),
        (sphere(3) | named("rbf") | {"spectrum": {"power": 1}}, 1, "exactly one of kernel and spectrum"),
        (sphere(3) | {"spectrum": {"power": 1}, "lengthscale": 1}, 1, "without a kernel"),
        (sphere(1) | named("rbf"), 1, "dim = 1"),
        (cube(2) | named("rbf") | {"target": {"coefficients": [1] * 5}}, 1, "only 4 functions"),
        (CIRCLE | named("rbf"), 400, "Keep M to 253"),
        (CIRCLE | named("ntk", depth=2), 5000, "Keep M to"),
        (CIRCLE | named("polynomial", lengthscale=1e-20, degree=9), 1, "smaller scale"),
    ],
)
def test_what_cannot_be_built_is_refused(entry, rank, message):
    with pytest.raises(InputError, match=message):
        problem_of(entry, rank)
