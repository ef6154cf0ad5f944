"""Steps 1 to 3 of the sharp bound's proof, each on random draws."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.bounds.sharp.floors import Floor, Floors, gaussian_floors
from sweep.bounds.sharp.summaries import moments_of
from sweep.bounds.sharp.variance import variance_statistic
from tests.bounds.sharp.statistics import bias_choice, one_cell, q_bias, q_variance, variance_choice
from tests.support import problem_of


def table(rows):
    random = np.random.default_rng(0)
    data = {name: random.standard_t(3, rows) for name in "abcy"}
    return {"type": "table", "data": data, "target": "y", "kernel": "rbf", "lengthscale": 3, "holdout": 0}


KERNELS = {
    "legendre": {"type": "legendre", "target": "abs(x)"},
    "tntk": {"type": "tntk", "target": "sign(x - 1)"},
    "gaussian": {"type": "gaussian", "spectrum": {"power": 2}, "target": {"power": 1, "modes": 20}},
    "sphere": {"type": "sphere", "dim": 8, "kernel": "rbf", "target": {"power": 1, "modes": 20}},
    "table": table(300),
}


@cache
def moments_for(name, rank):
    return moments_of(problem_of(KERNELS[name], rank), rank)


def draw(moments, size, trial):
    inputs = moments.problem.basis.inputs.stream(1, trial)(size)
    return moments.problem.basis.features(inputs, moments.rank), moments.problem.target(inputs) / moments.target_scale


def own_floor(moments, modes, s):
    """Return the greatest α for which this draw has G ⪰ αI − sΛ⁻¹."""
    return np.linalg.eigvalsh(modes @ modes.T / modes.shape[1] + np.diag(s / moments.eigenvalues))[0]


DRAWS = st.tuples(st.sampled_from(list(KERNELS)), st.sampled_from([1, 4, 12]), st.integers(1, 200), st.integers(0, 99))


@settings(max_examples=200)
@given(DRAWS, st.floats(-5, 1), st.floats(0, 1), st.floats(1e-3, 1), st.floats(-2, 2))
def test_the_bias_is_at_most_its_statistic(case, log_ridge, spent, m, log_slack):
    moments, ridge = moments_for(*case[:2]), 10**log_ridge
    modes, labels = draw(moments, *case[2:])
    penalised = modes @ modes.T / len(labels) + np.diag(ridge / moments.eigenvalues)
    fitted = np.linalg.solve(penalised, modes @ labels / len(labels))
    bias = moments.tail + np.sum((fitted - moments.coefficients) ** 2)
    choice = bias_choice(moments, ridge, own_floor(moments, modes, spent * ridge), spent * ridge, m, 10**log_slack)
    assert bias <= q_bias(moments, ridge, choice, modes, labels) * (1 + 1e-9)


@settings(max_examples=200)
@given(DRAWS, st.floats(-5, 1), st.floats(0, 1), st.sampled_from([1, 1, 2, 3.5, 100]), st.floats(-2, 2))
def test_the_variance_is_at_most_its_statistic(case, log_ridge, spent, kappa, log_caution):
    moments, ridge = moments_for(*case[:2]), 10**log_ridge
    modes, _ = draw(moments, *case[2:])
    G = modes @ modes.T / case[2]
    B = np.linalg.inv(G + np.diag(ridge / moments.eigenvalues))
    s = spent * kappa * ridge
    choice = variance_choice(ridge, own_floor(moments, modes, s), s, kappa, 10**log_caution)
    statistic = variance_statistic(moments, one_cell(moments, case[2], ridge), choice)
    assert np.trace(B @ G @ B) <= q_variance(statistic, modes) * (1 + 1e-9)


def failures(moments, floors, samples, failure):
    """Return the share of the samples in which each of the floors fails."""
    grams = np.array([modes @ modes.T / modes.shape[1] for modes in samples])
    shares = []
    for alpha, s in zip(*floors.at(failure), strict=True):
        shares.append(np.mean(np.linalg.eigvalsh(grams + np.diag(s / moments.eigenvalues))[:, 0] < alpha - 1e-12))
    return np.array(shares)


def found_floors(moments, size, tau):
    floors = Floors.find(moments, np.array([size], float), tau)
    return Floor(*floors.table[:, 0])


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("rank", "size"), [(1, 10), (4, 60), (12, 250)])
def test_a_floor_fails_no_more_often_than_it_may(name, rank, size):
    moments = moments_for(name, rank)
    floors = found_floors(moments, size, 0.9)
    assert floors.at(0.3)[0].max() > 0.4
    assert failures(moments, floors, [draw(moments, size, trial)[0] for trial in range(300)], 0.3).max() <= 0.3


@pytest.mark.parametrize("size", [2, 5, 9, 11])
def test_a_floor_holds_over_every_subset_of_a_small_table(size):
    problem = problem_of(table(12), 2)
    moments, rows = moments_of(problem, 2), problem.basis.features(np.arange(12), 2)
    samples = [rows[:, subset] for subset in combinations(range(12), size)]
    for failure in (0.05, 0.4, 0.9):
        assert failures(moments, found_floors(moments, size, 0.9), samples, failure).max() <= failure


@pytest.mark.parametrize(("rank", "size"), [(1, 30), (12, 100), (60, 40)])
def test_gordons_floors_hold_for_gaussian_features(rank, size):
    moments = moments_for("gaussian", rank)
    floors = gaussian_floors(moments.eigenvalues, size, 0.3)
    assert floors
    stacked = Floor(*np.array(floors).T)
    assert failures(moments, stacked, [draw(moments, size, trial)[0] for trial in range(100)], 0.3).max() <= 0.3
