"""Splits by subject and by time, a test table, and weights."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import sweep
from sweep.tuning.assignment import by_time

tune = partial(sweep.tune, target="y", store=None, progress=False, learned=1, folds=3)
INPUTS = list("abcde")


def visits(subjects, repeats, seed):
    """Each subject has nearly fixed inputs, and an effect of variance 1 that they do not explain."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(subjects, 4)).repeat(repeats, axis=0) + rng.normal(0, 0.05, (subjects * repeats, 4))
    table = pd.DataFrame(values, columns=list("abcy")).eval("y = y + a")
    return table.assign(subject=[f"s{row // repeats}" for row in range(len(table))])


def test_errors_by_subject_are_those_of_new_subjects():
    table, new = visits(60, 5, seed=0), visits(2000, 1, seed=1)
    found = tune(table, split_by="subject", holdout=0.3)
    search, error = found.search_, np.mean((found.predict(new.drop(columns="subject")) - new.y) ** 2)
    assert (table.assign(fold=search.folds).groupby("subject").fold.nunique() == 1).all()
    assert found.cv_error_ == pytest.approx(error, rel=0.4)
    by_subject = pd.Series(search.residuals**2)[search.folds == -1].groupby(table.subject).mean()
    assert (found.test_error_, search.errors.test_standard_error) == pytest.approx(
        (by_subject.mean(), by_subject.sem())
    )
    naive = tune(table, ignore=["subject"])
    assert 3 * naive.test_error_ < error < np.mean((naive.predict(new) - new.y) ** 2)


def test_each_fold_is_predicted_from_earlier_rows_alone(frame):
    days = np.random.default_rng(0).permutation(240) // 2
    table = frame.assign(day=(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"))
    search = tune(table, time="day").search_
    assert search.summary()["inputs"] == INPUTS
    np.testing.assert_array_equal(search.folds, np.array([-2, 0, 1, 2, -1])[np.digitize(days, [54, 72, 90, 108])])
    assert np.isnan(search.residuals[days < 54]).all()
    terms = [{"kernel": term["kernel"], "lengthscale": "learn"} for term in search.parameters["terms"]]
    model = sweep.FiniteRankKRR(**search.parameters | {"terms": terms}).fit(
        frame[INPUTS][days < 72], frame.y[days < 72]
    )
    expected = frame.y - model.predict(frame[INPUTS])
    np.testing.assert_allclose(search.residuals[search.folds == 1], expected[search.folds == 1], atol=1e-3)


@settings(max_examples=100, derandomize=True)
@given(
    rows=st.lists(st.tuples(st.integers(0, 30), st.integers(0, 15)), min_size=5, max_size=80),
    folds=st.integers(2, 9),
    holdout=st.sampled_from([0, 0.01, 0.1, 0.5]),
    has_subjects=st.booleans(),
)
def test_folds_follow_each_other_in_time(rows, folds, holdout, has_subjects):
    times, subjects = np.array(rows).T
    firsts = pd.Series(times).groupby(subjects).transform("min") if has_subjects else pd.Series(times)
    assume(firsts.nunique() >= 3)
    assigned = by_time(times.astype(float), subjects if has_subjects else None, folds, holdout)
    spans = firsts.groupby(assigned).agg(["min", "max"]).sort_values("min")
    assert spans.index.tolist() == [-2, *range(assigned.max() + 1), *([-1] if holdout else [])]
    assert 0 <= assigned.max() < folds
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()


def test_no_model_trains_on_a_test_table(frame):
    table, test = frame[:150], frame[150:].iloc[:, ::-1]
    found, other = tune(table, test=test), tune(table, test=3 * test)
    assert found.search_.summary()["rows"] == {"search": 150, "test": 90}
    assert found.test_error_ == pytest.approx(np.mean((found.predict(test) - test.y) ** 2))
    np.testing.assert_array_equal(found.predict(frame), other.predict(frame))
    np.testing.assert_allclose(found.predict(frame), clone(found).fit(table[INPUTS], table.y).predict(frame[INPUTS]))


@pytest.mark.parametrize("kernels", ["product_laplace", "linear"])
def test_weights_reach_the_fit_and_every_error(frame, kernels):
    weights = np.random.default_rng(0).integers(4, size=240)
    table = frame.assign(w=weights, y=frame.y.where(weights > 0, 1e6))
    found = tune(table, weights="w", kernels=kernels)
    search, folds = found.search_, found.search_.folds
    np.testing.assert_array_equal(folds == -2, weights == 0)

    def error(residuals, fold):
        return np.average(residuals[folds == fold] ** 2, weights=weights[folds == fold])

    assert found.cv_error_ == pytest.approx(np.mean([error(search.residuals, fold) for fold in range(3)]))
    tested = clone(found).fit(frame[INPUTS], frame.y, weights * (folds != -1))
    assert found.test_error_ == pytest.approx(error(frame.y - tested.predict(frame[INPUTS]), -1))
    mean = np.average(frame.y, weights=weights * (folds != -1))
    assert search.baselines["mean"].test_error == pytest.approx(error(frame.y - mean, -1))
    rebuilt = clone(found).fit(frame[INPUTS], frame.y, weights)
    np.testing.assert_allclose(found.predict(frame), rebuilt.predict(frame[INPUTS]))


def test_the_command_takes_them_all_at_once(command, tmp_path):
    for name, seed in (("table", 0), ("later", 1)):
        visits(20, 3, seed).assign(w=2, t=np.arange(60) % 7 + np.arange(60)).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    line = "tune table.csv --target y --split-by subject --time t --weights w --test later.csv --learned 1 --json"
    summary = json.loads(command(*line.split(), cwd=tmp_path).stdout)
    assert (summary["inputs"], summary["rows"]) == (["a", "b", "c"], {"search": 60, "test": 60})


@pytest.mark.parametrize(
    "column, options, message",
    [
        (np.arange(240) % 4, {"split_by": "s"}, "4 distinct value.*need 5"),
        (np.arange(240) % 2, {"time": "s"}, "2 distinct value"),
        (np.arange(240) - 1, {"weights": "s"}, "'s' has the weight -1"),
        (0, {"weights": "s"}, "no weight above 0"),
        (np.arange(240) < 5, {"weights": "s"}, "5 rows with a weight"),
        (1, {"weights": np.ones(240)}, "Put it in the table"),
        (1, {"time": "y"}, "names the target"),
        (1, {"test": {"a": [1]}, "holdout": 0.2}, "only one of them"),
        (1, {"test": {name: [1] for name in "abcdesy"}}, "only one distinct row"),
        (1, {"learned": 0, "budget": 0, "kernels": "rbf"}, "nothing to try"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(frame, column, options, message):
    with pytest.raises(sweep.InputError, match=message):
        tune(frame.assign(s=column), **options)
