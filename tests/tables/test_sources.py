import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.datasets import dump_svmlight_file

from sweep.errors import InputError
from sweep.tables import read_new_rows, read_table

FRAME = pd.DataFrame(
    {
        "size": [1.234, 2.5, -3.0, 4.125],
        "rooms": [1, 2, 3, 2],
        "new": [True, False, False, True],
        "town": ["b", "a", "b", "c"],
        "Price": [0.1, 0.2, 0.4, 0.8],
    }
)
INPUTS = [[1.234, 1, 1, 0, 1, 0], [2.5, 2, 0, 1, 0, 0], [-3, 3, 0, 0, 1, 0], [4.125, 2, 1, 0, 0, 1]]
MATRIX = np.random.default_rng(0).standard_normal((4, 3)).astype(np.float32)
LABELS = np.arange(4.0)
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path),
    "t.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "t.parquet": lambda path: FRAME.set_axis([7, 3, 9, 1]).to_parquet(path),
    "t.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1, index=False),
    "t.npz": lambda path: np.savez(path, **{name: column.tolist() for name, column in FRAME.items()}),
    "t.npy": lambda path: np.save(path, FRAME.to_records(index=False, column_dtypes={"town": "U1"})),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_dataframes_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = read_table(tmp_path / name, "price", groups="rooms")
    assert table.inputs.tolist() == INPUTS
    assert table.groups.tolist() == ["1", "2", "3", "2"]
    assert table.digest == read_table(FRAME, "price", groups="rooms").digest


def test_the_hash_follows_every_value():
    changed = [FRAME.assign(**{name: FRAME[name].to_numpy()[::-1]}) for name in ("size", "town", "Price")]
    assert len({read_table(frame, "price").digest for frame in [FRAME, *changed]}) == 4


def test_embeddings_stay_float32_however_they_are_saved(tmp_path):
    np.savez(tmp_path / "a.npz", X=MATRIX, y=LABELS[:, None], ids=np.arange(4), model="minilm")
    np.save(tmp_path / "b.npy", np.column_stack([MATRIX, LABELS.astype(np.float32)]))
    np.save(tmp_path / "c.npy", MATRIX)
    np.save(tmp_path / "labels.npy", LABELS)
    listed = pd.DataFrame({"embedding": list(MATRIX), "y": LABELS})
    listed.to_parquet(tmp_path / "d.parquet")
    files = [("a.npz", "y"), ("b.npy", -1), ("b.npy", "-1"), ("b.npy", 3), ("c.npy", "labels.npy"), ("d.parquet", "y")]
    for source, target in [*((tmp_path / name, target) for name, target in files), (listed, "y")]:
        table = read_table(source, target)
        assert table.inputs.dtype == np.float32
        assert np.array_equal(table.inputs, MATRIX)
        assert np.array_equal(table.labels, LABELS)
    assert read_table(tmp_path / "a.npz", "y", inputs=["x", "ids"]).columns == ("X[0]", "X[1]", "X[2]", "ids")


def test_pandas_types():
    assert read_table(FRAME.astype({"rooms": "category"}), "price").columns[1:4] == ("rooms=1", "rooms=2", "rooms=3")
    assert read_table(FRAME.astype(object), "price").inputs.tolist() == INPUTS
    assert read_table(FRAME.astype(str), "price").inputs.tolist() == INPUTS
    assert read_table(FRAME.convert_dtypes(), "price").inputs.tolist() == INPUTS
    for rooms in (pd.array([1, 2, None, 2], "Int64"), [1, 2, np.nan, 2], [1, 2, "?", 2], ["a", "b", None, "a"]):
        with pytest.raises(InputError, match=r"'rooms', data row 2 .*missing"):
            read_table(FRAME.assign(rooms=rooms), "price")
    days = read_table(FRAME.assign(day=pd.date_range("1971", periods=4)), "price").inputs[:, -1]
    assert days.tolist() == [365, 366, 367, 368]


def test_the_sheet_is_found_or_asked_for(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="North", index=False)
        FRAME.assign(rent=[1, 2, "?", 4]).to_excel(book, sheet_name="South", index=False)
    assert read_table(path, "price", sheet="north").inputs.tolist() == INPUTS
    with pytest.raises(InputError, match="'rent', row 4"):
        read_table(path, "rent")
    with pytest.raises(InputError, match=r"North.*South.*sheet ="):
        read_table(path, "price")


def test_bad_arrays_are_refused(tmp_path):
    for arrays, message in [
        ({"X": MATRIX, "y": np.array([{}] * 4)}, "pickled"),
        ({"X": MATRIX, "y": LABELS[:3]}, "has 4 rows, and 'y' has 3"),
        ({"X": LABELS, "y": MATRIX}, "is 3 columns"),
        ({"X": np.where(MATRIX[2, 1] == MATRIX, np.nan, MATRIX), "y": LABELS}, r"'X\[1\]', data row 2"),
    ]:
        np.savez(tmp_path / "bad.npz", **arrays)
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "bad.npz", "y")


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.npz", "t.npy"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_file_gets_a_message(tmp_path, name, share):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        read_table(path, "price")


def test_what_is_no_table_gets_a_message(tmp_path):
    (tmp_path / "t.pdf").touch()
    for source, message in [(tmp_path / "no.csv", "Cannot read"), (tmp_path / "t.pdf", ".parquet"), (3, "not a table")]:
        with pytest.raises(InputError, match=message):
            read_table(source, "price")
    with pytest.raises(InputError, match="201 distinct"):
        read_table({"x": np.arange(201), "y": np.arange(201)}, "y", groups="x")


def test_a_name_may_start_with_a_tilde_and_a_position_be_a_numpy_integer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("~old.npy", [[1, 2], [3, 4]])
    assert read_table("~old.npy", np.int64(-1)).labels.tolist() == [2, 4]


def test_a_dataframe_without_rows_is_refused():
    with pytest.raises(InputError, match="0 usable"):
        read_table(pd.DataFrame({"town": ["Köln"], "y": [1.0]})[:0], "y")


def test_an_index_and_integer_categories_are_the_same_from_parquet(tmp_path):
    frame = FRAME.astype({"rooms": "category"}).set_axis(pd.Index([9, 4, 6, 1], name="plot"))
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", "price")
    assert table.columns[:4] == ("size", "rooms=1", "rooms=2", "rooms=3")
    assert table.ignored == ("plot (the index)",)
    assert table.digest == read_table(frame, "price").digest
    for source in (frame, tmp_path / "t.parquet"):
        assert read_table(source, "price", side={"time": ("plot", "time")}).side["time"].tolist() == [9, 4, 6, 1]


@pytest.mark.parametrize("index", [[0, 1, 2, 3], [8, 2, 5, 0], [0, 1, 0, 1], list("pqrs")], ids=str)
def test_a_saved_index_is_no_input_after_pandas_has_read_it_back(tmp_path, index):
    FRAME.set_axis(index).to_csv(path := tmp_path / "t.csv")
    pd.read_csv(path).to_parquet(tmp_path / "t.parquet")
    pd.read_csv(path).to_csv(tmp_path / "again.csv")
    for source in (path, pd.read_csv(path), tmp_path / "t.parquet", tmp_path / "again.csv"):
        assert read_table(source, "price").inputs.tolist() == INPUTS
    assert read_table(pd.read_csv(path), "price", ignore="Unnamed: 0").inputs.tolist() == INPUTS


def test_a_spreadsheets_errors_are_missing_values(tmp_path):
    FRAME.to_excel(path := tmp_path / "t.xlsx", index=False)
    book = load_workbook(path)
    for cell in book.active[3]:
        cell.value = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match=r"row 3: '#DIV/0!' is a missing value"):
        read_table(path, "price")
    assert read_table(path, "price", missing="fill").kept.tolist() == [True, False, True, True]


def test_a_folder_of_parquet_parts_is_read_in_order(tmp_path):
    frame = pd.DataFrame({"x": np.arange(12) / 2, "y": np.arange(12.0) ** 2})
    (parts := tmp_path / "parts").mkdir()
    (parts / "_SUCCESS").touch()
    for row in range(12):
        frame[row : row + 1].to_parquet(parts / f"part.{row}.parquet")
    table = read_table(parts, "y")
    assert table.digest == read_table(frame, "y").digest
    assert read_new_rows(parts, table.schema).tolist() == table.inputs.tolist()
    frame.assign(year=[2023] * 6 + [2024] * 6).to_parquet(tmp_path / "years", partition_cols=["year"])
    assert read_table(tmp_path / "years", "y").inputs[5:7].tolist() == [[2.5, 2023], [3, 2024]]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path / "empty", "y")


def test_arff(read):
    header = "% homes\n@relation homes\n@attribute 'floor area' real\n@attribute town { Köln , Bern,  Graz}\n"
    text = header + "@attribute zone {1,2}\n@attribute price numeric\n@data\n1.5,Köln,2,3\n?,Graz,1,4\n2.5,?,1,6\n"
    table = read(text, name="t.arff", missing="fill")
    assert table.columns == ("floor area", "town=?", "town=Graz", "town=Köln", "zone=1", "zone=2")
    assert table.inputs.tolist() == [[1.5, 0, 0, 1, 0, 1], [2, 0, 1, 0, 1, 0], [2.5, 1, 0, 0, 1, 0]]
    for damaged in (text.replace("real", "string"), text[:40], text.replace(",2,3", ""), text.replace("1.5", "x")):
        with pytest.raises(InputError, match=r"t\.arff.*Save it"):
            read(damaged, name="t.arff")


@pytest.mark.parametrize("name", ["t.libsvm", "t.txt", "housing_scale"])
@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(tmp_path, name, zero_based):
    X, path = np.array([[0.5, 0, 2], [0, 1, 0], [3, 0, -1]]), str(tmp_path / name)
    dump_svmlight_file(X, [1, 2.5, 4], path, zero_based=zero_based)
    table = read_table(path, "y")
    assert (table.inputs.tolist(), table.labels.tolist()) == (X.tolist(), [1, 2.5, 4])
    assert read_table(path, -1).digest == read_table(path, "label").digest == table.digest
    dump_svmlight_file(X[1:2], [0], path, zero_based=zero_based)
    assert read_new_rows(path, table.schema).tolist() == [[0, 1, 0]]
