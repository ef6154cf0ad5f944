import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sweep
from sweep.plot.charts.search import search_history
from sweep.tables import read_table
from sweep.tuning.folds import SplitTable
from sweep.tuning.scoring import ScoredCandidate
from sweep.tuning.tasks import RIDGES, fold_errors

SMALL = {"learned": 0, "budget": 8, "search_rank": 32, "max_rank": 100, "folds": 3}


@pytest.fixture
def tune(client):
    return partial(sweep.tune, target="y", client=client, store=None, progress=False, **SMALL)


def scikit_errors(estimator, frame, folds):
    """The cross-validated and test errors, with scikit-learn doing the splitting and the scoring."""
    X, y, seen = frame.drop(columns="y").to_numpy(), frame.y.to_numpy(), folds >= 0
    scores = cross_val_score(
        estimator, X[seen], y[seen], cv=PredefinedSplit(folds[seen]), scoring="neg_mean_squared_error"
    )
    return -scores.mean(), mean_squared_error(y[~seen], clone(estimator).fit(X[seen], y[seen]).predict(X[~seen]))


def history(winner):
    return winner.search_.summary()["trials"]


@pytest.mark.parametrize("method", ["grid", "random", "bayes"])
def test_scores_are_those_of_scikit_learn_and_beat_the_baselines(tune, frame, method):
    winner = tune(frame, method=method)
    search = winner.search_
    assert (winner.cv_error_, winner.test_error_) == pytest.approx(scikit_errors(winner, frame, search.folds), rel=1e-4)
    assert winner.cv_error_ == min(trial.cv_error for trial in search.trials)
    assert 0.2 < winner.cv_error_ < search.baselines["linear"].cv_error / 4


def test_baselines_are_those_of_scikit_learn(tune, frame):
    search = tune(frame, budget=1).search_
    ridge = search.trials[0].best.ridge
    linear, mean = search.baselines["linear"], search.baselines["mean"]
    assert (mean.cv_error, mean.test_error) == pytest.approx(scikit_errors(DummyRegressor(), frame, search.folds))
    # Each fold trains on 144 rows, and the test on 216.
    for size, ours, position in ((144, linear.cv_error, 0), (216, linear.test_error, 1)):
        pipeline = make_pipeline(StandardScaler(), Ridge(size * ridge))
        assert ours == pytest.approx(scikit_errors(pipeline, frame, search.folds)[position])


def test_each_cell_of_a_plane_is_a_fit_of_its_own(tune, frame):
    search = tune(frame, budget=1).search_
    trial = search.trials[-1]
    assert trial.ranks.tolist() == [8, 16, 32, 64, 100]
    for row, column in ((0, 4), (2, 12), (3, 8), (4, 25)):
        cell = trial.best.parameters() | {"rank": trial.ranks[row], "ridge": trial.ridges[column]}
        expected = scikit_errors(sweep.FiniteRankKRR(**cell), frame, search.folds)[0]
        assert trial.errors[row, column] == pytest.approx(expected, rel=1e-6)


def test_the_search_never_sees_the_test_rows(tune, frame):
    first = tune(frame)
    frame.loc[first.search_.folds < 0] *= 3
    second = tune(frame)
    assert history(second) == history(first)
    assert second.test_error_ > 100 * first.test_error_


def test_a_held_out_row_reaches_neither_scaling_nor_landmarks(frame):
    """The errors of held-out rows then add up: moving one changes nothing for another."""
    X, y = frame.drop(columns="y").to_numpy(copy=True), frame.y.to_numpy()
    X[0] *= 50
    recipe = sweep.FiniteRankKRR(rank=238)._recipe()

    def errors(*first_two):
        return fold_errors(SplitTable(X, y, np.array([*first_two, *[1] * 238]), np.arange(240)), recipe, 0)

    np.testing.assert_allclose(2 * errors(0, 0), errors(0, -1) + errors(-1, 0), rtol=1e-6)


def test_the_winner_is_rebuilt_from_its_parameters_and_finds_columns_by_name(tune, frame):
    frame["kind"] = np.where(frame.a > 0.5, "wide", "narrow")
    winner = pickle.loads(pickle.dumps(tune(frame)))
    table = read_table(frame, "y")
    expected = sweep.FiniteRankKRR(**winner.search_.parameters).fit(table.inputs, table.labels).predict(table.inputs)
    np.testing.assert_allclose(winner.predict(frame.iloc[:, ::-1]), expected, rtol=1e-7)
    np.testing.assert_allclose(winner.predict(table.inputs), expected, rtol=1e-7)
    with pytest.raises(sweep.InputError, match="no column 'b'"):
        winner.predict(frame.drop(columns="b"))
    assert not hasattr(winner.fit(table.inputs[:, :2], table.labels), "cv_error_")


def test_the_seed_decides_the_result_and_the_workers_do_not(tune, frame):
    first = tune(frame, method="bayes", budget=12)
    assert history(tune(frame, method="bayes", budget=12, client=None, workers=1)) == history(first)
    assert history(tune(frame, method="bayes", budget=12, seed=np.int64(1))) != history(first)


def test_resuming_redoes_only_lost_and_damaged_trials(tune, frame, tmp_path):
    first = tune(frame, store=tmp_path)
    lost, cut, *kept = tmp_path.glob("*/*.json")
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:50])
    again = tune(frame, store=tmp_path)
    assert (first.search_.resumed, again.search_.resumed) == (0, len(kept))
    assert history(again) == history(first)


@pytest.mark.parametrize("change", [{"seed": 1}, {"folds": 4}, {"holdout": 0.3}, {"ignore": ["e"]}, {}], ids=str)
def test_a_changed_table_or_option_takes_no_old_trial(tune, frame, tmp_path, change):
    tune(frame, store=tmp_path, budget=1)
    if not change:
        frame.loc[7, "y"] += 1e-6
    assert tune(frame, store=tmp_path, budget=1, **change).search_.resumed == 0


def test_a_nan_never_wins():
    errors = np.full((2, len(RIDGES)), np.nan)
    recipe, ranks = sweep.FiniteRankKRR(rank=16)._recipe(), np.array([8, 16])
    assert ScoredCandidate(recipe, errors.copy(), ranks, RIDGES).cv_error == np.inf
    errors[1, 5:7] = 3, 2
    trial = ScoredCandidate(recipe, errors, ranks, RIDGES)
    assert (trial.cv_error, trial.best.rank, trial.best.ridge) == (2, 16, RIDGES[6])


def test_the_linear_model_wins_only_where_it_is_searched(tune, frame):
    frame["y"] = frame.a + frame.e
    assert tune(frame, kernels=["linear"]).cv_error_ < 1e-15
    assert tune(frame, kernels="laplace, linear").kernel == "linear"
    assert tune(frame, kernels="ntk,nngp").kernel in ("ntk", "nngp")


@pytest.mark.parametrize("rows, columns", [(20, 1), (20, 60), (60, 2)])
def test_the_smallest_tables_with_repeated_rows(tune, rows, columns):
    inputs = np.random.default_rng(0).integers(0, 3, (rows, columns))
    table = pd.DataFrame(inputs).assign(y=inputs[:, 0] ** 2)
    winner = tune(table, budget=2)
    assert winner.cv_error_ <= winner.search_.baselines["mean"].cv_error * 1.05
    assert np.isfinite(winner.predict(table)).all()


@pytest.mark.parametrize(
    "edit, options, message",
    [
        (lambda frame: frame.drop(columns="y"), {}, "no column 'y'"),
        (lambda frame: frame.assign(y=2.5), {}, "constant"),
        (lambda frame: frame.assign(y=frame.y.where(frame.index != 9)), {}, "missing"),
        (lambda frame: frame[:19], {}, "19 rows, which is too few.* need 20"),
        (lambda frame: frame[["y"]].assign(a=1), {}, "Every input column is constant"),
        (pd.DataFrame.copy, {"target": np.zeros(240)}, "Put it in the table"),
        (pd.DataFrame.copy, {"method": "halving"}, "method = 'halving'"),
        (pd.DataFrame.copy, {"budget": 10**6}, "budget = 1000000"),
        (pd.DataFrame.copy, {"kernels": "rfb"}, "Did you mean 'rbf'"),
        (pd.DataFrame.copy, {"budgit": 3}, "Did you mean 'budget'"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(tune, frame, tmp_path, edit, options, message):
    with pytest.raises(sweep.InputError, match=message):
        tune(edit(frame), store=tmp_path / "store", **options)
    assert not list(tmp_path.iterdir())


def test_the_plot_shows_the_running_best(tune, frame):
    winner = tune(frame)
    errors = [trial["cv_error"] for trial in history(winner)]
    best = search_history(winner).table.query("series == 'best so far'")["cross-validated error"]
    assert best.tolist() == [min(errors[: count + 1]) for count in range(len(errors))]
    assert sweep.plot.search_history(winner).chart.title == "Best score against trials"
    with pytest.raises(sweep.InputError, match="no search"):
        search_history(clone(winner))


def test_the_result_and_its_parts_print_briefly(tune, frame):
    winner = tune(frame, budget=1)
    search = winner.search_
    assert f"cv_error={winner.cv_error_:.4g}" in repr(search)
    assert f"rank={winner.rank}" in repr(search.winner)
    for part in (winner, search, *search.trials, *(value for name, value in vars(search).items() if name != "trials")):
        assert isinstance(part, np.ndarray) or len(repr(part)) < 250
