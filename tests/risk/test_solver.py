"""The solver against high-precision arithmetic, and against scikit-learn."""

import mpmath as mp
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from sweep.risk.gram import seeded_draws
from sweep.risk.routes.stable import solve_stable
from sweep.risk.solver import solve
from tests.oracle import assert_meets_contract, exact
from tests.support import fixed_draw, problem_of, stacked_errors

RIDGES = np.array([0, 1e-13, 1e-8, 1e-3, 1e9])
BY_DRAW = ("gram_min", "gram_max", "delta", "error_norm")
SHIFTS = ("shift_norm", "filtered_shift_norm")
KERNELS = [
    {"type": "tntk", "target": "cos(x)"},
    {"type": "tntk", "target": "abs(x - pi)"},
    {"type": "legendre", "target": "x**2"},
    {"type": "legendre", "target": "exp(x)", "spectrum": {"power": 0}},
    {"type": "legendre", "target": "sign(x - 0.3)", "spectrum": {"geometric": 0.01}},
    {"type": "fourier", "target": "exp(sin(x))", "spectrum": {"geometric": 0.5}},
    {"type": "fourier", "target": {"coefficients": [1, 0, -2] + [0.1] * 40}, "spectrum": {"values": [2, 2] + [1] * 18}},
]


def solve_one(problem, rank, inputs, ridges):
    results = solve(problem, np.array([rank]), np.array([len(inputs)]), ridges, [fixed_draw(inputs)])
    return stacked_errors(results)[:, 0, 0, :, 0]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: f"{kernel['type']}-{str(kernel['target'])[:12]}")
@pytest.mark.parametrize("size", [1, 9, 17, 18, 19, 30])
def test_meets_the_contract_around_the_interpolation_threshold(kernel, size):
    problem = problem_of(kernel, 18)
    inputs = problem.basis.inputs.stream(0, size)(size)
    truth, norm_squared = exact(kernel, 18, inputs, RIDGES)
    found = solve_one(problem, 18, inputs, RIDGES)
    assert_meets_contract(found, truth, norm_squared)
    assert (truth[1][np.isnan(found[0])] > 1e10).all()


def test_a_target_on_a_weak_mode_keeps_its_tiny_bias():
    kernel = {"type": "legendre", "spectrum": {"geometric": 0.05}, "target": {"coefficients": [1] + [0] * 8 + [1]}}
    problem, ridges = problem_of(kernel, 30), np.array([1e-18, 1e-19, 1e-20])
    for draw in seeded_draws(problem, 0, range(30)):
        truth, norm_squared = exact(kernel, 30, draw()(16), ridges)
        assert_meets_contract(stacked_errors(solve_stable(problem, draw, 30, 16, ridges)), truth, norm_squared)


def test_a_cell_beyond_float64_is_unresolved_not_wrong():
    kernel = {"type": "legendre", "target": "abs(x)"}
    inputs = np.linspace(0, 0.5, 18)
    found = solve_one(problem_of(kernel, 18), 18, inputs, np.array([0, 1e-6]))
    truth, norm_squared = exact(kernel, 18, inputs, [0, 1e-6])
    assert truth[1, 0] > 1e20
    assert np.isnan(found[:, 0]).all()
    assert not np.isnan(found[:, 1]).any()
    assert_meets_contract(found, truth, norm_squared)


def test_repeated_inputs_give_the_ridgeless_limit():
    kernel = {"type": "legendre", "target": "abs(x)"}
    inputs = np.array([0.1, -0.7, 0.1, 0.9, -0.7, 0.4])
    truth, norm_squared = exact(kernel, 18, inputs, [1e-40, 1e-20, 1e-3])
    found = solve_one(problem_of(kernel, 18), 18, inputs, np.array([0, 1e-20, 1e-3]))
    assert not np.isnan(found).any()
    assert_meets_contract(found, truth, norm_squared)


@pytest.mark.parametrize(("rank", "size"), [(7, 30), (15, 8)])
def test_agrees_with_monte_carlo_on_kernel_ridge(rank, size):
    ridge, noise_var, repeats = 1e-2, 0.3, 20_000
    inputs = np.random.default_rng(1).uniform(-1, 1, size)
    grid = np.linspace(-1, 1, 801)[:-1] + 1 / 800
    k = np.arange(1, rank + 1)
    train, test = (
        np.polynomial.legendre.legvander(x, rank - 1) * np.sqrt(3 * (2 * k - 1)) / (np.pi * k) for x in (inputs, grid)
    )
    labels = np.abs(inputs)[:, None] + np.random.default_rng(2).normal(0, np.sqrt(noise_var), (size, repeats))
    model = KernelRidge(alpha=size * ridge, kernel="precomputed").fit(train @ train.T, labels)
    risks = np.mean((model.predict(test @ train.T) - np.abs(grid)[:, None]) ** 2, axis=0)
    train_errors = np.mean((model.predict(train @ train.T) - labels) ** 2, axis=0)

    cells = solve_one(problem_of({"type": "legendre", "target": "abs(x)"}, rank), rank, inputs, np.array([ridge]))[:, 0]
    for samples, (noiseless, per_noise) in ((risks, cells[:2]), (train_errors, cells[2:])):
        assert abs(samples.mean() - noiseless - noise_var * per_noise) < 4 * samples.std() / np.sqrt(repeats)


def test_a_cell_does_not_depend_on_its_grid():
    kernel = {"type": "legendre", "target": "abs(x)"}
    ranks, sizes, ridges = np.arange(60, 0, -1), np.array([30_000, 20, 60, 300]), np.array([1e-2, 0, 1e-9])
    problem = problem_of(kernel, 60)
    whole = stacked_errors(solve(problem, ranks, sizes, ridges, seeded_draws(problem, 0, range(3))))
    for m, n, r, trial in np.random.default_rng(0).integers(whole.shape[1:], size=(25, 4)):
        small = problem_of(kernel, int(ranks[m]))
        alone = stacked_errors(solve(small, ranks[[m]], sizes[[n]], ridges[[r]], seeded_draws(small, 0, [trial])))
        np.testing.assert_allclose(whole[:2, m, n, r, trial], alone[:2].ravel(), rtol=1e-6)


def test_only_wanted_cells_are_solved():
    problem = problem_of({"type": "tntk", "target": "abs(x - pi)"}, 9)
    grid = (np.array([9, 4, 9]), np.array([6, 50]), np.array([1e-4, 1.0]), seeded_draws(problem, 0, range(3)))
    wanted = np.random.default_rng(0).random((3, 2, 2, 3)) < 0.4
    wanted[2] = wanted[0]
    expected = np.where(wanted, stacked_errors(solve(problem, *grid)), np.nan)
    np.testing.assert_allclose(stacked_errors(solve(problem, *grid, wanted)), expected, rtol=1e-9)


@pytest.mark.parametrize(("rank", "size"), [(5, 40), (50, 400), (70, 45)])
def test_fluctuations_follow_their_definitions(rank, size):
    problem = problem_of({"type": "tntk", "target": "abs(x - pi)"}, rank)
    draws = seeded_draws(problem, 0, [0])
    solution = solve(problem, np.array([rank]), np.array([size]), np.array([0.01]), draws, fluctuation=True)
    x = draws[0]()(size)
    features = problem.basis.features(x, rank)
    gram = features @ features.T / size
    tail_product = features @ (np.abs(x - np.pi) - problem.coefficients @ features) / size
    spectrum = np.linalg.eigvalsh(gram)
    delta, error_norm = (
        np.linalg.norm(gram - np.eye(rank), 2),
        np.linalg.norm(tail_product) / np.sqrt(problem.remainder),
    )
    np.testing.assert_allclose(
        np.ravel([solution[name] for name in BY_DRAW]), [*spectrum[[0, -1]], delta, error_norm], atol=1e-10
    )
    shift = 0.01 * problem.coefficients / problem.eigenvalues - tail_product
    filtered = shift * problem.eigenvalues / (problem.eigenvalues + 0.01)
    np.testing.assert_allclose(
        np.ravel([solution[name] for name in SHIFTS]), [shift @ shift, filtered @ filtered], rtol=1e-9
    )


def test_fluctuations_do_not_depend_on_the_grid():
    problem = problem_of({"type": "legendre", "target": "abs(x)"}, 100)
    ranks, sizes, ridges = np.arange(1, 101), np.array([400, 30, 90]), np.array([0, 1e-3])
    whole = solve(problem, ranks, sizes, ridges, seeded_draws(problem, 0, range(3)), fluctuation=True)
    for m, n, trial in np.random.default_rng(0).integers((100, 3, 3), size=(25, 3)):
        alone = solve(problem, ranks[[m]], sizes[[n]], ridges, seeded_draws(problem, 0, [trial]), fluctuation=True)
        for name in BY_DRAW:
            np.testing.assert_allclose(whole[name][m, n, trial], alone[name].item(), rtol=1e-8, atol=1e-12)
        for name in SHIFTS:
            np.testing.assert_allclose(whole[name][m, n, :, trial], alone[name].ravel(), rtol=1e-8)


@pytest.mark.parametrize(("spectrum", "size"), [({"geometric": 0.01}, 18), ({"values": [1] * 6 + [1e-14] * 10}, 6)])
def test_exact_dependence_among_strong_modes_does_not_swamp_weak_ones(spectrum, size):
    problem = problem_of({"type": "hypercube", "dim": 5, "spectrum": spectrum, "target": {"power": 1, "modes": 32}}, 16)
    draws, ridges = seeded_draws(problem, 0, range(4)), np.array([1e-40, 1e-14])
    found = stacked_errors(solve(problem, np.array([16]), np.array([size]), ridges, draws))[:2, 0, 0]
    with mp.workdps(150):
        for r, trial in np.ndindex(2, 4):
            x = draws[trial]()(size)
            design = mp.matrix(problem.basis.features(x, 16).T)
            labels = mp.matrix(problem.basis.features(x, 32).T) * mp.matrix(1 / np.arange(1, 33))
            fitter = mp.inverse(design.T * design + size * mp.diag(ridges[r] / problem.eigenvalues)) * design.T
            bias = problem.remainder + mp.norm(mp.matrix(problem.coefficients) - fitter * labels) ** 2
            np.testing.assert_allclose(found[:, r, trial], [float(bias), float(mp.mnorm(fitter, "f") ** 2)], rtol=1e-6)
