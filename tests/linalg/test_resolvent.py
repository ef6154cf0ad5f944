"""The resolvent of tridiagonal matrices, against a dense inverse."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.linalg.resolvent import Resolvent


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
