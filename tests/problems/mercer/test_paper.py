"""The paper's kernels, and the projection of targets onto them."""

import numpy as np
import pytest
from scipy.special import eval_legendre

from sweep import InputError
from tests.oracle import projection
from tests.support import problem_of

TYPES = [{"type": "tntk"}, {"type": "legendre"}, {"type": "fourier", "spectrum": {"power": 2}}]


def test_tntk_sums_to_the_neural_tangent_kernel():
    problem = problem_of({"type": "tntk", "target": "x"}, 1001)
    angles = np.linspace(0, np.pi, 12)
    features = problem.basis.features(angles, problem.rank)
    expected = np.cos(angles) * (np.pi - angles) / (2 * np.pi)
    np.testing.assert_allclose(problem.eigenvalues * features[:, 0] @ features, expected, atol=2e-4)
    assert (np.diff(problem.eigenvalues) <= 0).all()


def test_legendre_features_match_scipy():
    x, degrees = np.linspace(-1, 1, 41), np.arange(300)[:, None]
    basis = problem_of({"type": "legendre", "target": "x"}, 2).basis
    np.testing.assert_allclose(basis.features(x, 300), np.sqrt(2 * degrees + 1) * eval_legendre(degrees, x), atol=1e-10)


@pytest.mark.parametrize("kernel", TYPES)
def test_suprema_are_attained_and_never_passed(kernel):
    problem = problem_of(kernel | {"target": "x"}, 12)
    inputs = problem.basis.inputs
    squares = problem.basis.features(np.linspace(inputs.low, inputs.high, 2001), 12) ** 2
    for weights in (np.ones(12), problem.eigenvalues):
        expected = np.cumsum(weights[:, None] * squares, axis=0).max(axis=1)
        np.testing.assert_allclose(problem.basis.suprema(weights, np.arange(1, 13)), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("kind", "target"),
    [("tntk", "abs(x - pi)"), ("legendre", "abs(x)"), ("legendre", "sign(x - 0.3)"), ("fourier", "sign(x - 0.3)")],
)
def test_kinks_and_jumps_are_projected_to_round_off(kind, target):
    problem = problem_of({"type": kind, "target": target, "spectrum": {"power": 1}}, 18)
    coefficients, norm_squared = projection(kind, target, 18)
    np.testing.assert_allclose(problem.coefficients, np.array(coefficients, float), rtol=0, atol=1e-14)
    assert problem.remainder == pytest.approx(float(norm_squared - sum(c**2 for c in coefficients)), rel=1e-12)


@pytest.mark.parametrize("kernel", TYPES)
def test_many_modes_are_projected_as_the_quadrature_of_each_is(kernel):
    problem = problem_of(kernel | {"target": "sign(x - 0.3) + x"}, 301)
    nodes, weights = problem.quadrature
    modes, values = problem.basis.features(nodes, 301), problem.target(nodes)
    np.testing.assert_allclose(problem.coefficients, modes @ (weights * values), rtol=0, atol=1e-13)
    assert problem.remainder == pytest.approx(weights @ (values - problem.coefficients @ modes) ** 2, rel=1e-12)


@pytest.mark.parametrize(
    ("target", "norm_squared"),
    [
        ("sqrt(abs(x))", 0.5),
        ("floor(50*x) % 2", 0.5),
        ("exp(-1e6*(x - 0.123)**2)", np.sqrt(np.pi / 2e6) / 2),
        ("sin(500*pi*x)", 0.5),
        ("1e-20*sign(x - 1/3)", 1e-40),
        ("log(abs(x - 0.3))", sum(h * (np.log(h) ** 2 - 2 * np.log(h) + 2) for h in (0.7, 1.3)) / 2),
        ("3", 9),
        ("0", 0),
    ],
)
def test_awkward_targets_keep_their_norm(target, norm_squared):
    assert problem_of({"type": "legendre", "target": target}, 5).norm_squared == pytest.approx(norm_squared, 1e-11, 0)


@pytest.mark.parametrize(
    ("kind", "target", "needed"), [("tntk", "cos(x)", 1), ("tntk", "sin(x)**2", 4), ("legendre", "x**5 - x", 6)]
)
@pytest.mark.parametrize("rank", [8, 700])
def test_a_target_inside_the_span_has_no_tail(kind, target, needed, rank):
    tails = problem_of({"type": kind, "target": target}, rank).tails
    assert (tails[needed:] == 0).all()
    assert (tails[:needed] > 0).all()


def test_a_polynomial_with_fading_coefficients_has_no_tail():
    assert problem_of({"type": "legendre", "target": "x**34"}, 50).tails[35] == 0


def test_round_off_in_thousands_of_modes_is_not_taken_for_a_tail():
    assert problem_of({"type": "legendre", "target": "x**31"}, 4096).tails[32] == 0


def test_a_smooth_target_outside_the_span_keeps_a_tail():
    assert 0 < problem_of({"type": "legendre", "target": "exp(x)"}, 40).remainder < 1e-26


@pytest.mark.parametrize("kernel", TYPES)
def test_a_long_series_is_tabulated_to_round_off(kernel):
    problem = problem_of(kernel | {"target": {"power": 1.5, "modes": 700}}, 4)
    x = problem.basis.inputs.stream(0, 0)(500)
    expected = np.arange(1, 701) ** -1.5 @ problem.basis.features(x.astype(np.longdouble), 700)
    np.testing.assert_allclose(problem.target(x), expected.astype(float), rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    "target",
    [
        "1/x",
        "log(x)",
        "1/(x - 0.3)",
        "tan(2*x)",
        "tan(pi*x)",
        "abs(x - 0.3)**-0.5",
        "abs(x - 0.3)**-0.25",
        "sin(1/(x - 0.3))",
        "9**9**9**9",
    ],
)
def test_a_target_that_is_not_finite_is_refused(target):
    with pytest.raises(InputError, match=r"kernels\.k\.target = .*Give"):
        problem_of({"type": "legendre", "target": target}, 5)


def test_a_spectrum_that_underflows_is_refused():
    with pytest.raises(InputError, match="Keep M to 831"):
        problem_of({"type": "legendre", "target": "x", "spectrum": {"geometric": 0.5}}, 2000)
