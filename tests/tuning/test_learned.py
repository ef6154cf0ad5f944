"""The default search, which learns a lengthscale for each column."""

import json
import os
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import sweep
from sweep.tuning.learned import scoring
from sweep.tuning.options import Options

tune = partial(sweep.tune, target="y", store=None, progress=False)


def stepped(rows, seed=0):
    """A step in a, a wave in the skewed b, a small slope in c, and noise of variance 0.04. d and e do not matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))
    labels = 3 * (table.a > 0.3) + np.sin(2 * table.b) + 0.3 * table.c + rng.normal(0, 0.2, rows)
    return table.assign(b=np.exp(table.b), y=labels)


def parts(table):
    return table.drop(columns="y").to_numpy(), table.y.to_numpy()


def scikit_residuals(estimator, table, folds):
    (X, y), seen = parts(table), folds >= 0
    predictions = np.empty(len(y))
    predictions[seen] = cross_val_predict(estimator, X[seen], y[seen], cv=PredefinedSplit(folds[seen]))
    predictions[~seen] = clone(estimator).fit(X[seen], y[seen]).predict(X[~seen])
    return y - predictions


@pytest.fixture(scope="module")
def winner():
    return tune(stepped(600))


def test_it_beats_boosting_and_shows_the_columns_that_matter(winner):
    X, y = parts(stepped(3000, seed=1))
    boosting = HistGradientBoostingRegressor(random_state=0).fit(*parts(stepped(600)))
    assert np.mean((winner.predict(X) - y) ** 2) < np.mean((boosting.predict(X) - y) ** 2)
    shares = winner.search_.importance
    assert list(shares)[:3] == ["a", "b", "c"]
    assert shares["a"] == pytest.approx(2.12 / (2.12 + 0.5 + 0.09), abs=0.08)
    assert shares["d"] + shares["e"] < 0.005


def test_its_errors_residuals_and_model_are_those_of_the_printed_estimator(winner):
    table, search = stepped(600), winner.search_
    rebuilt = sweep.FiniteRankKRR(**json.loads(json.dumps(search.parameters)))
    residuals = scikit_residuals(rebuilt, table, search.folds)
    np.testing.assert_allclose(search.residuals, residuals, atol=1e-4)
    by_fold = pd.Series(residuals**2).groupby(search.folds).mean()
    assert (winner.cv_error_, winner.test_error_) == pytest.approx((by_fold.drop(-1).mean(), by_fold[-1]), rel=1e-4)
    np.testing.assert_allclose(winner.predict(table), rebuilt.fit(*parts(table)).predict(parts(table)[0]), atol=1e-9)


def test_nothing_is_learned_from_the_test_rows(winner):
    table = stepped(600)
    table.loc[winner.search_.folds < 0] *= 3
    changed = tune(table)
    assert changed.search_.summary()["trials"] == winner.search_.summary()["trials"]
    assert changed.test_error_ > 10 * winner.test_error_


@pytest.mark.parametrize("max_rank", [None, 40])
def test_each_fold_of_a_small_table_learns_its_own_lengthscales(max_rank):
    table = stepped(100)
    found = tune(table, kernels="product_laplace", max_rank=max_rank, folds=3)
    folds, relearning = found.search_.folds, clone(found).set_params(lengthscale="learn")
    expected = scikit_residuals(relearning, table, folds)
    np.testing.assert_allclose(found.search_.residuals, expected, atol=1e-4)


def test_many_columns_of_noise_do_not_seem_predictable():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 40))).rename(columns={0: "y"})
    search = tune(table).search_
    assert search.errors.cv_error > 0.9 * search.baselines["mean"].cv_error


def test_a_target_without_noise_gets_a_far_smaller_ridge():
    table = stepped(150).eval("y = sin(a) * c")
    assert tune(table, kernels="rbf", folds=3).cv_error_ < 1e-3


@pytest.mark.parametrize("options", [{}, {"time": "t"}], ids=str)
def test_a_large_table_shares_its_features_between_folds(monkeypatch, options):
    monkeypatch.setattr(scoring, "FULL_RANK_ROWS", 100)
    monkeypatch.setattr(scoring, "LARGE_TABLE_RANK", 50)
    weights = np.random.default_rng(0).integers(9, size=700)
    table = stepped(700).assign(w=weights, t=np.arange(700))
    found = tune(table, kernels="product_laplace", inputs=list("abcde"), weights="w", **options)
    (X, y), folds = parts(stepped(700)), found.search_.folds
    model = clone(found).fit(X[folds != -1], y[folds != -1], weights[folds != -1]).model_
    features, centred = model.featurizer(X), y - model.encoding.mean
    training = (folds != -1) & ((folds < 3) if options else (folds != 3))
    reference = Ridge(found.ridge * weights[training].sum(), fit_intercept=False)
    reference.fit(features[training], centred[training], weights[training])
    assert found.rank == 50
    expected = centred - reference.predict(features)
    np.testing.assert_allclose(found.search_.residuals[folds == 3], expected[folds == 3], atol=1e-4)


def test_the_default_rank_is_full_and_then_bounded():
    sizes = [300, 5000, 5001, 400_000, 10**6, 10**8]
    assert list(map(scoring.default_rank, sizes)) == [300, 5000, 2048, 2048, 1280, 512]


def test_it_resumes_from_any_part_of_its_store_on_any_workers(tmp_path, client, monkeypatch):
    table = stepped(60)
    first = tune(table, store=tmp_path, folds=2).search_
    for path in sorted(tmp_path.rglob("*.json"))[::3]:
        path.write_bytes(path.read_bytes()[:30])
    again = tune(table, store=tmp_path, folds=2, client=client).search_
    assert again.summary() | {"resumed": 0} == first.summary()
    for task in ("learn", "refitted_residuals"):
        monkeypatch.setattr(scoring, task, None)
    last = tune(table, store=tmp_path, folds=2, workers=1).search_
    assert last.summary() == first.summary() | {"resumed": 4}
    np.testing.assert_array_equal(last.residuals, first.residuals)


@pytest.mark.parametrize(
    "given, budget",
    [
        ({}, 0),
        ({"kernels": "rbf,product_laplace,linear"}, 0),
        ({"kernels": "linear"}, 0),
        ({"kernels": "rbf,polynomial"}, 16),
        ({"method": "bayes"}, 16),
        ({"search_rank": 64}, 16),
        ({"learned": 0}, 16),
        ({"budget": 3, "method": "random"}, 3),
    ],
    ids=str,
)
def test_a_method_runs_only_when_an_option_calls_for_it(given, budget):
    assert Options.parse(given).budget == budget


def test_the_command_prints_the_winner_and_starts_no_cluster(command, tmp_path):
    table = stepped(120).assign(kind=["p", "q", "r"] * 40)
    table.to_csv(tmp_path / "table.csv", index=False)
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = command("tune", "table.csv", "--target", "y", "--learned", "1", cwd=tmp_path, env=profiled)
    rebuilt = eval(result.stdout.splitlines()[0], {"sweep": sweep})
    assert [len(term["lengthscale"]) for term in rebuilt.terms] == [8, 8]
    assert re.search(r"Columns that matter.*\n  a +\d+\.\d%\n  b ", result.stdout)
    assert not re.findall(r"\| +(sklearn|dask|distributed|xarray)$", result.stderr, re.MULTILINE)
