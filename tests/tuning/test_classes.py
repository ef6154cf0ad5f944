import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

import sweep
from sweep import InputError
from sweep.tuning.assignment import at_random

QUICK = {"store": None, "progress": False, "learned": 1}


def patients(size=240, seed=0):
    """Return a table in which about a quarter are ill, with each row's true probability of that."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(size, 2)), columns=["a", "b"])
    truth = expit(2 * table.a + table.b**2 - 2.5)
    return table.assign(y=np.where(rng.random(size) < truth, "ill", "well")), truth


TABLE = patients()[0]


def test_the_probabilities_are_close_to_the_true_ones_and_the_errors_are_those_of_scikit_learn():
    (table, _), (test, truth) = patients(900), patients(1000, 1)
    model = sweep.tune(table, "y", test=test, costs={"ill": 4}, positive="ill", **QUICK)
    search, probabilities = model.search_, model.predict_proba(test)
    assert abs(probabilities[:, 0] - truth).mean() < 0.04
    assert search.classification.threshold == 0.2
    assert ((model.predict(test) == "ill") == (probabilities[:, 0] > 0.2)).all()

    assert model.test_error_ == pytest.approx(log_loss(test.y, probabilities))
    is_wrong = model.predict(test) != test.y
    assert search.errors.test_error_rate == pytest.approx(is_wrong.mean())
    assert search.errors.test_cost == pytest.approx((is_wrong * np.where(test.y == "ill", 4, 1)).mean())
    held_out = search.classification.probabilities[:900]
    by_fold = [log_loss(table.y[search.folds == fold], held_out[search.folds == fold]) for fold in range(5)]
    assert model.cv_error_ == pytest.approx(np.mean(by_fold))
    shares = np.tile(table.y.value_counts(normalize=True).sort_index(), (1000, 1))
    assert search.baselines["mean"].test_error == pytest.approx(log_loss(test.y, shares))


def test_digits_are_numbers_with_a_notice_and_classes_on_request():
    digits = load_digits(as_frame=True).frame.eval("target = 3 * target").sample(frac=1, random_state=0)
    with pytest.warns(UserWarning, match='only 10 values.*task = "classification"'):
        assert isinstance(sweep.tune(digits[:100], "target", **QUICK), sweep.FiniteRankKRR)
    model = sweep.tune(digits[:700], "target", task="classification", **QUICK)
    assert model.classes_.tolist() == list(range(0, 30, 3))
    assert model.score(digits[700:], digits.target[700:]) > 0.96


@pytest.mark.parametrize(
    "given, classes",
    [((True, False), [False, True]), (("10", "9"), ["10", "9"]), ((10.5, 9.0), [9.0, 10.5])],
)
def test_classes_keep_the_type_that_they_were_given_in(given, classes):
    table = TABLE[:80].assign(y=np.where(TABLE.a[:80] > 0, *given))
    model = sweep.tune(table, "y", task=None if given[0] is True else "classification", **QUICK)
    assert repr(model.classes_.tolist()) == repr(classes)
    assert (model.predict(table) == table.y).mean() > 0.9


@pytest.mark.parametrize("loss", ["squared", "hinge", "perceptron"])
def test_the_printed_estimator_rebuilds_the_winner_and_a_search_resumes(loss, tmp_path):
    table = TABLE.assign(y=TABLE.y.where(TABLE.b < 0.8, "other"), w=1 + TABLE.index % 3)[:120]
    options = QUICK | {"loss": loss, "costs": {("ill", "well"): 3}, "weights": "w", "store": tmp_path, "max_rank": 40}
    model = sweep.tune(table, "y", **options)
    rebuilt = eval(model.search_.call).fit(table[["a", "b"]], table.y, table.w)
    np.testing.assert_allclose(rebuilt.predict_proba(table[["a", "b"]]), model.predict_proba(table), atol=1e-6)
    assert rebuilt.predict(table[["a", "b"]]).tolist() == model.predict(table).tolist()
    assert model.cv_error_ < 0.85 * model.search_.baselines["mean"].cv_error
    again = sweep.tune(table, "y", **options).search_
    assert json.loads(json.dumps(again.summary()))["parameters"]["costs"] == {"ill:well": 3}
    assert (again.resumed, again.call, again.errors) == (2, model.search_.call, model.search_.errors)


@pytest.mark.parametrize("seed", range(10))
def test_every_fold_and_the_test_have_their_share_of_each_class(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(6, [10, 40, 300, 100])
    groups = rng.permutation(counts.sum()).repeat(seed % 3 + 1)
    classes = np.arange(4).repeat(counts)[groups]
    folds = at_random(groups, 5, 0.2, seed, classes)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    found = pd.crosstab(classes, folds) / (seed % 3 + 1)
    assert np.ptp(found[range(5)].to_numpy(), axis=1).max() <= 1
    assert abs(found[-1] - 0.2 * counts).max() < 1.5


@pytest.mark.parametrize("options", [{"split_by": "id"}, {"ignore": ["id"]}], ids=["subjects", "copies"])
def test_recognising_a_row_earns_no_confidence(options):
    rng = np.random.default_rng(0)
    table = TABLE[:60].assign(y=rng.choice(["p", "q"], 60), id=range(60)).sample(400, replace=True, random_state=0)
    table["a"] += rng.normal(0, 1e-3, 400) * ("split_by" in options)
    model = sweep.tune(table, "y", **options, **QUICK)
    assert pd.Series(model.search_.folds).groupby(table.id.to_numpy()).nunique().max() == 1
    assert model.cv_error_ > 0.6


def test_the_latest_rows_are_the_test_and_their_labels_reach_no_probability():
    table = TABLE.assign(day=range(240))
    changed = table.assign(y=table.y.where(table.day < 216, "ill"))
    first, second = (sweep.tune(one, "y", time="day", **QUICK).search_ for one in (table, changed))
    assert np.flatnonzero(first.folds == -1).tolist() == list(range(216, 240))
    np.testing.assert_array_equal(first.classification.probabilities, second.classification.probabilities)
    assert ((first.classification.predicted == -1) == (first.folds == -2)).all()


def test_one_pass_over_a_large_table_scores_as_refitting_each_fold_does(monkeypatch):
    table = patients(5100)[0]
    shared = sweep.tune(table, "y", max_rank=128, **QUICK)
    monkeypatch.setattr("sweep.tuning.learned.scoring.FULL_RANK_ROWS", 10_000)
    refitted = sweep.tune(table, "y", max_rank=128, **QUICK)
    assert shared.cv_error_ != refitted.cv_error_
    assert shared.cv_error_ == pytest.approx(refitted.cv_error_, rel=0.01)


def test_a_budget_of_kernels_is_scored_on_a_cluster(client):
    search = sweep.tune(TABLE, "y", client=client, budget=3, search_rank=16, **QUICK | {"learned": 0}).search_
    assert len(search.trials) >= 4 and search.errors.cv_error < search.baselines["linear"].cv_error


def test_too_many_scores_are_refused_before_the_search():
    table = {"x": np.arange(31_000) ** 0.5, "y": np.arange(31_000) % 1000}
    with pytest.raises(InputError, match="31,000 rows and 1,000 classes"):
        sweep.tune(table, "y", task="classification", **QUICK)


def with_rare(rows):
    return TABLE.assign(y=TABLE.y.mask(TABLE.index.isin(rows), "rare"), n=TABLE.index // 8)


@pytest.mark.parametrize(
    "table, options, message",
    [
        (TABLE.assign(y="ill"), {}, r"constant \('ill'\)"),
        (with_rare([0]), {}, r"'rare' of 'y' has only 1 distinct row\(s\), which is too few"),
        (with_rare([0, 1, 2]), {}, "5 folds need 5.*fewer folds"),
        (with_rare(range(16)), {"split_by": "n"}, r"only 2 subject\(s\)"),
        (with_rare(range(8)), {"weights": "n"}, r"only 0 distinct row\(s\) with a weight"),
        (with_rare(range(232, 240)), {"time": "n"}, "only 0 .* outside the test"),
        (TABLE, {"task": "regression"}, "has to be numeric"),
        (TABLE, {"costs": {"il": 2}}, "'il', which is not one of the classes"),
        (TABLE, {"positive": "sick"}, "not one of the classes"),
        (TABLE.assign(y=TABLE.a**2), {"loss": "hinge"}, 'loss is for classes.*task = "classification"'),
    ],
)
def test_classes_that_cannot_be_learned_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        sweep.tune(table, "y", **options, **QUICK)


def test_the_commands_write_each_class_as_text_with_its_probability(command, tmp_path):
    table = TABLE.assign(y=TABLE.y.map({"ill": "=1+1", "well": "a,b"}).where(TABLE.b < 0.8, "007"))
    table.to_csv(tmp_path / "t.csv", index=False)

    def run(line):
        return command(*line.split(), cwd=tmp_path)

    tuned = run("tune t.csv --target y --learned 1 --cost =1+1=3 --json --save m --predict t.csv --out a.csv")
    assert tuned.returncode == 0, tuned.stderr
    assert run("predict m t.csv --out b.csv").returncode == 0
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    summary, written = json.loads(tuned.stdout), pd.read_csv(tmp_path / "a.csv", dtype={"prediction": str})
    assert (summary["task"], summary["classes"]) == ("classification", ["007", "=1+1", "a,b"])
    assert list(written) == ["y", "prediction", "probability[007]", "probability[=1+1]", "probability[a,b]"]
    probabilities = written.iloc[:, 2:].to_numpy()
    rebuilt = sweep.FiniteRankClassifier(**summary["parameters"]).fit(table[["a", "b"]], table.y)
    np.testing.assert_allclose(probabilities, rebuilt.predict_proba(table[["a", "b"]]), atol=1e-6)
    expected = np.array(["007", "'=1+1", "a,b"])[(probabilities * [1, 3, 1]).argmax(axis=1)]
    assert written.prediction.tolist() == expected.tolist()
    assert "Write CLASS=COST" in run("tune t.csv --target y --cost 3").stderr
