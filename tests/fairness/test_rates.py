"""An audit's values equal those of Fairlearn, scikit-learn and SciPy, and the published COMPAS table."""

import json

import fairlearn.metrics as fair
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

import sweep
from tests.fairness.compas import COUNTS, rows_with

RATES = {
    "selection_rate": fair.selection_rate,
    "false_positive_rate": fair.false_positive_rate,
    "false_negative_rate": fair.false_negative_rate,
    "error_rate": metrics.zero_one_loss,
    "precision": metrics.precision_score,
}


def scored(seed, rows=900):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    score = rng.beta(2 + group, 3)
    columns = {"g": np.array(list("abc"))[group], "s": score, "y": (rng.random(rows) < score).astype(int)}
    return pd.DataFrame(columns).assign(p=(score >= 0.5).astype(int), w=rng.uniform(0.5, 2, rows))


def by_fairlearn(measures, table, truth, predicted, weights=None):
    parameters = None if weights is None else {name: {"sample_weight": table[weights]} for name in measures}
    arguments = {"y_true": truth, "y_pred": predicted, "sensitive_features": table.g, "sample_params": parameters}
    return fair.MetricFrame(metrics=measures, **arguments)


def assert_agrees(ours, theirs):
    np.testing.assert_allclose(ours[theirs.by_group.columns].to_numpy(float), theirs.by_group, rtol=1e-12)


def test_the_compas_table():
    found = sweep.audit(rows_with(), "y", "p", groups="race")
    table = found.by_group[["error_rate", "false_positive_rate", "false_negative_rate"]]
    assert (100 * table).round(1).T.to_dict("list") == {"Black": [36.2, 44.8, 28.0], "White": [33.0, 23.5, 47.7]}
    assert found.by_group.rows.tolist() == [3696, 2454]
    gap = found.gaps.loc["false_positive_rate"]
    assert (gap.value, gap.highest, gap.lowest) == (pytest.approx(805 / 1795 - 349 / 1488), "Black", "White")
    assert "false-negative rate is clearly higher for 'White' (47.7%) than for 'Black' (28.0%)" in str(found)


@pytest.mark.parametrize("weights", [None, "w"])
def test_rates_and_gaps_equal_fairlearns(weights):
    table = scored(0)
    found = sweep.audit(table, "y", "p", groups="g", weights=weights)
    theirs = by_fairlearn(RATES, table, table.y, table.p, weights)
    assert_agrees(found.by_group, theirs)
    np.testing.assert_allclose(found.gaps.value[list(RATES)], theirs.difference(), rtol=1e-10)
    assert found.gaps.value["selection_ratio"] == pytest.approx(theirs.ratio()["selection_rate"])
    assert [found.summary()["overall"][key] for key in RATES] == pytest.approx(theirs.overall.tolist())


def test_each_threshold_gives_fairlearns_rates_for_the_scores_that_reach_it():
    table = scored(1).round({"s": 2})
    found = sweep.audit(table, "y", score="s", threshold=0.45, groups="g", weights="w")
    assert found.thresholds.index.levels[0].tolist() == [0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9]
    measures = {key: RATES[key] for key in found.thresholds}
    for threshold in (0.3, 0.45, 0.7):
        theirs = by_fairlearn(measures, table, table.y, (table.s >= threshold).astype(int), "w")
        assert_agrees(found.thresholds.loc[threshold], theirs)
        (record,) = (record for record in found.summary()["thresholds"] if record["threshold"] == threshold)
        assert record["gaps"] == pytest.approx(theirs.difference().to_dict())
        assert record["overall"] == pytest.approx(theirs.overall.to_dict())
    np.testing.assert_allclose(found.thresholds.loc[0.45], found.by_group[list(measures)])


def test_each_of_many_classes_is_judged_against_the_others():
    table, rng = scored(2), np.random.default_rng(2)
    table["y"] = rng.choice(["cat", "dog", "emu"], len(table))
    table["p"] = table.y.where(rng.random(len(table)) < table.s, rng.permutation(table.y))
    found = sweep.audit(table, "y", "p", score="s", groups="g")
    assert found.positive is None and found.thresholds.empty
    assert_agrees(found.by_group, by_fairlearn({"error_rate": metrics.zero_one_loss}, table, table.y, table.p))
    excess = (table.s - (table.y == table.p)).groupby(table.g).mean()
    np.testing.assert_allclose(found.by_group.calibration_error, excess)
    measures = {key: rate for key, rate in RATES.items() if key != "error_rate"}
    theirs = by_fairlearn(measures, table, (table.y == "dog").astype(int), (table.p == "dog").astype(int))
    assert_agrees(found.by_class.loc["dog"], theirs)
    assert_agrees(sweep.audit(table, "y", "p", groups="g", positive="dog").by_group, theirs)


def test_groups_with_equal_error_rates_can_differ_in_which_class_is_missed():
    truth = ["cat", "dog", "emu"] * 200
    table = {"y": truth, "p": ["emu", "dog", "emu"] * 100 + ["cat", "emu", "emu"] * 100, "g": ["a"] * 300 + ["b"] * 300}
    found = sweep.audit(table, "y", "p", groups="g")
    assert found.gaps.value["error_rate"] == pytest.approx(0)
    assert "clearly differs for the class(es) 'cat', 'dog'." in str(found)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e45])
def test_regression_errors_equal_scikit_learns_in_any_units(scale):
    table = scored(3).assign(y=lambda table: scale * table.s, p=lambda table: scale * table.w)
    found = sweep.audit(table, "y", "p", groups="g", weights="w").by_group
    measures = {"mean_squared_error": metrics.mean_squared_error, "mean_absolute_error": metrics.mean_absolute_error}
    assert_agrees(found, by_fairlearn(measures, table, table.y, table.p, "w"))
    assert (found.mean_error_low > 0).all() and (found.mean_squared_error_high < 2 * found.mean_squared_error).all()


@pytest.mark.parametrize("levels", [None, 10])
def test_calibration_is_the_outcome_rate_in_each_band(levels):
    table = scored(4) if levels is None else scored(4).assign(s=lambda table: np.ceil(table.s * levels))
    found = sweep.audit(table, "y", "p", score="s", groups="g")
    assert found.calibration.rows.sum() == len(table) and len(found.calibration) == 3 * (levels or 5)
    assert ("calibration_error" in found.by_group) == (levels is None)
    for band in found.calibration.query("rows > 0").itertuples():
        rows = table[(table.g == band.Index) & table.s.between(band.least_score, band.greatest_score)]
        assert (band.rows, band.mean_score, band.outcome_rate) == pytest.approx(
            (len(rows), rows.s.mean(), rows.y.mean())
        )


def test_choosing_the_other_class_swaps_the_two_kinds_of_error():
    usual, other = (sweep.audit(rows_with(), "y", "p", groups="race", positive=name) for name in (None, 0))
    assert (usual.positive, other.positive) == ("1", "0") and "The positive class is '0'" in str(other)
    np.testing.assert_allclose(usual.by_group.false_positive_rate, other.by_group.false_negative_rate)


def test_a_small_group_is_marked_and_changes_no_gap():
    found = sweep.audit(rows_with(COUNTS | {"Few": (0, 9, 0, 0), "Rare": (200, 50, 3, 0)}), "y", "p", groups="race")
    groups = found.summary()["groups"]
    assert groups["Few"]["too_small"] and groups["Few"]["false_negative_rate"] is None
    assert not groups["Rare"]["too_small"] and groups["Rare"]["too_few_rows_for"] == ["false_negative_rate"]
    expected = sweep.audit(rows_with(), "y", "p", groups="race").gaps.loc["false_negative_rate"]
    assert found.gaps.loc["false_negative_rate"].equals(expected)
    assert "Too small to judge: 'Few'." in str(found) and "100.0% (29.2 to 100.0)*" in str(found)


def test_the_finding_names_groups_that_clearly_differ_and_not_just_the_extremes():
    counts = {"low": (4000, 1000, 0, 1), "high": (3700, 1300, 0, 1), "noisy": (21, 9, 0, 1)}
    gap = sweep.audit(rows_with(counts), "y", "p", groups="race").gaps.loc["false_positive_rate"]
    assert (gap.highest, gap.clearest) == ("noisy", ("high", "low"))


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(0, 12)] * 4), min_size=1, max_size=4))
def test_any_counts_give_exact_intervals_and_ordered_gaps(counts):
    table = rows_with({f"g{at}": sizes for at, sizes in enumerate([(1, 0, 0, 1), *counts])})
    found = sweep.audit(table, "y", "p", score="p", groups="race", min_rows=2, confidence=0.9)
    for name, rows in table.groupby("race"):
        expected = binomtest(rows.p.sum(), len(rows)).proportion_ci(0.9)
        assert found.summary()["groups"][name]["intervals"]["selection_rate"] == pytest.approx(expected, abs=1e-7)
    for gap in found.gaps.itertuples():
        assert 0 <= gap.low <= gap.value <= gap.high <= 2
    assert json.dumps(found.summary(), allow_nan=False) and "nan" not in str(found)
