"""Reads delimited text files and spreadsheets, which are grids of cells where the header has to be found."""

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
from sweep.parsing.reading import Name, Reading
from sweep.tables.arrow import filled, to_numpy
from sweep.tables.formats.header import find_header, header_scores
from sweep.tables.frame import Frame, normal_form

HEAD_ROWS, HEAD_CHARACTERS = 200, 2**15
"""How many rows and characters at the top of a file are searched for its header."""
SEPARATORS = ",;\t|"


def read_delimited(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    """Read a CSV or TSV file, choosing the separator and the header row that give the most `wanted` names."""
    with pa.input_stream(path) as file:
        data = file.read()
    try:
        data = (data.decode(reading.encoding).removeprefix("\ufeff") if reading.encoding else decode(data)).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} cannot be read with encoding = {reading.encoding!r} ({error}). Correct it."
        ) from None
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    lines = [*islice(text, 10), *text.readlines(HEAD_CHARACTERS)][:HEAD_ROWS]
    heads = {separator: _split(lines, separator) for separator in reading.separator or SEPARATORS}
    separator = max(heads, key=lambda separator: max(header_scores(heads[separator][0], wanted), default=(0, 0)))
    rows, ends = heads[separator]
    at = find_header(path.name, rows, wanted)
    widths = Counter(len(row) for row in rows[at + 1 :] if any(map(str.strip, row)))
    named = max(position + 1 for position, name in enumerate(rows[at]) if name.strip())
    width = max(named, *(width for width, _ in widths.most_common(1)), 1)
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        """Record a row with the wrong number of fields, and tell Arrow to skip it if it is empty."""
        ragged.append(row)
        return "error" if row.text.replace(separator, "").strip() else "skip"

    names, start = [str(position) for position in range(width)], len("".join(lines[: ends[at]]).encode())
    try:
        body = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:] if widths else b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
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
    frame = _frame(path.name, rows[at], list(map(_unquoted, body.columns)), numbers)
    frame.points_are_decimal = separator != ";"
    if data.find(b'"', start) >= 0:
        _refuse_stray_quotes(frame, separator, width)
    return frame


def read_workbook(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    """Read the sheet that is named, or else the only one with the `wanted` columns."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = [
            name
            for name in book.sheet_names
            if reading.sheet is None or normal_form(name) == normal_form(reading.sheet)
        ]
        if not names:
            raise InputError(f"{path.name} has no sheet {reading.sheet!r}. {suggest(reading.sheet, book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    heads = {name: [list(map(_cell_text, row)) for row in rows[:HEAD_ROWS]] for name, rows in sheets.items()}
    scores = {name: max(header_scores(head, wanted), default=(0, 0)) for name, head in heads.items()}
    best = max(scores, key=scores.__getitem__)
    tied = [name for name in names if scores[name][0] == scores[best][0] > 0]
    if len(tied) > 1:
        raise InputError(f'{path.name} has these columns on the sheets {tied}. Choose one with sheet = "{best}".')
    at = find_header(path.name, heads[best], wanted)
    body = sheets[best][at + 1 :]
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*body, strict=True)]
    return _frame(path.name, heads[best][at], columns, np.arange(len(body)) + at + 2)


def _refuse_stray_quotes(frame: Frame, separator: str, width: int) -> None:
    """Refuse a cell in which a stray quote has joined several rows.

    Such a cell has a whole row's worth of separators for each line break.
    """
    for name, cells in frame.columns.items():
        if pc.any(pc.match_substring(cells, separator)).as_py():
            breaks = to_numpy(pc.count_substring_regex(cells, r"[\r\n]+"))
            joined = (breaks > 0) & (to_numpy(pc.count_substring(cells, separator)) == breaks * (width - 1))
            if joined.any():
                raise frame.fault(name, joined, "opens a quote that takes in the next rows. Close or remove it")


def _unquoted(cells: Any) -> Any:
    """Remove the quotes that Arrow leaves on a field that has a space before it."""
    if not pc.any(pc.starts_with(cells, " ")).as_py():
        return cells
    return pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")


def _cell_text(cell: object) -> str:
    """Return a spreadsheet's cell as the text that a CSV file would hold."""
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps the number 1.234 from being taken for text that could mean 1234.
    return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell).removesuffix(".0"))


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows of `lines`, and how many lines have been read by the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, ends = [], []
    # With the wrong separator, a wide row is one field that is too long.
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _frame(source: str, header: Sequence[str], columns: list[Any], file_rows: Array) -> Frame:
    """Build a frame from the cells below a header, without empty rows, empty unnamed columns or a saved index."""
    columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    kept = reduce(np.logical_or, map(filled, columns), np.zeros(len(file_rows), bool))
    if not kept.any():
        raise InputError(f"{source} has a header but no data rows. Save the table again.")
    frame = Frame(source, file_rows=file_rows[kept])
    for position, (name, cells) in enumerate(islice(zip_longest(header, columns), len(columns))):
        cells = cells if kept.all() else cells.filter(kept)
        if name and not re.fullmatch(r"\s*|Unnamed: \d+", name):
            frame.add(" ".join(name.split()), cells)
        elif filled(cells).any() and (frame.columns or not _is_row_index(cells)):
            label = f"column {position + 1}"
            frame.add(label, cells)
            frame.unnamed.add(label)
            if name is None:
                complaint = f"lies beyond the header's {len(header)} names. Give every column a name"
                raise frame.fault(label, filled(cells), complaint)
    return frame


def _is_row_index(cells: Any) -> bool:
    """Return whether a column counts the rows from 0 or from 1."""
    first = 1 if cells[0].as_py() == "1" else 0
    return cells.to_pylist() == list(map(str, range(first, first + len(cells))))
