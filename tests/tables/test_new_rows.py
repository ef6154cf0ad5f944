"""Reading new rows through the training table's schema."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep import InputError
from sweep.deployment.predictions import write_predictions
from sweep.tables import NewRows, Schema, read_new_rows, read_table, read_test_table

TRAINING = "area;rate;day;town;price\n1.000;10%;13/01/1970;Köln;10,5\n3.000;30%;15/01/1970;Bern;7\n"
NAMES = "area;rate;day;town\n"
MEANS = [2000, 0.2, 13]


@pytest.fixture
def schema(read):
    return Schema.from_json(read(TRAINING).schema.to_json())


def inputs_of(rows):
    return np.concatenate([batch.inputs for batch in rows]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        NAMES + "1.525;5%;01/02/1970;Köln\n",
        "Title\nid\tTOWN\tday\trate\tarea\n2.5\tköln\t1970-02-01\t5 %\t1.525\n".encode("utf-16"),
        "town,day,rate,area\nKöln,01/02/1970,5.0%,1525.0\n".encode("cp1252"),
        "area  rate  day  town\n1.525  5%  01/02/1970  Köln",
    ],
)
def test_they_are_read_as_the_training_table_was(write, schema, content):
    assert read_new_rows(write(content, "new.csv"), schema).tolist() == [[1525, 0.05, 31, 0, 1]]


def test_thousands_are_remembered_in_a_file_of_one_column(read, write):
    for training, new in [('x,price\n"1,025",1.5\n3,2\n', '"1,525"'), ("x\tprice\n1.025\t1,5\n3\t2\n", "1.525")]:
        assert read_new_rows(write(f"x\n{new}\n", "new.csv"), read(training).schema).tolist() == [[1525]]


@pytest.mark.parametrize(
    "new", ["x\n2,5\n", '"x"\n"1" 2.5\n', '"x"\n"1",2.5\n', '"","x"\n"1",2.5\n', ",x\n0,2.5\n", {"x": 2.5}], ids=str
)
def test_one_input_in_each_way_that_it_is_written(write, new):
    schema = read_table({"x": [1, 3], "y": [0, 1]}, "y").schema
    assert read_new_rows(write(new) if isinstance(new, str) else new, schema).tolist() == [[2.5]]


def test_a_file_that_proves_another_decimal_mark_keeps_it_to_its_end(read, write):
    schema = read("a,b,price\n1.5,2.5,1\n3,4,2\n").schema
    rows = NewRows(write("a;b\n0,5;1.250\n1,250;3\n", "new.csv"), schema, batch_rows=1)
    assert inputs_of(rows) == [[0.5, 1250], [1.25, 3]]
    with pytest.raises(InputError, match=r"'1\.250' could have decimals or thousands"):
        read_new_rows(write('a,b\n"0,5",1.250\n', "new.csv"), schema)


def test_a_workbook_has_its_own_numbers_and_sheets(tmp_path, read):
    new = pd.DataFrame({"area": [1.525], "rate": [0.05], "day": [pd.Timestamp("1970-02-01")], "town": ["Bern"]})
    with pd.ExcelWriter(path := tmp_path / "new.xlsx") as book:
        new.assign(area=0).to_excel(book, sheet_name="old", index=False)
        new.to_excel(book, sheet_name="new", index=False)
    for options in ({}, {"decimal": ","}):
        schema = read(TRAINING, **options).schema
        assert read_new_rows(path, schema, sheet="new").tolist() == [[1.525, 0.05, 31, 1, 0]]
    with pytest.raises(InputError, match='sheet = "new"'):
        read_new_rows(path, schema)


@pytest.mark.parametrize("missing", ["refuse", "drop", "fill"])
def test_every_row_is_given_and_the_odd_ones_are_counted(read, write, missing):
    content = NAMES + ";;;\n\n5;NA;?;Graz\n  \n7;1%;02/01/1970;Bern\n;;;\n\n"
    rows = NewRows(write(content, "new.csv"), read(TRAINING, missing=missing).schema, batch_rows=2)
    assert inputs_of(rows) == [[*MEANS, 0, 0], [5, *MEANS[1:], 0, 0], [7, 0.01, 1, 1, 0], [*MEANS, 0, 0]]
    gaps, unseen = rows.notices
    assert gaps.startswith("3 of 4 new row(s) had a missing value, in 'area' (2), 'rate' (3), 'day' (3), 'town' (2).")
    assert unseen.startswith("1 of 4 new row(s) had a category that the training table lacks, in 'town' (1).")


@pytest.mark.filterwarnings("ignore:.*new row")
def test_an_empty_row_keeps_its_place_in_one_column_and_in_a_workbook(write, tmp_path):
    schema = read_table({"x": [1, 3], "y": [0, 1]}, "y").schema
    pd.DataFrame({"x": [5, None, 7]}).to_excel(tmp_path / "new.xlsx", index=False)
    for source in (write("x\n5\n\n7\n\n"), write('x\n5\n""\n7\n', "quoted.csv"), tmp_path / "new.xlsx"):
        assert read_new_rows(source, schema).tolist() == [[5], [2], [7]]


@pytest.mark.filterwarnings("ignore:.*new row")
def test_categories_match_however_a_source_writes_them(read):
    training = "zip,ok,kind,price\n007,TRUE,NA,1\n1.50,FALSE,u,2\n"
    schema = read(training, categories=["zip", "ok"], missing="fill").schema
    new = pd.DataFrame({"zip": [7, 1.5], "ok": [True, False], "kind": [None, "U"]})
    assert read_new_rows(new, schema).tolist() == [[1, 0, 0, 1, 1, 0], [0, 1, 1, 0, 0, 1]]


def test_columns_without_names_may_lack_the_target(read, write):
    schema = read("1,5,6,7\n2,8,9,3\n", 1, header=False, ignore=["3"]).schema
    for content in ("4,0,2,0\n", "4,2,0\n", "4,2\n"):
        assert read_new_rows(write(content, "new.csv"), schema).tolist() == [[4, 2]]
    with pytest.raises(InputError, match="5 columns without names"):
        read_new_rows(write("1,2,3,4,5\n", "new.csv"), schema)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NAMES + "1;1%;;\n\n1;1%;;\nmuch;5;;\n", r"(?s)2 problems.*'area', row 5: 'much'.*'rate', row 5: '5' could be"),
        (NAMES + "1 kg;1%;;\n", "'1 kg' is not a number like the training table's"),
        (NAMES + "1;1%;13/01/1970;\n1;1%;01/13/1970;\n", "row 3: '01/13/1970' is not a date"),
        (NAMES + "1;1%;;\n1;1%;;\nsome words\n1;1%;;\n", "row 4: 'some words' has 1 field"),
        ("area;day\n1;\n", r"(?s)no column 'rate'.*no column 'town'"),
        (NAMES, "no data rows"),
    ],
)
def test_mistakes_are_refused_with_their_place(write, schema, content, message):
    with pytest.raises(InputError, match=message):
        inputs_of(NewRows(write(content, "new.csv"), schema, batch_rows=2))


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.none() | st.floats(-1e9, 1e9), st.text('ab,"\n é', max_size=4)), min_size=1, max_size=9),
    st.integers(1, 4),
    st.sampled_from(["csv", "parquet", "DataFrame"]),
)
def test_batches_of_any_size_give_every_row_in_order(tmp_path_factory, cells, batch_rows, kind):
    schema = read_table({"x": [1.5, 2.5], "y": [0, 1]}, "y").schema
    source = frame = pd.DataFrame(cells, columns=["x", "note"]).astype({"x": float})
    frame["note"] = "<" + frame.note.str.replace(",", "") + ">"
    if kind != "DataFrame":
        source = tmp_path_factory.getbasetemp() / f"batches.{kind}"
        getattr(frame, f"to_{kind}")(source, index=False)
    batches = list(NewRows(source, schema, batch_rows))
    assert max(len(batch.inputs) for batch in batches) <= batch_rows
    assert inputs_of(batches) == frame[["x"]].fillna(2).to_numpy().tolist()
    assert [note for batch in batches for note in batch.others["note"].to_pylist()] == frame.note.tolist()


def test_a_fault_late_in_a_file_leaves_no_predictions(write, tmp_path):
    schema, out = read_table({"x": [1, 3], "y": [0, 1]}, "y").schema, tmp_path / "out.csv"
    content = "id,x\n=A1,1\n-3,2\n +a,3\n"

    def predict(content):
        rows = NewRows(write(content), schema, batch_rows=2)
        write_predictions(((batch, {"prediction": 2 * batch.inputs[:, 0]}) for batch in rows), out)

    with pytest.raises(InputError, match="row 5"):
        predict(content + "z,many\n")
    assert not out.exists()
    predict(content)
    assert out.read_text() == '"id","prediction"\n"\'=A1",2\n"-3",4\n"\'+a",6\n'


def test_predicting_a_plain_file_imports_no_slow_library(write, tmp_path):
    saved = read_table({"x": [1, 3], "kind": ["u", "v"], "y": [0, 1]}, "y").schema.to_json()
    code = f"""
import pathlib, sys
from sweep.tables import NewRows, Schema
from sweep.deployment.predictions import write_predictions
rows = NewRows(sys.argv[1], Schema.from_json({saved!r}))
write_predictions(((batch, {{"prediction": batch.inputs[:, 0]}}) for batch in rows), pathlib.Path(sys.argv[2]))
print(sorted({{"pandas", "scipy", "sklearn", "xarray", "dask"}} & sys.modules.keys()))"""
    line = [sys.executable, "-c", code, write("id,x,kind\na,1,u\n\nb,?,w\n"), tmp_path / "out.csv"]
    assert subprocess.check_output(line, text=True) == "[]\n"


def test_a_schema_survives_json(read):
    options = {"ignore": np.array(["rate"]), "categories": [np.int64(-2)], "side": {"time": ("day", "time")}}
    schema = read(TRAINING, **options).schema
    assert Schema.from_json(schema.to_json()) == schema


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.pop("target"),
        lambda saved: saved.update(columns=[]),
        lambda saved: saved.update(columns=saved["columns"] * 2),
        lambda saved: saved.update(separator="ab"),
        lambda saved: saved.update(code="print()"),
        lambda saved: saved["reading"].update(missing="guess"),
        lambda saved: saved["reading"].update(colour="red"),
        lambda saved: saved["columns"][0].update(fill="2"),
        lambda saved: saved["columns"][0].update(fill=float("nan")),
        lambda saved: saved["columns"][0].update(kind="category"),
        lambda saved: saved["columns"][0].update(decimal="]"),
        lambda saved: saved["columns"][2].update(date_format="%Q"),
        lambda saved: saved["columns"][3].update(levels=["u", "u"]),
    ],
)
def test_a_damaged_schema_is_refused(schema, damage):
    damage(saved := json.loads(schema.to_json()))
    for text in (json.dumps(saved), schema.to_json()[:-5]):
        with pytest.raises(InputError, match="is damaged"):
            Schema.from_json(text)


def test_a_test_table_is_read_with_the_training_tables_values(read, write):
    schema = read(TRAINING, side={"time": ("day", "time")}).schema
    content = "price;town;day;rate;area\n1.500;Graz;01/02/1970;;9\n;Bern;01/02/1970;1%;9\n2;Bern;02/01/1970;1%;\n"
    table = read_test_table(write(content, "test.csv"), schema, groups="town")
    assert table.inputs.tolist() == [[9, 0.2, 0, 0], [2000, 0.01, 1, 0]]
    assert (table.labels.tolist(), table.side["time"].tolist()) == ([1500, 2], [31, 1])
    assert (table.groups.tolist(), table.kept.tolist()) == (["Graz", "Bern"], [True, False, True])


def test_a_test_table_has_the_training_tables_classes():
    schema = read_table({"x": [1, 2], "y": [True, False]}, "y", task="auto").schema
    assert read_test_table({"x": [1, 2], "y": ["TRUE", "TRUE"]}, schema).labels.tolist() == [1, 1]
    with pytest.raises(InputError, match="'maybe' is a class that the training table lacks"):
        read_test_table({"x": [1], "y": ["maybe"]}, schema)
