"""Delimited text and spreadsheets: grids of cells, in which the header has to be found."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from python_calamine import CalamineWorkbook

from sweep.arrays import Array
from sweep.decoding import decode
from sweep.errors import InputError, suggest
from sweep.tables.frame import Frame, fold
from sweep.tables.options import Name, Reading

HEAD_ROWS = 200
"""The header is sought this far down."""
SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")

Rows = Sequence[Sequence[str]]


def read_delimited(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    """A CSV or TSV file. Its header is the row, and its separator the one, that shows the most `wanted` names."""
    with pa.input_stream(path) as file:
        data = file.read()
    try:
        data = (data.decode(reading.encoding).removeprefix("\ufeff") if reading.encoding else decode(data)).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} cannot be read with encoding = {reading.encoding!r} ({error}). Correct it."
        ) from None
    lines = list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), HEAD_ROWS))
    heads = {separator: _split(lines, separator) for separator in reading.separator or SEPARATORS}
    separator = max(heads, key=lambda separator: max(_header_scores(heads[separator][0], wanted), default=(0, 0)))
    rows, ends = heads[separator]
    at = _find_header(path.name, rows, wanted)
    widths = Counter(len(row) for row in rows[at + 1 :] if any(map(str.strip, row)))
    named = max(position + 1 for position, name in enumerate(rows[at]) if name.strip())
    width = max(named, *(width for width, _ in widths.most_common(1)), 1)
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "error" if row.text.replace(separator, "").strip() else "skip"

    names = [str(position) for position in range(width)]
    try:
        body = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[len("".join(lines[: ends[at]]).encode()) :] if widths else b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{path.name}, row {at + 1 + ragged[-1].number}: {ragged[-1].text[:80]!r} has "
            f"{ragged[-1].actual_columns} field(s), and the table has {width}. Correct that row, or delete it."
        ) from None
    numbers = np.delete(np.arange(len(body) + len(ragged)), [row.number - 1 for row in ragged]) + at + 2
    frame = _frame(path.name, rows[at], body.columns, numbers)
    frame.points_are_decimal = separator != ";"
    return frame


def read_workbook(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    """The sheet that is named, or else the only one with the `wanted` columns."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = [name for name in book.sheet_names if reading.sheet is None or fold(name) == fold(reading.sheet)]
        if not names:
            raise InputError(f"{path.name} has no sheet {reading.sheet!r}. {suggest(reading.sheet, book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    heads = {name: [list(map(_cell_text, row)) for row in rows[:HEAD_ROWS]] for name, rows in sheets.items()}
    scores = {name: max(_header_scores(head, wanted), default=(0, 0)) for name, head in heads.items()}
    best = max(scores, key=scores.__getitem__)
    if len(rivals := [name for name in names if scores[name][0] == scores[best][0] > 0]) > 1:
        raise InputError(f'{path.name} has these columns on the sheets {rivals}. Choose one with sheet = "{best}".')
    at = _find_header(path.name, heads[best], wanted)
    body = sheets[best][at + 1 :]
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*body, strict=True)]
    return _frame(path.name, heads[best][at], columns, np.arange(len(body)) + at + 2)


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps the number 1.234 from being taken for text that could mean 1234.
    return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell).removesuffix(".0"))


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows of `lines`, and how many lines have been read by the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, ends = [], []
    # With the wrong separator, a wide row is one field that is too long.
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _words(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) and not _NUMBER.fullmatch(cell) for cell in row)


def _could_be_header(row: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    return bool(_words(row)) or (len(filled) > 1 and filled == list(map(str, range(len(filled)))))


def _header_scores(rows: Rows, wanted: Sequence[Name]) -> list[tuple[int, int]]:
    """For each row, how many of the `wanted` names it has, and how many names in all."""
    names, scores = set(map(fold, wanted)), []
    for row in rows:
        matches = len(names.intersection(map(fold, row))) if _could_be_header(row) else 0
        scores.append((matches, sum(bool(cell.strip()) for cell in row) if matches else _words(row)))
    return scores


def _find_header(source: str, rows: Rows, wanted: Sequence[Name]) -> int:
    scores = _header_scores(rows, wanted)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{source} is empty. Save the table again.")
    at = scores.index(max(scores))
    matches, width = scores[at]
    data_above = [n for n in range(at) if sum(bool(_NUMBER.fullmatch(cell)) for cell in rows[n]) > max(1, width / 2)]
    if not width or (data_above and not matches):
        raise InputError(f"{source} has no header with {wanted[0]!r}. Put the columns' names in a row above the data.")
    if data_above:
        raise InputError(
            f"{source}, row {data_above[0] + 1} looks like data, but the header is below it, in row {at + 1}. "
            "Move the header up, or delete what is above it."
        )
    return at


def _frame(source: str, header: Sequence[str], columns: list[Any], file_rows: Array) -> Frame:
    """The cells below a header, without empty rows, empty columns that have no name, or a saved row index."""
    columns = [pc.utf8_trim(cells, ' \t\r\n"\xa0\u202f') for cells in columns]
    filled = np.asarray(reduce(pc.or_, (pc.not_equal(cells, "") for cells in columns)) if columns else [], bool)
    if not filled.any():
        raise InputError(f"{source} has a header but no data rows. Save the table again.")
    frame = Frame(source, file_rows=file_rows[filled])
    for position, (name, cells) in enumerate(islice(zip_longest(header, columns), len(columns))):
        cells = cells if filled.all() else cells.filter(filled)
        if name and name.strip():
            frame.add(" ".join(name.split()), cells)
        elif pc.any(pc.not_equal(cells, "")).as_py() and (frame.columns or not _counts_rows(cells)):
            frame.add(label := f"column {position + 1}", cells)
            frame.unnamed.add(label)
            if name is None:
                complaint = f"lies beyond the header's {len(header)} names. Give every column a name"
                raise frame.fault(label, np.asarray(pc.not_equal(cells, "")), complaint)
    return frame


def _counts_rows(cells: Any) -> bool:
    first = int(cells[0].as_py() == "1")
    return cells.to_pylist() == list(map(str, range(first, first + len(cells))))
