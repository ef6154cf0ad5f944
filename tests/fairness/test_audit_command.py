"""How an audit reads a user's table, what it refuses, and its command and plots."""

import json

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.plot.charts.audit import calibration_curves, threshold_curves
from tests.fairness.compas import rows_with

SMALL = {"y": [0, 1, 1, 0], "p": [0, 1, 0, 0], "s": [0.1, 0.9, 0.4, 0.2], "g": ["a", "a", "b", "b"]}


def test_the_command_prints_tables_or_json_and_draws_the_thresholds(command, tmp_path):
    table = rows_with().replace({"y": {0: "no", 1: "yes"}, "p": {0: "no", 1: "yes"}})
    table["s"] = (table.p == "yes") / 2 + np.random.default_rng(0).random(len(table)) / 2
    table.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    arguments = "audit", "t.csv", "--target", "y", "--prediction", "p", "--groups", "race"
    printed = command(*arguments, "--score", "s", "--plot", "t.svg", cwd=tmp_path).stdout
    assert "The positive class is 'yes'" in printed and "44.8% (42.5 to 47.2)" in printed
    assert "Moving the threshold" in printed and "<svg" in (tmp_path / "t.svg").read_text()
    groups = json.loads(command(*arguments, "--positive", "no", "--json", cwd=tmp_path).stdout)["groups"]
    assert groups["Black"]["false_negative_rate"] == 805 / 1795 and groups["White"]["selection_rate"] == 1600 / 2454
    refused = command(*arguments[:4], "--prediction", "s", "--groups", "race", cwd=tmp_path)
    assert refused.returncode == 2 and "Name that column as the score, or set --task regression" in refused.stderr


@pytest.mark.parametrize(
    ("truth", "predicted", "positive", "errors"),
    [
        ([False, True, True, False], [0, 1, 0, 0], "true", 0.25),
        (["no", "Yes", "Yes", "no"], ["NO", "yes", "yes", "NO"], "Yes", 0),
        ([9, 10, 10, 9], [9.0, 10.0, 9.0, 10.0], "10", 0.5),
        ([-1, 1, 1, -1], [1, 1, 1, 1], "1", 0.5),
        ([1, 1, 1, 1], [0, 1, 1, 1], "1", 0.25),
        ([0, 1, 2, 2], [0, 1, 2, 3], None, 0.25),
    ],
)
def test_classes_match_however_they_are_written(truth, predicted, positive, errors):
    found = sweep.audit(SMALL | {"y": truth, "p": predicted}, "y", "p", groups="g")
    assert (found.positive, found.summary()["overall"]["error_rate"]) == (positive, errors)


def test_whole_numbers_are_classes_with_a_notice_unless_the_task_or_the_predictions_say_otherwise():
    table = SMALL | {"y": [1, 2, 3, 3], "p": [1, 2, 3, 1]}
    assert 'task = "regression"' in sweep.audit(table, "y", "p", groups="g").notices[0]
    assert sweep.audit(table, "y", "p", groups="g", task="regression").by_group.mean_error.tolist() == [0, -1]
    assert sweep.audit(table, "y", "s", groups="g").classes is None


def test_missing_values_and_combined_groups():
    table = SMALL | {"p": [0, 1, None, 0], "h": ["x", None, "x", "x"], "w": [1, 1, 1, 0]}
    found = sweep.audit(table, "y", "p", groups=["g", "h"], missing="fill")
    assert found.by_group.rows.to_dict() == {"a & (empty)": 1, "a & x": 1, "b & x": 1}
    assert "Left out 1 row(s) for a missing value in 'p'" in found.notices[0]
    assert sweep.audit(table, "y", "p", groups="g", weights="w", missing="drop").by_group.rows.to_dict() == {"a": 2}


def test_copying_each_subjects_row_does_not_narrow_an_interval():
    table = rows_with({"a": (20, 10, 5, 15), "b": (5, 5, 5, 5)}).reset_index(names="person")
    once = sweep.audit(table, "y", "p", groups="race").by_group
    copied = sweep.audit(pd.concat([table] * 9), "y", "p", groups="race", subjects="person").by_group
    assert copied.too_small.tolist() == [False, True]
    assert (once.error_rate_low - copied.error_rate_low >= 0).all()
    np.testing.assert_allclose(copied.error_rate_low, once.error_rate_low, atol=0.02)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"groups": "gg"}, "Did you mean 'g'"),
        ({}, {"groups": np.arange(4)}, "give its column's name"),
        ({}, {"prediction": None}, "nothing to audit"),
        ({}, {"prediction": "y"}, "names the target"),
        ({}, {"positive": "yes"}, "not one of the classes. Choose from: 0, 1"),
        ({}, {"score": "s", "threshold": 0.3}, "not both"),
        ({}, {"score": "s", "positive": 0}, "lowest where the prediction is the positive class"),
        ({}, {"score": "s", "task": "regression"}, "only to classes"),
        ({}, {"task": "classify"}, "Did you mean 'classification'"),
        ({}, {"confidence": 95}, "such as 0.95"),
        ({}, {"min_rows": 0}, "2 or more"),
        ({}, {"mising": "drop"}, "Did you mean 'missing'"),
        ({"p": ["no", "yes", "no", "no"]}, {}, "Write the predictions as '0', '1'"),
        ({"p": [0, 1, 2, 0]}, {}, r"data row 2 .*: 2 is not a class"),
        ({"p": [0, 1, None, 0]}, {}, 'missing = "drop"'),
        ({"y": [1] * 4, "p": [1] * 4}, {}, "one class"),
        ({"g": ["Male", "male", "Male", "Female"]}, {}, "another spelling"),
        ({"s": [1, 9, 4, 2]}, {"prediction": None, "score": "s"}, "not probabilities"),
        ({"s": [0, np.inf, 0, 0]}, {"score": "s"}, "beyond"),
        ({"y": [0, 1, 2, 0]}, {"prediction": None, "score": "s"}, "cannot choose among 3"),
        ({"w": [1, -1, 1, 1]}, {"weights": "w"}, "negative"),
        ({"w": [0, 0, 0, 0]}, {"weights": "w"}, "0 usable row"),
    ],
)
def test_bad_input_gets_one_clear_error(columns, options, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.audit(SMALL | columns, "y", **{"prediction": "p", "groups": "g"} | options)


def test_a_name_cannot_control_the_terminal():
    printed = str(sweep.audit(SMALL | {"g": ["a\x1b[2J", "a\x1b[2J", "b\nc", "b\nc"]}, "y", "p", groups="g"))
    assert "\x1b" not in printed and r"b\nc" in printed


def test_the_charts_draw_the_audits_numbers_for_the_groups_that_can_be_judged():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"s": rng.random(1000), "g": ["tiny"] * 5 + ["a"] * 495 + ["b"] * 500})
    table["y"] = rng.random(1000) < table.s
    found = sweep.audit(table, "y", score="s", groups="g")
    chart = threshold_curves(found)
    assert not chart.y.log and chart.subtitle.endswith("the 2 largest of 3 groups")
    drawn = chart.table.set_index(["series", "threshold"]).rate
    assert drawn["b: false negatives", 0.5] == pytest.approx(found.by_group.false_negative_rate["b"])
    points = calibration_curves(found).table.query("series == 'a'")
    np.testing.assert_allclose(points.low, found.calibration.outcome_rate_low["a"])
    with pytest.raises(sweep.InputError, match="no scores"):
        calibration_curves(sweep.audit(SMALL, "y", "p", groups="g"))
