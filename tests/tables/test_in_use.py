"""What `sweep tune`, `sweep plan` and a sweep do with a table that they have read."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline

import sweep
from sweep.workflow.schema import load_workflow

RANDOM = np.random.default_rng(5)
FULL = pd.DataFrame(RANDOM.exponential(size=(60, 2)) ** 2, columns=["a", "b"]).eval("y = a - b")
GAPPY = FULL.assign(a=FULL.a.mask(RANDOM.random(60) < 0.3))
SMALL = {"budget": 2, "search_rank": 16, "max_rank": 16, "folds": 3, "store": None}


def workflow(data, **keys):
    kernel = {"type": "table", "data": data, "target": "y", "kernel": "linear", "standardize": False} | keys
    return {"trials": 1, "grid": {"M": 2, "N": 10, "ridge": 0.01}, "kernels": {"k": kernel}}


def test_tune_fills_each_fold_from_its_training_rows(client):
    with pytest.warns(UserWarning, match="Filled the missing values of 'a'"):
        winner = sweep.tune(GAPPY, "y", missing="fill", client=client, progress=False, **SMALL)
    X, y, folds = GAPPY[["a", "b"]].to_numpy(), GAPPY.y.to_numpy(), winner.search_.folds
    pipeline, seen = make_pipeline(SimpleImputer(), clone(winner)), folds >= 0
    scores = cross_val_score(
        pipeline, X[seen], y[seen], cv=PredefinedSplit(folds[seen]), scoring="neg_mean_squared_error"
    )
    test_error = np.mean((pipeline.fit(X[seen], y[seen]).predict(X[~seen]) - y[~seen]) ** 2)
    assert (winner.cv_error_, winner.test_error_) == pytest.approx((-scores.mean(), test_error), rel=1e-5)
    with pytest.warns(UserWarning, match="1 of 2 new row"):
        predicted = winner.predict({"b": [1, 2], "a": [None, 3]})
    np.testing.assert_allclose(predicted, pipeline.fit(X, y).predict([[np.nan, 1], [3, 2]]), rtol=1e-6)


def test_a_sweep_fills_from_its_population(run):
    cube = run(workflow(GAPPY, missing="fill"))
    population, training = (sweep.draw(cube.encoding["source"], "k", 0, size) for size in (48, 10))
    X, y = GAPPY[["a", "b"]].fillna(GAPPY.a[population].mean()).to_numpy(), GAPPY.y.to_numpy()
    weights = np.linalg.solve(X[training].T @ X[training] + 0.1 * np.eye(2), X[training].T @ y[training])
    squares = (X @ weights - y) ** 2
    assert cube.risk.values.item() == pytest.approx(squares[population].mean(), rel=1e-9)
    assert cube.holdout_error.values.item() == pytest.approx(np.delete(squares, population).mean(), rel=1e-9)


def test_a_store_tells_a_gap_from_its_mean_only_where_rows_are_held_out():
    filled = GAPPY.fillna(np.nanmean(GAPPY.a))

    def data_hash(data, holdout):
        return load_workflow(workflow(data, missing="fill", holdout=holdout)).kernels["k"].data_hash

    assert data_hash(GAPPY, 0) == data_hash(filled, 0)
    assert data_hash(GAPPY, 0.2) != data_hash(filled, 0.2)


def test_plan_says_what_it_read_once_for_each_table():
    given = workflow(GAPPY.assign(id=range(60), note="none"), missing="drop", ignore="note")
    given["kernels"]["other"] = given["kernels"]["k"] | {"kernel": "rbf"}
    (description,) = sweep.plan(given, workers=1).tables
    gaps = GAPPY.a.isna().sum()
    assert description.startswith(f"The DataFrame: {60 - gaps} rows used, {gaps} left out\n")
    assert "numbers     a, b, id\n  ignored     note\n" in description
    assert description.endswith('add ignore = ["id"].')


def test_a_run_says_once_that_it_left_out_a_row_of_totals(client, tmp_path, capsys):
    named = FULL.assign(kind=["u", "v"] * 30)
    pd.concat([named, FULL.sum().to_frame().T.assign(kind="Total")]).to_csv(tmp_path / "t.csv", index=False)
    given = workflow(str(tmp_path / "t.csv"))
    given["kernels"]["other"] = given["kernels"]["k"] | {"kernel": "rbf"}
    sweep.run(given, tmp_path / "t.zarr", client=client)
    assert capsys.readouterr().err.count("t.csv: Left out row 62") == 1
    with pytest.warns(UserWarning, match="t.csv: Left out row 62") as caught:
        sweep.run(given, tmp_path / "t.zarr", client=client, progress=False)
    assert [warning.filename for warning in caught if "Left out" in str(warning.message)] == [__file__]


def test_the_commands_remedies_work_and_every_new_row_is_predicted(command, tmp_path):
    names = {"Name ($)": [f"n{row}" for row in range(60)], "it's": ["many", *range(59)]}
    table = FULL.assign(id=range(60), kind=["u", "v"] * 30, **names)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table.to_excel(book, sheet_name="old", index=False)
        table[:3].assign(kind=["u", "w", "u"], a=[1, 2, None]).to_excel(book, sheet_name="new", index=False)
    line = "tune book.xlsx --sheet old --target y --predict book.xlsx --out out.csv --budget 1 --workers 1"

    def tune(line):
        return command(*shlex.split(line), cwd=tmp_path)

    line += tune(line).stderr.split("To leave out all of these columns, add")[1].rstrip(".\n")
    line += tune(line).stderr.split("Choose one with")[1].rstrip(".\n")
    result = tune(line)
    assert result.returncode == 0, result.stderr
    assert pd.read_csv(tmp_path / "out.csv").dropna()["Name ($)"].tolist() == ["n0", "n1", "n2"]
    for said in ("60 rows used", "kind (2)", "--ignore id", "1 of 3 new row(s) had a missing", "had a category"):
        assert said in result.stderr
