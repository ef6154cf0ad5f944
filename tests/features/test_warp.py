import numpy as np
from scipy.stats import rankdata, zscore

from sweep.features.warp import Warp

RNG = np.random.default_rng(0)


def expected(column):
    z = zscore(column)
    return (np.sqrt(12) * ((rankdata(column) - 0.5) / len(column) - 0.5) + z / np.sqrt(1 + z**2 / 16)) / 2


def test_columns_become_half_rank_and_half_clipped_score():
    rows = np.column_stack([RNG.lognormal(size=100), RNG.integers(5, size=100), RNG.choice([3, 7], 100), np.ones(100)])
    warped = Warp.fit(rows)(rows)
    np.testing.assert_allclose(warped[:, :2], np.apply_along_axis(expected, 0, rows[:, :2]), atol=1e-12)
    np.testing.assert_array_equal(warped[:, 2:], np.column_stack([rows[:, 2] == 7, np.zeros(100)]))


def test_a_long_column_is_interpolated_and_stays_in_order_beyond_its_range():
    rows = RNG.lognormal(size=(5000, 1))
    warp = Warp.fit(rows)
    np.testing.assert_allclose(warp(rows)[:, 0], expected(rows[:, 0]), atol=0.015)
    wide = warp(np.linspace(-100, 200, 999)[:, None])[:, 0]
    assert (np.diff(wide) > 0).all()
    assert abs(warp(np.array([[1e150], [-1e150]]))).max() < 3


def test_a_weight_acts_like_copies():
    rows, counts = RNG.normal(size=(300, 2)), RNG.integers(1, 4, 300)
    np.testing.assert_allclose(Warp.fit(rows, counts)(rows), Warp.fit(rows.repeat(counts, axis=0))(rows), atol=1e-12)
