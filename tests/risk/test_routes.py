"""Each fast route solves every cell that is well conditioned for it, and matches the stable route in all it solves."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sweep.risk.cells import Cells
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
WELL_CONDITIONED = 1e5
"""Round-off magnified this much is 2e-11, which leaves a route room for its margins within the contract's 1e-6."""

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


def condition_numbers(problem, rank, inputs):
    """By how much each fast route may magnify round-off at each ridge, from dense SVDs that share no code with them.

    A route loses the condition number of the matrix that it factorises, times what its subtractions cancel.
    """
    size, eigenvalues, gamma = len(inputs), problem.eigenvalues[:rank], problem.coefficients[:rank]
    design = problem.basis.features(inputs, problem.rank).T / np.sqrt(size)
    left, singular, right = np.linalg.svd(design[:, :rank] * np.sqrt(eigenvalues), full_matrices=False)
    fitters = (right * np.sqrt(eigenvalues)).T * (singular / (singular**2 + RIDGES[:, None]))[:, None]
    fits = fitters @ (left.T @ problem.target(inputs)) / np.sqrt(size)
    bias = problem.tails[rank] + np.sum((gamma - fits) ** 2, axis=1)
    gram_root = np.linalg.qr(design, mode="r")

    def gram_condition_and_trace(modes):
        """‖G‖·‖B‖ and Tr B for B = (G + λΛ⁻¹)⁻¹, from the SVD of a square root of B⁻¹."""
        penalties = np.sqrt(RIDGES[:, None] / problem.eigenvalues[:modes])
        roots = np.array([np.vstack([gram_root[:, :modes], np.diag(penalty)]) for penalty in penalties])
        # The penalties span many orders of magnitude, so the columns are scaled to length 1 before the SVD.
        lengths = np.linalg.norm(roots, axis=1, keepdims=True)
        _, values, vectors = np.linalg.svd(roots / lengths, full_matrices=False)
        factors = vectors / np.maximum(values, 1e-16)[..., None] / lengths
        gram_norm = np.linalg.norm(gram_root[:, :modes], 2) ** 2
        inverse_norms = np.linalg.norm(factors, 2, axis=(1, 2)) ** 2
        return max(1, gram_norm) * np.maximum(1, inverse_norms), np.sum(factors**2, axis=(1, 2))

    gram_condition, trace = gram_condition_and_trace(rank)
    kernel_condition = (singular[0] ** 2 + RIDGES) / (singular[-1] ** 2 + RIDGES)
    # A small bias is the difference of the target and the fit. Without a tail, only the dual form computes it so.
    bias_loss = np.sqrt(problem.norm_squared / bias)
    # In the other two, N times the variance is Tr B less a term that comes close to it where the ridge dominates.
    primal_loss = np.maximum(bias_loss if problem.tails[rank] else 1, trace / np.sum(fitters**2, axis=(1, 2)))
    # The primal path rotates Λ^(−½)γ, which is large for a target on weak modes, and the ridge passes that on.
    target_loss = RIDGES * kernel_condition * np.sum(gamma**2 / eigenvalues) / problem.norm_squared
    return {
        "primal": np.maximum(np.maximum(kernel_condition, gram_condition) * primal_loss, target_loss),
        "dual": kernel_condition * bias_loss,
        # One factorisation, at the problem's greatest rank, serves every rank.
        "cholesky": gram_condition_and_trace(problem.rank)[0] * primal_loss,
    }


def must_solve(problem, rank, inputs):
    """For each fast route, a mask of the ridges at which the cell is so well conditioned that it may not decline."""
    return {route: numbers <= WELL_CONDITIONED for route, numbers in condition_numbers(problem, rank, inputs).items()}


@settings(max_examples=200)
@example({"type": "tntk", "spectrum": {"power": 0}, "target": "cos(x)"}, (1, 1), 0, 1)
@given(kernels, shapes, st.integers(0, 20), st.integers(0, 1000))
def test_fast_routes_solve_well_conditioned_cells_and_match_the_stable_one(kernel, shape, spare_modes, trial):
    rank, size = shape
    problem = problem_of(kernel, rank + spare_modes)
    draws = seeded_draws(problem, 0, [trial])
    stable = solve_stable(problem, draws[0], rank, size, RIDGES)
    required = must_solve(problem, rank, draws[0]()(size))
    for route, found in fast_routes(problem, rank, size, draws).items():
        declined = RIDGES[required[route] & ~found.is_solved]
        assert not declined.size, f"The {route} route declined well-conditioned cells at the ridges {declined}."
        assert_meets_contract(stacked_errors(found), stacked_errors(stable), problem.norm_squared)


@pytest.mark.parametrize(
    ("rank", "size", "routes"), [(20, 300, ["primal", "cholesky"]), (40, 15, ["dual", "cholesky"])]
)
def test_the_ridges_in_ordinary_use_are_required_of_every_route(rank, size, routes):
    """The test above would pass whatever the routes did, if its rule required nothing."""
    problem = problem_of({"type": "legendre", "target": "abs(x)"}, rank)
    required = must_solve(problem, rank, seeded_draws(problem, 0, [0])[0]()(size))
    assert all(required[route][np.isin(RIDGES, [1e-2, 1])].all() for route in routes)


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
