"""Reading a target as classes."""

import numpy as np
import pandas as pd
import pytest

from sweep import InputError
from sweep.tables import read_table

PETS = pd.DataFrame({"x": [1.0, 2, 3, 4], "kind": ["dog", "cat", "emu", "dog"], "tame": [True, False, False, True]})


@pytest.fixture(params=["DataFrame", "dict", "csv", "parquet"])
def pets(request, tmp_path):
    if request.param == "DataFrame":
        return PETS
    if request.param == "dict":
        return PETS.to_dict("list")
    path = tmp_path / f"pets.{request.param}"
    getattr(PETS, f"to_{request.param}")(path, index=False)
    return path


@pytest.mark.parametrize("task", ["auto", "classification"])
def test_text_and_booleans_are_the_same_classes_from_any_source(pets, task):
    kind, tame = read_table(pets, "kind", task=task), read_table(pets, "tame", task=task)
    assert (kind.labels.tolist(), kind.classes) == ([1, 0, 2, 1], ("cat", "dog", "emu"))
    assert (tame.labels.tolist(), tame.classes) == ([1, 0, 0, 1], ("false", "true"))
    assert repr(tame).endswith("classes=('false', 'true'))")


def test_the_default_is_regression(pets):
    table = read_table(pets, "tame")
    assert (table.labels.tolist(), table.classes) == ([1, 0, 0, 1], None)
    with pytest.raises(InputError, match="The target has to be numeric"):
        read_table(pets, "kind")


def test_numbers_are_classes_only_when_declared():
    coded = PETS.assign(y=[7, 3, 7, 5])
    assert read_table(coded, "y", task="auto").classes is None
    for table in (
        read_table(coded, "y", task="classification"),
        read_table(coded, "y", task="auto", categories="y"),
        read_table(coded.astype({"y": "category"}), "y", task="auto"),
    ):
        assert (table.labels.tolist(), table.classes) == ([2, 0, 2, 1], ("3", "5", "7"))


def test_dropped_rows_leave_no_class_behind():
    gappy = PETS.assign(x=[1, np.nan, 3, 4], kind=["dog", "cat", "emu", None])
    table = read_table(gappy, "kind", task="auto", missing="drop")
    assert (table.labels.tolist(), table.classes) == ([0, 1], ("dog", "emu"))


def test_the_digest_covers_the_names_of_the_classes():
    renamed = PETS.replace("emu", "fox")
    assert read_table(PETS, "kind", task="auto").digest != read_table(renamed, "kind", task="auto").digest


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (["dog", "cat", None, "dog"], {}, "missing value"),
        (["dog", "cat", "Dog", "dog"], {}, "another spelling of 'dog'"),
        (["dog"] * 4, {}, r"constant \('dog'\)"),
        (PETS.kind, {"task": "classify"}, "Did you mean 'classification'"),
    ],
)
def test_bad_classes_are_refused(kind, options, message):
    with pytest.raises(InputError, match=message):
        read_table(PETS.assign(kind=kind), "kind", **{"task": "auto"} | options)
