"""Each fast route either matches the stable one or declines."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sweep.linalg.resolvent import Resolvent
from sweep.risk.cells import Cells
from sweep.risk.costs import eigenvalue_windows
from sweep.risk.extremes import leading_extremes
from sweep.risk.gram import TrialInputs, seeded_draws
from sweep.risk.routes.cholesky import solve_nested
from sweep.risk.routes.path import solve_dual, solve_primal
from sweep.risk.routes.stable import solve_stable
from sweep.risk.row_sets import RowSet
from tests.oracle import assert_meets_contract
from tests.support import problem_of, stacked_errors

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RIDGES = np.array([0, 1e-16, 1e-12, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-4, 1e-2, 1, 1e8])
ORDINARY = RIDGES == 1e-2

kernels = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["tntk", "legendre", "fourier"]),
        "spectrum": st.sampled_from(
            [{"power": 0}, {"power": 2}, {"power": 6}, {"geometric": 0.5}, {"geometric": 0.05}]
        ),
        "target": st.sampled_from(
            [
                "cos(x)",
                "x**2",
                "sign(x - 0.3)",
                "exp(sin(x))",
                "100 + x",
                {"power": 1.5, "modes": 50},
                {"coefficients": [0, 1]},
            ]
        ),
    }
)
shapes = st.integers(1, 70).flatmap(
    lambda rank: st.tuples(st.just(rank), st.integers(max(1, rank - 12), rank + 12) | st.integers(1, 6000))
)


def fast_routes(problem, rank, size, draws, factors=()):
    """The cells of the first draw at one (M, N) and every ridge, by the name of the fast route that gave them."""
    inputs = TrialInputs(problem, problem.rank, draws)
    moments = next(inputs.moments([np.array([size])]))
    row_sets = [RowSet.of(factor, rank) for factor in factors]
    if rank <= size:
        found = {"primal": solve_primal(problem, moments.select(np.array([0]), rank), RIDGES, row_sets)[0, :]}
    else:
        rows = inputs.first_rows(size)
        found = {"dual": solve_dual(problem, rows[:, :rank], rows[:, -1], RIDGES, row_sets)[0, :]}
    row_sets = [RowSet.of(factor, problem.rank) for factor in factors]
    found["cholesky"] = Cells.unsolved(RIDGES.shape, len(factors))
    for position, ridge in enumerate(RIDGES):
        found["cholesky"][(position,)] = solve_nested(problem, moments, ridge, row_sets)[0, rank - 1]
    return found


@settings(max_examples=200)
@example({"type": "tntk", "spectrum": {"power": 0}, "target": "cos(x)"}, (1, 1), 0, 1)
@given(kernels, shapes, st.integers(0, 20), st.integers(0, 1000))
def test_fast_routes_match_the_stable_one(kernel, shape, spare_modes, trial):
    rank, size = shape
    problem = problem_of(kernel, rank + spare_modes)
    draws = seeded_draws(problem, 0, [trial])
    stable = solve_stable(problem, draws[0], rank, size, RIDGES)
    for found in fast_routes(problem, rank, size, draws).values():
        assert_meets_contract(stacked_errors(found), stacked_errors(stable), problem.norm_squared)


@pytest.mark.parametrize(("rank", "size"), [(1, 1), (17, 200), (40, 25)])
def test_every_route_gives_the_error_on_a_set_of_rows(rank, size):
    problem = problem_of({"type": "legendre", "target": "abs(x)"}, rank + 3)
    points = np.linspace(0, 1, 50)
    rows = np.vstack([problem.basis.features(points, problem.rank), np.sin(points)])
    factor = np.linalg.qr(rows.T / np.sqrt(50), mode="r")[None]
    draws = seeded_draws(problem, 0, [0])
    x = draws[0]()(size)
    features = problem.basis.features(x, rank)
    fitter = np.linalg.solve(features @ features.T + size * np.diag(1e-2 / problem.eigenvalues[:rank]), features)
    predictor = rows[:rank].T @ fitter
    expected = [np.mean((predictor @ np.abs(x) - rows[-1]) ** 2), np.sum(predictor**2) / 50]
    stable = solve_stable(problem, draws[0], rank, size, RIDGES, [RowSet.of(factor, rank)])
    for found in (*fast_routes(problem, rank, size, draws, [factor]).values(), stable):
        terms = [found.row_set_bias[0, ORDINARY], found.row_set_variance_per_noise[0, ORDINARY]]
        np.testing.assert_allclose(np.ravel(terms), expected, rtol=1e-9)


@given(kernels, st.integers(1, 90), st.integers(0, 1000))
@settings(max_examples=25)
def test_moments_give_the_gram_matrix(kernel, rank, trial):
    problem = problem_of(kernel, rank)
    sample = TrialInputs(problem, rank, seeded_draws(problem, 0, [trial]))
    rows = sample.first_rows(40_000)[0]
    for moments in sample.moments(np.array([[10], [20_000], [40_000]])):
        size = moments.N.item()
        means = rows[:, :size] @ rows[:, :size].T / size
        np.testing.assert_allclose(moments.gram[0], means[:-1, :-1], rtol=0, atol=1e-12)
        np.testing.assert_allclose(moments.cross[0], means[-1, :-1], rtol=0, atol=1e-12 * np.sqrt(means[-1, -1]))
        np.testing.assert_allclose(moments.label_square[0], means[-1, -1], rtol=1e-12)


@given(st.integers(1, 50), st.integers(0, 1000))
@settings(max_examples=30)
def test_resolvent_matches_a_dense_inverse(size, seed):
    random = np.random.default_rng(seed)
    off_diagonal = random.uniform(-1, 1, size - 1) * (random.random(size - 1) < 0.8)
    diagonal = random.uniform(2, 3, size)
    weights, vector = np.cov(random.normal(size=(size, 60))).reshape(size, size), random.normal(size=size)
    ridges = np.array([0, 0.1, 1e6])
    resolvent = Resolvent(diagonal[None], off_diagonal[None], ridges, vector[:, None, None])
    dense = np.diag(diagonal) + np.diag(off_diagonal, 1) + np.diag(off_diagonal, -1)
    inverses = np.linalg.inv(dense + ridges[:, None, None] * np.eye(size))
    expected = [np.sum(weights * power, axis=(1, 2)) for power in (inverses, inverses @ inverses)]
    np.testing.assert_allclose(np.squeeze(resolvent.traces(np.tril(weights)[None])), expected, rtol=1e-11)
    np.testing.assert_allclose(resolvent.solution[0], inverses @ vector, rtol=1e-9)
    assert resolvent.valid.all()


def assert_extremes_match_dense_solves(grams, ranks):
    assert eigenvalue_windows(ranks)
    expected = np.transpose([np.linalg.eigvalsh(grams[:, :rank, :rank])[:, [0, -1]] for rank in ranks])
    assert np.all(np.abs(leading_extremes(grams, ranks) - expected) <= 1e-9 * np.abs(expected) + 1e-13 * expected[1])


@given(st.sampled_from(["tntk", "legendre"]), st.integers(80, 150), st.integers(1, 2), st.integers(0, 3000))
@settings(max_examples=20)
def test_extremes_of_dense_ranks_match_dense_solves(kind, top, step, spare_inputs):
    problem = problem_of({"type": kind, "target": "x"}, top)
    sample = TrialInputs(problem, top, seeded_draws(problem, spare_inputs, [0, 1]))
    grams = next(sample.moments([np.array([top + spare_inputs])])).gram
    assert_extremes_match_dense_solves(grams, np.arange(top, 0, -step)[::-1])


@pytest.mark.parametrize("shape", ["zero", "identity", "diagonal", "twin blocks", "rank one"])
def test_extremes_survive_repeated_and_uncoupled_eigenvalues(shape):
    random = np.random.default_rng(0)
    gram = {
        "zero": np.zeros((100, 100)),
        "identity": np.eye(100),
        "diagonal": np.diag(random.poisson(2, 100) / 2),
        "twin blocks": np.kron(np.cov(random.normal(size=(50, 80))), np.eye(2)),
        "rank one": np.ones((100, 100)),
    }[shape]
    assert_extremes_match_dense_solves(gram[None], np.arange(1, 101))
