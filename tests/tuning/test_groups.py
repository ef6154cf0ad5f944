"""A search reports each group's errors on rows that the model did not train on."""

import numpy as np
import pandas as pd
import pytest

import sweep

QUICK = {"kernels": "linear", "store": None, "workers": 1, "progress": False}


def sites(rows=400, seed=0):
    """The target is 2 higher at the south site, and three times as noisy there."""
    rng = np.random.default_rng(seed)
    x, is_south = rng.normal(size=rows), rng.random(rows) < 0.25
    y = x + 2 * is_south + rng.normal(size=rows) * np.where(is_south, 0.6, 0.2)
    return pd.DataFrame({"x": x, "site": np.where(is_south, "south", "north"), "y": y})


def test_each_row_is_predicted_by_a_model_that_did_not_train_on_it():
    table = sites()
    search = sweep.tune(table, "y", groups="site", **QUICK).search_
    inputs, predicted = pd.get_dummies(table[["x", "site"]]).to_numpy(float), np.zeros(len(table))
    for fold in np.unique(search.folds):
        training, tested = (search.folds != fold) & (search.folds != -1), search.folds == fold
        model = sweep.FiniteRankKRR(**search.parameters).fit(inputs[training], table.y[training])
        predicted[tested] = model.predict(inputs[tested])
    expected = sweep.audit(table.assign(p=predicted), "y", "p", groups="site")
    pd.testing.assert_frame_equal(search.audit.by_group, expected.by_group, atol=1e-6)
    assert search.summary()["inputs"] == ["x", "site"]
    assert search.summary()["gaps"]["mean_squared_error"]["highest"] == "south"


def test_an_ignored_column_still_makes_groups_and_shows_the_bias_of_ignoring_it():
    search = sweep.tune(sites(), "y", groups="site", ignore=["site"], **QUICK).search_
    gap = search.audit.gaps.loc["mean_error"]
    assert list(search.importance) == ["x"] and gap.lowest == "south" and gap.low < 2 < gap.high


def test_with_a_test_table_only_its_rows_are_judged():
    test = sites(120, seed=1).assign(w=[0.0, 1, 3] * 40)
    model = sweep.tune(sites().assign(w=1.0), "y", groups="site", test=test, weights="w", **QUICK)
    expected = sweep.audit(test.assign(p=model.predict(test)), "y", "p", groups="site", weights="w")
    pd.testing.assert_frame_equal(model.search_.audit.by_group, expected.by_group, atol=1e-6)


def test_rows_that_only_train_are_not_judged_and_subjects_count_once():
    table = sites().assign(day=range(400), person=np.arange(400) // 20)
    search = sweep.tune(table, "y", groups="site", time="day", **QUICK).search_
    assert search.audit.by_group.rows.to_dict() == table.site[search.folds != -2].value_counts().to_dict()
    assert sweep.tune(
        table, "y", groups="site", split_by="person", ignore=["day"], **QUICK
    ).search_.audit.by_group.too_small.all()


@pytest.mark.parametrize("cuts", [[0.5], [-0.5, 1]])
def test_a_classifier_is_audited_as_its_own_predictions_for_a_test_table_would_be(cuts):
    table, test = (
        rows.assign(y=np.array(["low", "mid", "top"])[np.digitize(rows.y, cuts)]) for rows in (sites(), sites(seed=1))
    )
    model = sweep.tune(table, "y", groups="site", test=test, **QUICK)
    probabilities = model.predict_proba(test)
    scored = test.assign(p=model.predict(test), s=probabilities[:, 1] if len(cuts) == 1 else probabilities.max(axis=1))
    ours, expected = model.search_.audit, sweep.audit(scored, "y", "p", score="s", groups="site")
    assert ours.positive == expected.positive
    for name in ("by_group", "by_class", "calibration"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(expected, name), atol=1e-6)


def test_adding_groups_resumes_the_search(tmp_path):
    options = QUICK | {"store": tmp_path}
    sweep.tune(sites(), "y", **options)
    assert sweep.tune(sites(), "y", groups="site", **options).search_.resumed == 1


def test_groups_that_cannot_be_read_are_refused_before_the_search():
    with pytest.raises(sweep.InputError, match="at most 200"):
        sweep.tune(sites(), "y", groups="x", **QUICK)
    with pytest.raises(sweep.InputError, match="no column 'site', which groups names"):
        sweep.tune(sites(), "y", groups="site", ignore=["site"], test=sites().drop(columns="site"), **QUICK)
