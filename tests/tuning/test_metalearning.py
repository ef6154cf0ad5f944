"""The record of earlier tables, and the order of candidates that it gives a new table."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import sweep
from benchmarks import metalearning as benchmark
from sweep.errors import InputError
from sweep.tuning.folds import SplitTable
from sweep.tuning.learned import scoring
from sweep.tuning.learned.candidates import CANDIDATES, candidates_of
from sweep.tuning.metalearning import ordering
from sweep.tuning.metalearning.description import QUICK_RIDGES, describe, leave_one_out_error
from sweep.tuning.metalearning.ordering import best_order, ordered_candidates, similarities
from sweep.tuning.metalearning.record import EarlierTable, read_record
from sweep.tuning.search import prepare

tune = partial(sweep.tune, target="y", store=None, progress=False, order="similar")


def split_of(table, test=None, **given):
    data, options, tested = prepare(table, "y", {"order": "similar", **given}, test, local=False)
    return SplitTable.draw(data, options, tested), options


def earlier(features, errors):
    """An earlier table on which the first candidates had these errors, and the rest had 999."""
    padded = [*errors, *[999] * len(CANDIDATES)]
    scores = {
        one.name: {"cv_error": error, "test_error": error} for one, error in zip(CANDIDATES, padded, strict=False)
    }
    return EarlierTable("package::table", "y", "family", features, scores)


def test_the_record_scores_every_candidate_on_many_tables_and_holds_no_rows(frame):
    record, features = read_record(), describe(split_of(frame)[0], 0)
    assert len({table.family for table in record}) >= 40
    for table in record:
        assert "::" in table.source and table.features.keys() == features.keys()
        assert table.scores.keys() == {"linear", *(candidate.name for candidate in CANDIDATES)}
        assert all(isinstance(value, float) and value >= 0 for value in table.features.values())
        assert all(0 < error < np.inf for errors in table.scores.values() for error in errors.values())


def test_the_quick_models_error_is_that_of_refitting_without_each_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 2))
    matrix, y = rbf_kernel(X), np.sin(X[:, 0]) + rng.normal(0, 0.2, 20)
    models = [KernelRidge(alpha=ridge, kernel="precomputed") for ridge in QUICK_RIDGES]
    errors = [np.mean((cross_val_predict(model, matrix, y, cv=LeaveOneOut()) - y) ** 2) for model in models]
    assert leave_one_out_error(matrix, y) == pytest.approx(min(errors))


def test_the_features_are_what_their_names_say(frame):
    table = frame.assign(a=frame.a**4, flag=frame.b > 5, y=np.exp(frame.y / 4))
    split, _ = split_of(table)
    features, seen = describe(split, 0), table[split.folds >= 0].astype(float)
    inputs = seen.drop(columns="y")
    assert features["rows"] == 216 and features["columns"] == split.inputs.shape[1]
    assert features["binary_share"] == pytest.approx(1 - 5 / features["columns"])
    assert features["target_skew"] == pytest.approx(abs(skew(seen.y)))
    assert features["column_skew"] == pytest.approx(abs(skew(inputs[list("abcde")])).mean())
    stepped, straight = (
        describe(split_of(frame.assign(y=y))[0], 0) for y in (1.0 * (frame.a > 0.5), frame.a + frame.e)
    )
    assert stepped["gain_from_steps"] > 1.5 > 0.01 > straight["gain_from_steps"]
    assert straight["least_error"] < 1e-6 < 0.01 < stepped["least_error"]


@pytest.mark.parametrize("given", [{}, {"time": "e"}, {"weights": "e"}, {"test": True}], ids=str)
def test_the_description_never_sees_the_test_rows(frame, given):
    table = frame.assign(a=frame.a.mask(frame.index % 7 == 0))
    split, _ = split_of(table, **given | {"test": frame[:50] if "test" in given else None}, missing="fill")
    is_tested = split.folds == -1
    inputs, labels = split.inputs.copy(), split.labels.copy()
    # The gaps of `split.inputs` hold means of every row, so they must not be read either.
    inputs[is_tested], labels[is_tested], inputs[: len(table) : 7, 0] = 1e6, -1e6, 1e6
    assert is_tested.any() and describe(replace(split, inputs=inputs, labels=labels), 0) == describe(split, 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_description_does_not_depend_on_units(frame, seed):
    rng = np.random.default_rng(seed)
    rescaled = frame * 10 ** rng.uniform(-30, 30, frame.shape[1])
    assert describe(split_of(rescaled)[0], seed) == pytest.approx(describe(split_of(frame)[0], seed))


@pytest.mark.parametrize("kind", ["binary columns", "wide", "one column", "constant sample"])
def test_unusual_tables_get_an_order(kind):
    rng = np.random.default_rng(0)
    inputs = {
        "binary columns": rng.integers(2, size=(40, 3)),
        "wide": rng.normal(size=(25, 300)),
        "constant sample": np.eye(5000, 1),
    }.get(kind, rng.normal(size=(40, 1)))
    labels = inputs[:, 0] if kind == "constant sample" else rng.normal(size=len(inputs))
    split, options = split_of(pd.DataFrame(inputs).add_prefix("x").assign(y=labels))
    with np.errstate(all="raise", under="ignore"):
        assert np.isfinite(list(describe(split, 0).values())).all()
        assert set(ordered_candidates(split, options)) == set(CANDIDATES)


def test_the_second_candidate_makes_up_for_the_first():
    record = [earlier({}, [1, 1.1, 5]), earlier({}, [100, 110, 500]), earlier({}, [2, 2.1, 1])]
    first, second, third, *rest = CANDIDATES
    assert best_order(list(CANDIDATES), record, np.ones(3)) == [first, third, second, *rest]
    assert best_order(list(CANDIDATES), record, np.array([0, 0, 1]))[0] == third


def test_closer_tables_weigh_more_whatever_the_units():
    sizes = np.random.default_rng(0).permutation(30).astype(float)
    weights = similarities({"rows": -1}, [earlier({"rows": size}, []) for size in sizes])
    assert (np.diff(weights[np.argsort(sizes)]) < 0).all()
    assert (similarities({"rows": 0}, [earlier({"rows": 10**size}, []) for size in sizes]) == weights).all()


def test_a_search_starts_with_what_won_on_similar_tables(frame, monkeypatch):
    steps, line = frame.assign(y=1.0 * (frame.a > 0.5))[:80], frame.assign(y=frame.a + frame.e)[:80]
    record = [
        earlier(describe(split_of(table)[0], 0), errors) for table, errors in [(steps, [2, 3, 1]), (line, [2, 1, 3])]
    ]
    monkeypatch.setattr(ordering, "read_record", lambda: record)
    for table, order, at in [(steps, "similar", 2), (line, "similar", 1), (steps, "fixed", 0)]:
        trial = tune(table, learned=1, folds=2, order=order, task="regression").search_.trials[-1]
        assert (trial.name, trial.candidate.warp) == (" + ".join(CANDIDATES[at].terms), CANDIDATES[at].warp)


def test_it_keeps_to_the_named_kernels_and_leaves_classes_in_the_fixed_order(frame):
    split, options = split_of(frame, kernels="rbf,matern")
    assert set(ordered_candidates(split, options)) == set(candidates_of(("rbf", "matern")))
    split, options = split_of(frame)
    assert ordered_candidates(replace(split, class_count=2), options) == list(CANDIDATES)
    with pytest.raises(InputError, match="'fixed' or 'similar'"):
        tune(frame, order="best")


def test_an_interrupted_search_resumes(frame, tmp_path, monkeypatch):
    table, score = frame[:60], scoring._score
    whole = tune(table, folds=2).search_

    def interrupt_after_one(scorer, *arguments):
        if len(scorer.trials) == 2:
            raise KeyboardInterrupt
        return score(scorer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scoring, "_score", interrupt_after_one)
        tune(table, folds=2, store=tmp_path)
    monkeypatch.setattr(scoring, "learn", None)
    assert tune(table, folds=2, store=tmp_path, workers=1).search_.summary() == whole.summary() | {"resumed": 2}


def test_the_benchmark_replays_the_choice_of_a_real_search(frame, tmp_path, monkeypatch):
    training, test = frame[:60], frame[60:]
    monkeypatch.setattr(benchmark.boosting, "load", lambda *_: (training, test))
    recorded = benchmark.score_table(("package", "table", "y", []), tmp_path)
    for learned in (None, 1):
        real = tune(training, test=test, order="fixed", learned=learned, store=tmp_path).test_error_
        assert benchmark.replayed_error(recorded, list(CANDIDATES), learned) == pytest.approx(real, rel=1e-4)


def test_the_benchmark_chooses_both_orders_without_the_tables_family():
    other = replace(earlier({"rows": 1}, [1, 2]), family="other")
    table, twin = earlier({"rows": 5}, [100, 1]), earlier({"rows": 5}, [100, 1])
    assert [order[0] for order in benchmark.orders_without(table, [table, twin, other])] == [CANDIDATES[0]] * 2
