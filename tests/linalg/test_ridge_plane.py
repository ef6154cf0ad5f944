import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from sweep.linalg.ridge import by_cholesky, by_tridiagonal, normal_equations, solve_plane


@pytest.mark.parametrize("route", [by_cholesky, by_tridiagonal, solve_plane])
@settings(max_examples=15)
@given(size=st.integers(2, 80), ranks=st.sets(st.integers(2, 60), min_size=1, max_size=3), cut=st.integers(1, 80))
def test_every_route_matches_scikit_learn(route, size, ranks, cut):
    rng, ranks, ridges = np.random.default_rng(size), np.array(sorted(ranks)), np.array([1e-6, 1e-2, 5])
    features, labels = rng.standard_normal((size, ranks[-1])), rng.standard_normal((size, 2))
    blocks = [(features[at : at + cut], labels[at : at + cut]) for at in range(0, size, cut)]
    plane = route(*normal_equations(blocks, ranks[-1], size), ranks, ridges)
    for rank, (first, second) in zip(ranks, plane.swapaxes(1, 2), strict=True):
        path = np.vstack([first, second])
        reference = Ridge(size * np.tile(ridges, 2), fit_intercept=False, solver="svd")
        reference.fit(features[:, :rank], labels.repeat(3, axis=1))
        np.testing.assert_allclose(path[:, :rank], reference.coef_, atol=1e-7)
        assert not path[:, rank:].any()


@pytest.mark.parametrize("repeats", [1, 20])
def test_a_ridge_lost_in_round_off_is_nan(repeats):
    ridges = np.repeat([0, 1e-15, 1e-3], repeats)
    plane = solve_plane(np.ones((4, 4)), np.ones((1, 4)), np.array([2, 4]), ridges)[:, :, 0]
    assert (np.isnan(plane).all(axis=-1) == (ridges < 1e-3)).all()
    np.testing.assert_allclose(plane[1, -1], 1 / 4.001)
