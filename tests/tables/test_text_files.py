import bz2
import csv
import gzip
import io
import lzma
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweep.errors import InputError
from sweep.tables import read_table

CLEAN = """Größe,weight,town,Price
1.5,1200,Köln,10.25
-2.25,980,Zürich,7
0.125,15300,Köln,12.5
4,2750,Besançon,3.75
"""
INPUTS = [[1.5, 1200, 0, 1, 0], [-2.25, 980, 0, 0, 1], [0.125, 15300, 0, 1, 0], [4, 2750, 1, 0, 0]]
LABELS = [10.25, 7, 12.5, 3.75]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change, text=CLEAN):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


def thousands(mark, text):
    return re.sub(r"(\d+)(200|300|750)\b", rf'"\1{mark}\2"', text)


SAME = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "unicode text from excel": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands commas": thousands(",", CLEAN),
    "thousands points": thousands(".", EUROPEAN),
    "thousands spaces": thousands("\xa0", EUROPEAN),
    "a combining accent": CLEAN.replace("Köln", "Ko\u0308ln", 1),
    "minus sign": CLEAN.replace("-", "−"),
    "title": "Prices, by town; 2024\n\n" + CLEAN,
    "padded title": "Price;;;\n;;;\n" + EUROPEAN,
    "details that name the target": "target,price\nrows,4\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("7\n", "7\n\n  \n,,,\n") + ",,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes": each_line(lambda _, line: ", ".join(f'"{cell}"' for cell in line.split(","))),
    "capitals": CLEAN.replace("Price", "PRICE "),
    "trailing separators": each_line(lambda _, line: line + ","),
    "trailing separators below the header": each_line(lambda number, line: line + "," * bool(number)),
    "saved index": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "index saved twice": each_line(lambda number, line: f"{number - 1 if number else 'Unnamed: 0'},{line}"),
    "shuffled index": each_line(lambda number, line: f"{7 * number % 5 if number else ''},{line}"),
    "aligned by spaces": each_line(lambda _, line: "".join(f"{cell:>12}" for cell in line.split(","))),
    "aligned by tabs and spaces": CLEAN.replace(",", " \t\t "),
    "written by R": each_line(lambda number, line: f'"{number}" ' * bool(number) + line.replace(",", " ")),
    "written by R with commas": each_line(lambda number, line: f'"r{number}",' * bool(number) + line),
    "comments": "# made today\n" + CLEAN.replace("7\n", "7\n# a second batch\n"),
    "stray separators of another kind": each_line(lambda number, line: line + ";,," * bool(number), EUROPEAN),
    "wrapped name": CLEAN.replace("weight", '"weight\nin g"'),
    "everything": ("Preise\n\n" + EUROPEAN + ";;;\n").replace("\n", "\r\n").encode("cp1252"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_saved_another_way_gives_the_same_table(read, content):
    table = read(content)
    assert table.inputs.tolist() == INPUTS
    assert table.labels.tolist() == LABELS
    assert table.columns[0] == "Größe"
    assert table.columns[2:] == ("town=Besançon", "town=Köln", "town=Zürich")
    assert table.digest == read(CLEAN).digest


def test_compressed_and_capital_extensions(read):
    for extension, library in {"csv.gz": gzip, "CSV.GZ": gzip, "txt.bz2": bz2, "csv.xz": lzma}.items():
        assert read(library.compress(CLEAN.encode()), name=f"t.{extension}").labels.tolist() == LABELS
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", CLEAN)
    assert read(zipped.getvalue(), name="t.zip").labels.tolist() == LABELS
    assert read(CLEAN, name="T.CSV").labels.tolist() == LABELS


@pytest.mark.parametrize("name", ["µm", "°C", "é", "價格", "Цена", "€ ½ ±", "✅", "ñ¿", "×"])
def test_utf8_is_never_taken_for_a_code_page(read, name):
    assert read(f"x,{name}\n" + "1.5,2\n-3,4\n" * 400, name).labels[:2].tolist() == [2, 4]


def test_another_code_page_can_be_named(read):
    assert read("x,цена\n1,2\n3,4\n".encode("cp1251"), "Цена", encoding="cp1251").labels.tolist() == [2, 4]
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match=f"encoding = '{wrong}'"):
            read(CLEAN.encode("cp1252"), encoding=wrong)


REFUSED = {
    "question mark": (CLEAN.replace("980", "?"), r"'weight', row 3: '\?' is a missing.*\"drop\".*\"fill\""),
    "NA": (CLEAN.replace("980", "NA"), "'weight', row 3: 'NA' is a missing"),
    "missing text": (CLEAN.replace("Zürich", ""), "'town', row 3: an empty cell"),
    "rows counted as shown": ("Title\n\n" + CLEAN.replace("7\n", "7\n \n\n").replace("2750", "?"), "'weight', row 9"),
    "a word among numbers": (CLEAN.replace("980", "heavy"), "'weight', row 3: 'heavy' is not a number.*categories"),
    "a word first": (CLEAN.replace("1200", "heavy"), "'weight', row 2: 'heavy' is not a number"),
    "stray quote": ('price,x\n1,u\n3,"v\n5,u\n7,v\n', "'x', row 3.*opens a quote"),
    "two stray quotes": ('price,x,z\n1,"u,1\n3,v,2\n5,u",3\n7,v,4\n', "'x', row 2.*opens a quote"),
    "two spellings": (CLEAN.replace("Zürich", "KÖLN."), "'town', row 3: 'KÖLN.' may be another spelling of 'Köln'"),
    "infinity": (CLEAN.replace("980", "inf"), "'weight', row 3: 'inf'"),
    "text target": (CLEAN.replace(",7\n", ",cheap\n"), "'Price', row 3: 'cheap' is not a number"),
    "mixed marks": (EUROPEAN.replace("-2,25", "-2.25"), "'Größe', row 3: '-2.25' has another decimal mark"),
    "doubtful comma": ('x,price\n"1,250",1\n3,2\n', "'x', row 2: '1,250' could have decimals or thousands.*decimal ="),
    "doubtful point": ("x;price\n3;1\n1.250;2\n", "'x', row 3: '1.250' could have"),
    "short row": ("Title\n" + CLEAN.replace("980,", ""), "row 4: .* has 3 field"),
    "long row": (CLEAN.replace("12.5", "12,5"), "row 4: .* has 5 field"),
    "short header": (CLEAN.replace("Größe,", ""), "beyond the header"),
    "unnamed column": (CLEAN.replace("Größe", ""), "column 1 has values but no name"),
    "repeated name": (CLEAN.replace("Größe", "weight"), "two columns named 'weight'"),
    "header below data": ("1,2,x,3\n" + CLEAN, "row 1 looks like data"),
    "no header": ("1,2\n3,4\n", "no header with 'price'.*header = false"),
    "two short rows": (CLEAN.replace("980,", "").replace("2750,", ""), r"row 3: .* The same goes for row\(s\) 5"),
    "misspelt target": (EUROPEAN.replace("Price", "prize"), "no column 'price'.*Did you mean 'prize'"),
    "empty": ("\n", "is empty"),
    "only a header": ("x,price\n", "no data rows"),
    "only a target": ("price\n1\n2\n", "no input column"),
    "constant target": ("x,price\n1,2\n3,2\n", "constant"),
    "names": (
        "who,price\n" + "".join(f"n{i},{i}\n" for i in range(30)),
        "'who' has 30 distinct.*categories.*put another",
    ),
    "binary": (bytes(range(256)) * 4, "table.csv"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_ambiguous_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_each_offered_option_resolves_its_message(read):
    gappy = CLEAN.replace("980", "?").replace("Besançon", "NA")
    dropped = read(gappy, missing="drop")
    assert dropped.kept.tolist() == [True, False, True, False]
    assert dropped.inputs.tolist() == [[1.5, 1200, 1], [0.125, 15300, 1]]
    filled = read(gappy, missing="fill", groups="Town")
    assert filled.inputs[1, 1] == pytest.approx((1200 + 15300 + 2750) / 3)
    assert filled.groups.tolist() == ["Köln", "Zürich", "Köln", "NA"]
    assert read(gappy, ignore=["WEIGHT", "town"]).columns == read(gappy, inputs=["größe"]).columns == ("Größe",)
    assert read(CLEAN.replace("980", "heavy"), categories=["weight"]).inputs[:, 1:5].sum(axis=0).tolist() == [1] * 4
    assert read('x,price\n"1,250",1\n3,2\n', decimal=",").inputs[0, 0] == 1.25
    assert read('x,price\n"1,250",1\n3,2\n', decimal=".").inputs[0, 0] == 1250
    assert len(read(CLEAN.replace("Zürich", "köln"), categories=["town"]).columns) == 5
    assert read("x price\n1 2\n3 4\n", separator=" ").labels.tolist() == [2, 4]


def test_years_can_be_names_and_notes_can_span_lines(read):
    assert read("2020,2021,2022\n1,2,3\n4,5,7\n", "2022").labels.tolist() == [3, 7]
    assert read('x,note,price\n1,"first,\nsecond",2\n3,,4\n', ignore="note").labels.tolist() == [2, 4]


@pytest.mark.parametrize("target", [1, "1", -2, "-2", "price"])
@pytest.mark.parametrize("text", ["u,1,5\nv,2,7\nu,4,1\n", "0.5,1,5\n-2,2,7\n0.25,4,1\n", "0,5;1;5\n-2;2;7\n3;4;1\n"])
def test_a_row_of_data_is_not_taken_for_the_header(read, text, target):
    with pytest.raises(InputError, match="header = false"):
        read(text, target)
    if target != "price":
        assert read(text, target, header=False).labels.tolist() == [1, 2, 4]


def test_a_header_of_numbers_is_pointed_out_until_it_is_confirmed(read):
    assert "header = false" in read("1,2,3\n4,5,7\n2,2,9\n", "3").notices[0]
    table = read("400.5,401.2,7\n4,5,7\n2,2,9\n", "7", header=True)
    assert (table.columns, table.notices) == (("400.5", "401.2"), ())


@pytest.mark.parametrize("delimiter", [",", " "])
def test_what_numpy_saves_as_text_is_read(tmp_path, delimiter):
    matrix, path = np.random.default_rng(0).standard_normal((5, 3)), tmp_path / "saved.txt"
    np.savetxt(path, matrix, delimiter=delimiter, header=delimiter.join("abc"))
    assert read_table(path, "a").labels.tolist() == matrix[:, 0].tolist()
    assert read_table(path, "-1", ignore="a").inputs.tolist() == matrix[:, 1:2].tolist()
    np.savetxt(path, matrix, delimiter=delimiter)
    assert read_table(path, -1, header=False).inputs.tolist() == matrix[:, :2].tolist()


def test_two_spaces_can_enclose_an_empty_cell(read):
    table = read("a b price\n1  2\n3 4 5\n6 8 7\n", separator=" ", missing="fill")
    assert table.inputs.tolist() == [[1, 6], [3, 4], [6, 8]]


def test_options_are_checked(read):
    assert read(CLEAN, ignore="town").columns == ("Größe", "weight")
    for key in ("decimal", "separator", "missing", "header", "date_format"):
        with pytest.raises(InputError, match=f"{key} = 'ab'"):
            read(CLEAN, **{key: "ab"})


def test_quotes_inside_text_are_kept(read):
    assert read('pipe,price\n"say ""y""",1\n"""z""",2\n').columns == ('pipe="z"', 'pipe=say "y"')


@given(
    st.lists(st.floats(-1e40, 1e40), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_numbers_survive_any_dialect_to_the_last_bit(tmp_path_factory, values, separator, mark, encoding):
    values = [*values, 0.5]
    text = io.StringIO()
    rows = [[repr(value).replace(".", mark), row] for row, value in enumerate(values)]
    csv.writer(text, delimiter=separator).writerows([["é", "y"], *rows])
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert read_table(path, "y").inputs[:, 0].tolist() == values


def test_a_plain_file_is_read_without_importing_pandas(tmp_path):
    (path := tmp_path / "table.csv").write_text(CLEAN, "utf-8")
    code = "import sys, sweep.tables; sweep.tables.read_table(sys.argv[1], 'Price'); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "False\n"
