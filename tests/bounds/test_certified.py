"""Each step of the certified bound, and its coverage on a wide grid."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

import sweep
from sweep.bounds.concentration import concentration
from sweep.bounds.registry import BOUNDS
from sweep.bounds.trials import limits_of
from tests.support import problem_of, workflow

TAU, TRIALS = 0.2, 60


@pytest.fixture(scope="module")
def cube(run):
    kernels = {
        "inside": {"type": "tntk", "target": "cos(x)"},
        "kink": {"type": "legendre", "target": "abs(x)"},
        "jump": {"type": "fourier", "spectrum": {"geometric": 0.3}, "target": "sign(x - 1)"},
        "series": {"type": "legendre", "spectrum": {"power": 4}, "target": {"power": 1, "modes": 40}},
    }
    grid = {"M": [1, 2, 7, 20, 37], "N": [1, 7, 20, 200, 5000], "ridge": [0, 1e-14, 1e-6, 1e-2, 10]}
    return run(workflow(kernels=kernels, trials=TRIALS, tau=TAU, **grid))


@pytest.mark.parametrize("component", ["risk", "bias", "variance"])
def test_covers_every_cell(cube, component):
    maps = sweep.tightness(cube, "certified", component)
    assert maps.proven.all()
    assert (maps.coverage >= 1 - TAU).all()
    assert np.isfinite(maps.upper.sel(ridge=slice(1e-14, None))).all()


def test_without_noise_the_variance_is_zero_even_where_a_trial_is_unresolved(run):
    cube = run(workflow({"type": "legendre", "target": "abs(x)"}, M=37, N=37, ridge=0))
    assert (cube.status == sweep.Status.UNRESOLVED).any()
    for trials in (cube, cube.isel(trial=slice(1, None))):
        maps = sweep.tightness(trials, "certified", "variance").sel(noise_var=0)
        assert (maps.actual.item(), maps.coverage.item(), maps.proven.item()) == (0, 1, True)
        assert sweep.summary(trials, "variance")["mean"].sel(noise_var=0).item() == 0


def test_each_event_fails_no_more_often_than_its_share(cube):
    for failed in (
        cube.gram_min < cube.gram_floor - 1e-12,
        cube.gram_max > cube.gram_ceiling + 1e-12,
        cube.error_norm > cube.error_ceiling,
    ):
        assert failed.mean("trial").max() <= TAU / 3


@pytest.mark.parametrize(("rank", "size"), [(3, 30), (7, 200), (7, 20_000), (38, 30_000), (128, 200_000)])
def test_limits_are_near_the_best_that_the_laplace_transform_allows(rank, size):
    x, weights = np.polynomial.legendre.leggauss(6 * rank + 200)
    features = np.polynomial.legendre.legvander(x, rank - 1) * np.sqrt(2 * np.arange(rank) + 1)
    leverage = np.sum(features**2, axis=1)

    def tail_bound(theta):
        transform = np.eye(rank) + features.T * (weights / 2 * np.expm1(theta * leverage) / leverage) @ features
        return (logsumexp(size * np.log(np.linalg.eigvalsh(transform))) - np.log(0.025)) / (theta * size)

    thetas = np.geomspace(1e-2, 30, 120) / rank**2
    best_floor, best_ceiling = max(map(tail_bound, -thetas)), min(map(tail_bound, thetas))
    problem = problem_of({"type": "legendre", "target": "x"}, rank)
    floor, ceiling, eta = np.ravel(concentration(problem, np.array([rank]), np.array([size]), 0.05))
    assert 0.999 <= (1 - floor) / (1 - best_floor) < 1.05
    assert 0.999 <= (ceiling - 1) / (best_ceiling - 1) < 1.05
    assert eta == 0


@settings(max_examples=400)
@given(st.integers(1, 6), st.integers(1, 30), st.floats(-10, 3), st.floats(0, 8), st.booleans(), st.integers(0, 10**6))
def test_the_last_step_holds_with_a_draws_own_limits(rank, size, log_ridge, decay, outside, seed):
    random = np.random.default_rng(seed)
    ridge, eigenvalues = 10**log_ridge, np.sort(10 ** random.uniform(-decay, 0, rank))[::-1]
    gamma, features = random.normal(size=rank), random.normal(size=(rank, size))
    leak = features @ random.normal(size=size) / size * outside
    _, singular, right = np.linalg.svd(features.T * np.sqrt(eigenvalues / size))
    squares = np.pad(singular**2, (0, rank - len(singular)))
    directions = right * np.sqrt(eigenvalues)
    miss = directions @ (ridge * gamma / eigenvalues - leak) / (squares + ridge) @ directions
    actual = {
        "bias": outside + miss @ miss,
        "variance": np.sum(directions**2, axis=1) @ (squares / (squares + ridge) ** 2) / size,
    }
    spectrum = np.linalg.eigvalsh(features @ features.T / size)
    scalars = {"M": rank, "rank": rank, "N": size, "ridge": ridge, "noise_var": 1, "tail": outside}
    scalars |= {
        "gram_floor": spectrum[0] * (size >= rank),
        "gram_ceiling": spectrum[-1],
        "error_ceiling": np.linalg.norm(leak),
    }
    data = {name: np.full((1,) * 5, value, float) for name, value in scalars.items()}
    data |= {"eigenvalue": eigenvalues.reshape(-1, *(1,) * 5), "coefficient": gamma.reshape(-1, *(1,) * 5)}
    limits = limits_of(BOUNDS["certified"], sweep.Setting(data.__getitem__, 0.05))
    for component, value in actual.items():
        assert limits.side(component, "lower") * (1 - 1e-6) <= value <= limits.side(component, "upper") * (1 + 1e-6)
