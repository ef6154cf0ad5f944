"""Reading an input column of text or objects as it is."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from sweep import InputError
from sweep.tables import read_new_rows, read_table

WORDS = pd.DataFrame({"word": ["NA", "1,5", "007", "two words"], "y": [1.25, 2, 3, 4]})


def test_text_is_kept_and_is_the_same_from_a_file(tmp_path):
    WORDS.to_csv(path := tmp_path / "words.csv", index=False)
    table = read_table(path, "y", encode=False, missing="fill")
    assert (table.inputs.tolist(), table.labels.tolist()) == (WORDS.word.tolist(), WORDS.y.tolist())
    assert table.digest == read_table(WORDS, "y", encode=False).digest
    assert table.digest != read_table(WORDS.replace("007", "7"), "y", encode=False).digest
    assert read_new_rows({"id": [1], "WORD": ["unseen"]}, table.schema).tolist() == ["unseen"]


@pytest.mark.parametrize(
    "items", [[{1}, {2, 3}], [[1, 2], [3, 4]], [(1,), (2, 3)], [Fraction(1, 3), Fraction(1, 2)], [4, 9]], ids=str
)
def test_objects_are_kept(items):
    frame = pd.DataFrame({"item": items, "y": [0, 1]})
    for source in (frame, {name: column.to_numpy() for name, column in frame.items()}):
        table = read_table(source, "y", encode=False)
        assert table.inputs.tolist() == read_new_rows(source, table.schema).tolist() == items
        assert table.digest != read_table(frame.assign(item=items[::-1]), "y", encode=False).digest


@pytest.mark.parametrize("items", [["a", None, "c"], [{1}, None, {3}], [1, np.nan, 3]], ids=str)
def test_an_empty_cell_is_missing(items):
    frame = pd.DataFrame({"item": items, "y": [0, 1, 2]})
    assert read_table(frame, "y", encode=False, missing="drop").inputs.tolist() == items[::2]
    with pytest.raises(InputError, match=r"column 'item', data row 1 .* missing value"):
        read_table(frame, "y", encode=False)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (WORDS.assign(other=1), r'2 input columns.* inputs = \["word"\]'),
        ({"word": ["a", "b", "c"], "y": [0, 1]}, "'word' has 3 rows"),
        (WORDS.assign(word=[lambda: 0] * 4), "can be pickled"),
    ],
)
def test_bad_inputs_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        _ = read_table(source, "y", encode=False).digest
