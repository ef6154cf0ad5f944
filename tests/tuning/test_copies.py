"""Splitting a table that repeats rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.learners.splitting import HOLDOUT
from sweep.tables import read_table
from sweep.tuning.folds import SplitTable
from sweep.tuning.options import Options
from sweep.tuning.outcome import Errors


def split_of(inputs, labels):
    table = read_table({"x": np.zeros(len(labels)), "y": labels}, "y")
    return SplitTable.draw(replace(table, inputs=inputs), Options(seed=3))


def shuffled_folds(size):
    places = np.random.default_rng([3, size]).permutation(size) - round(size / 10)
    return np.where(places < 0, HOLDOUT, places % 5)


def test_copies_of_noise_cannot_be_predicted(client):
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 5)), columns=list("abcdy"))
    table = pd.concat([noise] * 4).sample(frac=1, random_state=0)
    winner = sweep.tune(table, "y", client=client, store=None, progress=False, budget=4, kernels="laplace", folds=3)
    assert (table.assign(fold=winner.search_.folds).groupby("y").fold.nunique() == 1).all()
    assert winner.cv_error_ > 0.7 * noise.y.var()
    assert winner.test_error_ > 0.2 * noise.y.var()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_copies_go_where_the_row_alone_would(dtype):
    random = np.random.default_rng(0)
    inputs, labels = random.standard_normal((60, 3)).astype(dtype), random.integers(3, size=60).astype(float)
    rows = np.append(np.arange(60), random.integers(60, size=200))
    zeros = random.choice([0.0, -0.0], len(rows)).astype(dtype)
    repeated = np.asfortranarray(np.column_stack([inputs[rows], zeros]))
    np.testing.assert_array_equal(split_of(inputs, labels).folds, shuffled_folds(60))
    np.testing.assert_array_equal(split_of(repeated, labels[rows]).folds, shuffled_folds(60)[rows])


def test_equal_inputs_with_other_labels_are_not_copies():
    random = np.random.default_rng(0)
    inputs, labels = random.integers(3, size=(100, 1)).astype(float), random.standard_normal(100)
    folds = split_of(np.tile(inputs, (2, 1)), np.tile(labels, 2)).folds
    np.testing.assert_array_equal(folds, np.tile(shuffled_folds(100), 2))


@pytest.mark.parametrize(("levels", "flipped"), [(2, 0), (4, 0), (6, 0.3)])
def test_columns_of_few_values_are_split_row_by_row(levels, flipped):
    random = np.random.default_rng(0)
    inputs = random.integers(levels, size=(600, 2)).astype(float)
    labels = (inputs[:, 0] + (random.random(600) < flipped)) % 2
    np.testing.assert_array_equal(split_of(inputs, labels).folds, shuffled_folds(600))


def test_copies_do_not_shrink_the_standard_error():
    inputs, labels = np.arange(100.0)[:, None], np.random.default_rng(0).standard_normal(100)
    tested = shuffled_folds(100) == HOLDOUT
    squares = (labels[tested] - labels[~tested].mean()) ** 2
    for copies in (1, 9):
        errors = Errors.of_the_mean(split_of(inputs.repeat(copies, axis=0), labels.repeat(copies)))
        assert errors.test_standard_error == pytest.approx(squares.std(ddof=1) / np.sqrt(10))
