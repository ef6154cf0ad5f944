"""Cells that magnify the last digits of their labels, and platforms whose `longdouble` is float64."""

from functools import cache

import mpmath as mp
import numpy as np
import pytest

from sweep.risk.solver import solve
from tests.oracle import assert_meets_contract, exact
from tests.support import fixed_draw, problem_of, stacked_errors

RANK, RIDGES = 14, np.array([0, *np.geomspace(1e-21, 1e-11, 11)])
HAS_EXTENDED = np.finfo(np.longdouble).eps < np.finfo(float).eps
KERNELS = {
    "polynomial": {"type": "legendre", "target": "x**2"},
    "cosine": {"type": "tntk", "target": "cos(x)"},
    "series": {"type": "legendre", "target": {"coefficients": [1, 0.5, 0.3] + [1e-13] * 30}},
    "weak modes": {"type": "legendre", "target": {"coefficients": [1] * RANK}, "spectrum": {"geometric": 0.3}},
    "fading tail": {"type": "legendre", "target": "exp(x)"},
    "hidden tail": {"type": "legendre", "target": "x**2 + 3e-12*abs(x)"},
    "hidden coefficient": {"type": "tntk", "target": "cos(x) + 2e-13*cos(40*x)"},
}


@pytest.fixture(params=["native", "float64"])
def is_extended(request, monkeypatch):
    """Runs a test as it is, and as on Windows."""
    if request.param == "float64":
        monkeypatch.setattr(np, "longdouble", np.float64)
    return HAS_EXTENDED and request.param == "native"


@cache
def draws_and_truths(name):
    """Inputs that leave a gap, so that the variance per unit noise runs from about 1e3 to beyond 1e10."""
    kernel = KERNELS[name]
    inputs = problem_of(kernel, RANK).basis.inputs
    shares = (0.75, 0.6, 0.55, 0.5) if kernel["type"] == "tntk" else (0.9, 0.75, 0.65, 0.55)
    draws = [inputs.low + (inputs.high - inputs.low) * share * np.linspace(0.01, 1, RANK + 1) for share in shares]
    return [(x, *exact(kernel, RANK, x, RIDGES)) for x in draws]


@pytest.mark.parametrize("name", KERNELS)
def test_cells_of_high_variance_are_right_or_unresolved(name, is_extended):
    problem = problem_of(KERNELS[name], RANK)
    needs_labels = name in ("fading tail", "hidden tail", "hidden coefficient")
    resolved_variance = 1e6 if needs_labels and not is_extended else 1e10
    for x, truth, norm_squared in draws_and_truths(name):
        results = solve(problem, np.array([RANK]), np.array([len(x)]), RIDGES, [fixed_draw(x)])
        found = stacked_errors(results)[:, 0, 0, :, 0]
        assert_meets_contract(found, truth, norm_squared)
        assert (truth[1, np.isnan(found[0])] > resolved_variance).all()


def test_every_rank_of_a_grid_sees_a_hidden_tail(is_extended):
    """Many ranks and one ridge go by the nested Cholesky factor."""
    kernel, ridges, x = KERNELS["hidden tail"], np.array([1e-10]), np.linspace(-1, 0.1, 30)
    problem, ranks = problem_of(kernel, RANK), np.arange(1, RANK + 1)
    assert problem.remainder == 0
    found = stacked_errors(solve(problem, ranks, np.array([len(x)]), ridges, [fixed_draw(x)]))[:, :, 0, :, 0]
    assert not np.isnan(found).any()
    for rank in (5, 7, 9):
        assert_meets_contract(found[:, rank - 1], *exact(kernel, rank, x, ridges))


@pytest.mark.parametrize(
    ("kind", "target", "rank"),
    [
        ("legendre", "(x - pi)**2 * x / 3 - 1", 4),
        ("legendre", "(x + 1)**2.5", np.inf),
        ("legendre", "x + 1e-15/(x + 2)", np.inf),
        ("hermite", "-x**3", 4),
        ("fourier", "sin(x)**2 * cos(1 - 3*x)", 11),
        ("fourier", "cos(x*(1 + 2e-16) + 100)", np.inf),
        ("fourier", "cos(x + 1e-15*x**2)", np.inf),
        ("tntk", "cos(x)", 3),
        ("tntk", "1 + 1e-15*cos(3*x)", np.inf),
    ],
)
def test_only_a_polynomial_is_proven_to_be_in_the_span(kind, target, rank):
    assert problem_of({"type": kind, "target": target, "spectrum": {"power": 2}}, RANK).spanning_rank == rank


def test_a_polynomial_has_no_tail_among_thousands_of_modes(is_extended):
    assert problem_of({"type": "legendre", "target": "x**31"}, 2048).tails[32] == 0


def test_hermite_functions_outlast_their_envelope(is_extended):
    kernel = {"type": "hermite", "kernel": "rbf", "lengthscale": 0.01, "target": {"coefficients": [1]}}
    basis, x, degrees = problem_of(kernel, 2000).basis, np.array([-5.5, 4.2]), [900, 1501, 1999]
    stretch = (1 + 4 / mp.mpf(0.01) ** 2) ** 0.25

    def mode(n, x):
        polynomial = mp.hermite(n, stretch * x / mp.sqrt(2)) / mp.sqrt(2**n * mp.factorial(n))
        return float(mp.sqrt(stretch) * mp.exp(-(stretch**2 - 1) * x**2 / 4) * polynomial)

    np.testing.assert_allclose(basis.features(x, 2000)[degrees], [[mode(n, at) for at in x] for n in degrees], 1e-9)


def test_integrated_eigenvalues_keep_their_accuracy(is_extended):
    """Those of a network on a hypercube are finite sums."""
    dim, kernel = 12, {"type": "hypercube", "kernel": "nngp", "target": {"power": 1}}
    eigenvalues = problem_of(kernel | {"dim": dim}, 2**dim // 2).eigenvalues

    def term(degree, flips):
        angle = mp.acos(1 - mp.mpf(2 * flips) / dim)
        signs = sum((-1) ** j * mp.binomial(degree, j) * mp.binomial(dim - degree, flips - j) for j in range(flips + 1))
        return signs * (mp.sin(angle) + (mp.pi - angle) * mp.cos(angle)) / mp.pi / 2**dim

    with mp.workdps(40):
        by_degree = [float(sum(term(degree, flips) for flips in range(dim + 1))) for degree in range(dim + 1)]
    expected = np.sort(np.repeat(by_degree, [int(mp.binomial(dim, degree)) for degree in range(dim + 1)]))[::-1]
    np.testing.assert_allclose(eigenvalues, expected[: len(eigenvalues)], rtol=1e-7)
