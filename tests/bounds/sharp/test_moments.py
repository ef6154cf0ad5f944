"""Step 4 of the sharp bound's proof: the formulas for a statistic's mean and variance, and the moments behind them."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss

import sweep
from sweep.bounds.sharp import summaries
from sweep.bounds.sharp.bias import bias_statistic
from sweep.bounds.sharp.moments import nodes, rule_residual
from sweep.bounds.sharp.moments.closed_form import ClosedFormMoments, ExactRuleMoments
from sweep.bounds.sharp.moments.rule import RuleMoments
from sweep.bounds.sharp.summaries import moments_of
from sweep.bounds.sharp.variance import variance_statistic
from sweep.problems.mercer.quadrature.panels import gauss_panels
from tests.bounds.sharp.statistics import bias_choice, expectations, one_cell, q_bias, q_variance, variance_choice
from tests.bounds.sharp.test_inequalities import table
from tests.support import problem_of

ROWS, RANK, RIDGE = 7, 3, 0.05


@pytest.mark.parametrize("kappa", [1, 3])
@pytest.mark.parametrize(("size", "replaced"), [(1, False), (2, False), (4, False), (6, False), (1, True), (4, True)])
def test_the_mean_and_the_variance_match_an_enumeration_of_every_sample(size, replaced, kappa):
    problem = problem_of(table(ROWS), RANK)
    moments = moments_of(replace(problem, finite=not replaced), RANK)
    modes, labels = (
        problem.basis.features(np.arange(ROWS), RANK),
        problem.target(np.arange(ROWS)) / moments.target_scale,
    )
    samples = [
        list(each) for each in (product(range(ROWS), repeat=size) if replaced else combinations(range(ROWS), size))
    ]
    cells, choice = one_cell(moments, size, RIDGE), bias_choice(moments, RIDGE, 0.4, RIDGE / 2, 0.8, 1)
    statistic = variance_statistic(moments, cells, variance_choice(RIDGE, 0.4, RIDGE / 2, kappa))
    enumerated = (
        [q_bias(moments, RIDGE, choice, modes[:, at], labels[at]) for at in samples],
        [q_variance(statistic, modes[:, at]) for at in samples],
    )
    for_bias = bias_statistic(moments, cells, choice)[1]
    missed, filtered = (values[0] for values in moments.ridge_fit(cells.ridges))
    rho = filtered @ modes + for_bias.residual_weight.item() * (labels - (moments.coefficients - missed) @ modes)
    kernels = (
        np.outer(rho, rho) * (modes.T * for_bias.K.ravel() @ modes),
        (modes.T * statistic.U.ravel() @ modes) * (modes.T * statistic.V.ravel() @ modes),
    )
    for values, h0, (constant, expected) in zip(
        enumerated, kernels, expectations(moments, size, RIDGE, kappa=kappa), strict=True
    ):
        mean, sd = cells.mean_and_sd(constant, expected)
        assert mean.item() == pytest.approx(np.mean(values), rel=2e-6)
        assert np.std(values) <= sd.item()
        assert np.mean(h0**2) <= expected.pair_square.item() * (1 + 1e-9)
        # The only slack is in the pairs, so the formula is exact once it is given their true sum of squares.
        exact = expected._replace(pair_square=degenerate_square(h0, replaced), diagonal_square=0.0)
        assert cells.mean_and_sd(constant, exact)[1].item() == pytest.approx(np.std(values), rel=2e-6)


def degenerate_square(h0, replaced):
    """Return the mean square of what is left of h₀ once every sum a(x) + a(x′) has been fitted to it."""
    first, second = np.nonzero(np.ones_like(h0) if replaced else 1 - np.eye(len(h0)))
    design = np.eye(len(h0))[first] + np.eye(len(h0))[second]
    left = h0[first, second] - design @ np.linalg.lstsq(design, h0[first, second])[0]
    return np.sum(left**2) / h0.size


def test_the_ceiling_on_pairs_is_above_the_exact_value_wherever_the_leading_modes_end(monkeypatch):
    moments, found = moments_of(problem_of({"type": "legendre", "target": "abs(x)"}, 12), 12), []
    for leading in (12, 8, 3, 1):
        monkeypatch.setattr(rule_residual, "LEADING_MODES", leading)
        found.append(expectations(moments, 50, 1e-3)[0][1].pair_square.item())
    assert found == sorted(found) and found[0] < 0.9 * found[-1]


def all_expectations(moments, size=40, ridge=1e-2):
    return np.array([np.ravel(expected[:3]) for _, expected in expectations(moments, size, ridge)])


@pytest.mark.parametrize("ridge", [1e-9, 1e-2])
@pytest.mark.parametrize(
    ("kernel", "rank", "kink"),
    [
        ({"type": "legendre", "target": "abs(x)"}, 60, 0.0),
        ({"type": "legendre", "target": {"power": 0.5, "modes": 70}}, 60, 0.0),
        ({"type": "fourier", "spectrum": {"power": 2}, "target": {"power": 0, "modes": 60}}, 60, 1.0),
        ({"type": "tntk", "target": "sign(x - 1)"}, 30, 1.0),
    ],
)
def test_a_much_finer_rule_gives_the_same_moments(kernel, rank, kink, ridge, monkeypatch):
    problem = problem_of(kernel, rank)
    usual, inputs = all_expectations(moments_of(problem, rank), ridge=ridge), problem.basis.inputs
    edges = problem.basis.input_at(np.linspace(0, problem.basis.arc, 301))
    x, weights = gauss_panels(np.append(edges, kink))
    monkeypatch.setattr(type(problem.basis), "quadrature", lambda basis, count: None)
    # Small batches also take the path on which modes are not kept between passes.
    monkeypatch.setattr(nodes, "NODE_BATCH_VALUES", 2**16)
    fine = RuleMoments(problem, rank, (x, weights / (inputs.high - inputs.low)))
    np.testing.assert_allclose(usual, all_expectations(fine, ridge=ridge), rtol=1e-7)


def test_a_custom_basis_has_the_moments_of_the_built_in_one():
    def features(x, M):
        return np.polynomial.legendre.legvander(x, M - 1) * np.sqrt(2 * np.arange(M) + 1)

    basis = sweep.CustomBasis(features, interval=(-1, 1), sup=lambda k: np.sqrt(2 * k - 1))
    shared = {"spectrum": {"power": 2}, "target": {"coefficients": [0] * 71 + [1]}}
    custom, built_in = (
        all_expectations(moments_of(problem_of(kernel | shared, 72), 72), ridge=1e-6)
        for kernel in ({"type": "custom", "basis": basis}, {"type": "legendre"})
    )
    np.testing.assert_allclose(custom, built_in, rtol=1e-7)


def series(modes, seed):
    return {"coefficients": np.random.default_rng(seed).normal(1, 1, modes).tolist()}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("kernel", "rank", "modes"),
    [
        ({"type": "sphere", "dim": 2, "kernel": "ntk"}, 4, 9),
        ({"type": "sphere", "dim": 3, "kernel": "rbf"}, 9, 30),
        ({"type": "sphere", "dim": 4, "spectrum": {"power": 2}}, 8, 20),
        ({"type": "sphere", "dim": 5, "kernel": "rbf"}, 7, 3),
        ({"type": "hypercube", "dim": 9, "kernel": "rbf"}, 20, 150),
        ({"type": "hypercube", "dim": 5, "spectrum": {"power": 1}}, 3, 32),
    ],
)
def test_closed_forms_are_above_the_exact_moments(kernel, rank, modes, seed, monkeypatch):
    problem = problem_of(kernel | {"target": series(modes, seed)}, rank)
    exact = moments_of(problem, rank)
    monkeypatch.setattr(summaries, "MAX_EXACT_NODES", 0)
    closed = moments_of(problem, rank)
    assert isinstance(exact, ExactRuleMoments) and isinstance(closed, ClosedFormMoments)
    assert_above(closed, exact)


def assert_above(closed, exact):
    # The weights ω follow from these products, and both sides must describe the same statistic.
    closed.leverage_products = exact.leverage_products
    for size, ridge in product((3, 500), (1e-5, 1e-1)):
        ceilings, values = all_expectations(closed, size, ridge), all_expectations(exact, size, ridge)
        assert (ceilings >= values * (1 - 1e-9) - 1e-10).all()


@pytest.mark.parametrize("rank", [1, 3, 4])
def test_gaussian_closed_forms_are_above_the_exact_moments(rank):
    problem = problem_of({"type": "gaussian", "spectrum": {"power": 2}, "target": series(4, rank)}, rank)
    x, weights = hermegauss(5)
    rule = np.array(list(product(x, repeat=4))), np.prod(list(product(weights / weights.sum(), repeat=4)), axis=1)
    assert_above(moments_of(problem, rank), RuleMoments(problem, rank, rule))


@pytest.mark.parametrize("dim", [2, 3, 5])
def test_the_spheres_rule_integrates_high_powers_of_any_direction(dim):
    problem = problem_of({"type": "sphere", "dim": dim, "kernel": "rbf", "target": series(dim + 2, 0)}, dim + 1)
    points, weights = problem.basis.closed_forms(dim + 2).exact_rule(dim + 1, 10**5)
    direction = np.arange(1.0, dim + 1) / np.linalg.norm(np.arange(1.0, dim + 1))
    exact = np.prod([(2 * step + 1) / (dim + 2 * step) for step in range(6)])
    assert weights @ (points @ direction) ** 12 == pytest.approx(exact, rel=1e-12)
