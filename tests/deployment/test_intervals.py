"""Intervals cover the share of new rows that was asked for, in the noisy rows too."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

import sweep
from sweep.deployment.calibration import HeldOutRows
from sweep.deployment.intervals import Intervals
from sweep.tuning.calibration import leave_one_out_residuals
from tests.deployment.houses import houses

QUICK = {"store": None, "workers": 1, "progress": False}


def calibrated(inputs, residuals):
    rows = np.arange(len(inputs))
    return HeldOutRows.sample(inputs, residuals, residuals, rows % 5, rows, seed=0).intervals


def covered(model, new, target, level):
    _, lower, upper = model.predict_interval(new, level)
    return new[target].between(lower, upper)


def test_a_tuned_model_covers_new_rows_and_their_noisiest_quarter():
    model, new = sweep.tune(houses(1000), "price", learned=1, **QUICK), houses(8000, seed=1)
    is_covered = covered(model, new, "price", 0.9)
    assert 0.88 <= is_covered.mean() <= 0.93
    assert is_covered[new.area > new.area.quantile(0.75)].mean() >= 0.83
    assert covered(model, new, "price", 0.5).mean() == pytest.approx(0.5, abs=0.04)


def test_the_width_is_that_of_the_true_noise_even_in_a_column_that_does_not_move_the_mean():
    rng = np.random.default_rng(0)
    inputs, new = rng.uniform(size=(2, 5000, 6))
    residuals = np.exp(3 * inputs[:, 4]) * rng.normal(size=5000)
    ratios = calibrated(inputs, residuals).half_widths(new, np.zeros(5000), 0.9) / (1.645 * np.exp(3 * new[:, 4]))
    assert np.quantile(ratios, [0.05, 0.5, 0.95]) == pytest.approx([1, 1, 1], abs=0.2)


def test_noise_that_needs_two_causes_at_once_is_covered():
    rng = np.random.default_rng(0)
    inputs, new = rng.uniform(size=(2, 3000, 4))
    residuals = np.where((inputs[:, :2] > 0.5).all(axis=1), 6, 1) * rng.normal(size=3000)
    corner = new[(new[:, :2] > 0.5).all(axis=1)]
    reach = calibrated(inputs, residuals).half_widths(corner, np.zeros(len(corner)), 0.9)
    assert np.mean(abs(6 * rng.normal(size=(20, len(corner)))) <= reach) >= 0.85


def test_later_rows_are_covered_where_the_noise_follows_an_input():
    table = houses(5000).assign(day=range(5000))
    model, new = sweep.tune(table[:1500], "price", time="day", learned=1, **QUICK), table[1500:]
    is_covered = covered(model, new, "price", 0.9)
    assert 0.88 <= is_covered.mean() <= 0.93
    assert is_covered[new.area > new.area.quantile(0.75)].mean() >= 0.83


def test_leave_one_out_residuals_are_those_of_fits_without_a_row_and_its_copies():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 900, 1200)
    inputs, labels = rng.normal(size=(900, 2))[groups], rng.normal(size=900)[groups]
    model = sweep.FiniteRankKRR(lengthscale=1, rank=1200, ridge=1e-4, standardize=False).fit(inputs, labels)
    found = leave_one_out_residuals(model.model_.featurizer.feature_map, model.coef_, 1e-4, groups)
    for row in (0, 1, 900, 1199):
        others = groups != groups[row]
        peer = KernelRidge(alpha=0.12, kernel="rbf", gamma=0.5).fit(inputs[others], labels[others])
        assert found[row] == pytest.approx(labels[row] - peer.predict(inputs[[row]])[0], rel=1e-7)


@pytest.mark.parametrize("rows", [9, 30, 100])
def test_few_rows_with_many_columns_cover_on_average(rows):
    rng, shares = np.random.default_rng(rows), []
    for _ in range(150):
        inputs, residuals = rng.uniform(size=(rows + 200, 20)), rng.standard_t(3, rows + 200)
        reach = calibrated(inputs[:rows], residuals[:rows]).half_widths(inputs[rows:], np.zeros(200), 0.9)
        shares.append(np.mean(abs(residuals[rows:]) <= reach))
    assert 0.885 <= np.mean(shares) <= 0.92


@pytest.mark.parametrize(
    ("count", "independent", "level", "rank"), [(9, 9, 0.9, 9), (99, 99, 0.55, 55), (90, 9, 0.8, 80)]
)
def test_the_quantile_has_the_conformal_rank(count, independent, level, rank):
    assert Intervals(noise=[], ratios=np.arange(1, count + 1), independent=independent).quantile(level) == rank


def test_exact_fits_and_tiny_units_give_sound_widths():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(size=(400, 2))
    residuals = (inputs[:, 0] > 0.5) * rng.normal(size=400)
    plain, tiny, none = (
        calibrated(inputs, residuals * unit).half_widths(inputs, np.zeros(400), 0.9) for unit in (1, 2.0**-300, 0)
    )
    np.testing.assert_array_equal(tiny, plain * 2.0**-300)
    assert not none.any()
    assert np.median(plain[inputs[:, 0] < 0.5]) < 0.1 * np.median(plain[inputs[:, 0] > 0.5])


def test_subjects_count_once_and_new_ones_are_covered():
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame(rng.normal(size=(2040, 4)), columns=["a", "b", "c", "y"])
    visits = subjects.loc[subjects.index.repeat(4)].reset_index(names="who")
    visits["y"] += rng.normal(0, 0.1, len(visits))
    model = sweep.tune(visits[:160], "y", split_by="who", learned=1, **QUICK)
    with pytest.warns(UserWarning, match="only 40 independent rows or subjects.* from 79% to 97%"):
        assert covered(model, visits[160:], "y", 0.9).mean() > 0.8
    with pytest.warns(UserWarning, match="from 91% to 100%"):
        assert covered(model, visits[160:], "y", 0.975).mean() > 0.9
    with pytest.raises(sweep.InputError, match=r"errors of 99 independent .* are 40\. Give a level of at most 0\.975"):
        model.predict_interval(visits, 0.99)


@pytest.mark.parametrize("level", [0, 1, 90, -0.1, np.nan, "0.9", None])
def test_a_level_that_is_no_share_is_refused(tuned, level):
    with pytest.raises(sweep.InputError, match=r"Give a share between 0 and 1, such as 0\.9"):
        tuned.predict_interval(houses(2), level)
