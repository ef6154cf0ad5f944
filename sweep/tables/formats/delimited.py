"""Reads text files whose cells lie between separators, whole or a batch of rows at a time."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from sweep.arrays import Array
from sweep.decoding import decode, encoding_of
from sweep.errors import InputError
from sweep.tables.arrow import filled, to_numpy
from sweep.tables.extra_rows import NOTE
from sweep.tables.formats.dialect import Dialect, find_dialect, tab_separated
from sweep.tables.formats.grid import HEAD_ROWS, grid_frame
from sweep.tables.frame import Frame, Request

HEAD_CHARACTERS = 2**15
"""How many characters at the top of a file are searched for its header."""
BATCH_CHARACTERS = 2**23
ROWS_NAMED = 10


def _open_zipped(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files. Unpack it, and give the table's own file.")
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zipped}


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, and decompress it if its extension says so."""
    return DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb")


def read_text(path: Path, encoding: str | None) -> str:
    """Return the whole text of a file."""
    with open_bytes(path) as file:
        return file.read().decode(encoding) if encoding else decode(file.read())


def read_delimited(path: Path, request: Request) -> Iterator[Frame]:
    """Read a text file, with the separator and the header row that give the most of the wanted names."""
    if request.batch_rows is None:
        yield _read_whole(path, request)
        return
    with open_bytes(path) as file:
        encoding = request.reading.encoding or encoding_of(file)
    with io.TextIOWrapper(open_bytes(path), encoding, newline="") as text:
        head = _head(text)
        dialect = find_dialect(path.name, head, request)
        lines: Iterable[str] = chain(head[dialect.lines_above :], text)
        first_row, has_rows = dialect.rows_above + 1, False
        for data, blank, is_last in _batches(tab_separated(lines) if dialect.is_aligned else lines, dialect, request):
            frame = _parse(path.name, pa.py_buffer(data), dialect, request, first_row, blank, is_last)
            first_row += len(blank)
            if frame.row_numbers is not None and len(frame.row_numbers):
                # A column without a name stays, even where a later batch has nothing in it.
                request = request if has_rows else replace(request, wanted=[*request.wanted, *frame.columns])
                has_rows = True
                yield frame
    if not has_rows:
        raise InputError(f"{path.name} has a header but no data rows. Save the table again.")


def _read_whole(path: Path, request: Request) -> Frame:
    data = read_text(path, request.reading.encoding).lstrip("\ufeff").encode()
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    head = _head(text)
    dialect = find_dialect(path.name, head, request)
    if dialect.is_aligned:
        body = pa.py_buffer("".join(tab_separated(chain(head[dialect.lines_above :], text))).encode())
    else:
        body = pa.py_buffer(data)[len("".join(head[: dialect.lines_above]).encode()) :]
    return _parse(path.name, body, dialect, request, dialect.rows_above + 1, has_quotes=b'"' in data)


def _head(text: IO[str]) -> list[str]:
    """Return the first lines of a file, which are read from it."""
    lines = list(islice(text, 10))
    size = 0
    while size < HEAD_CHARACTERS and len(lines) < HEAD_ROWS and (line := text.readline()):
        lines.append(line)
        size += len(line)
    return [lines[0].removeprefix("\ufeff"), *lines[1:]] if lines else []


def _batches(lines: Iterable[str], dialect: Dialect, request: Request) -> Iterator[tuple[bytes, Array, bool]]:
    """Yield the text of whole rows, which of those rows are blank lines, and whether they are the last.

    In a file of one column a blank line is a row with a missing value, unless only blank lines follow it.
    """
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    rows: list[str] = []
    size = 0
    for _ in csv.reader(recorded(), delimiter=dialect.delimiter):
        row = "".join(taken)
        taken.clear()
        is_full = len(rows) >= (request.batch_rows or 0) or size > BATCH_CHARACTERS
        # A batch ends only before a row of data, so that the lines after the last such row are all in the last batch.
        if is_full and (dialect.delimiter in row if dialect.width > 1 else row.strip()):
            yield "".join(rows).encode(), _blank_lines(rows, dialect), False
            rows, size = [], 0
        rows.append(row)
        size += len(row)
    while rows and not rows[-1].strip(" \r\n"):
        rows.pop()
    yield "".join(rows).encode(), _blank_lines(rows, dialect), True


def _blank_lines(rows: list[str], dialect: Dialect) -> Array:
    return np.array([dialect.width > 1 and not row.strip(" \r\n") for row in rows], bool)


def _parse(
    source: str,
    text: Any,
    dialect: Dialect,
    request: Request,
    first_row: int,
    blank: Array | None = None,
    is_last: bool = True,
    has_quotes: bool = True,
) -> Frame:
    """Parse rows of text, the first of which is number `first_row` of its file. `blank` marks those to skip."""
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        ragged.append(row)
        return "skip"

    names = [str(position) for position in range(dialect.width)]
    body = arrow_csv.read_csv(
        pa.BufferReader(text if len(text) else b"\n"),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
        arrow_csv.ParseOptions(
            delimiter=dialect.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    body = body if len(text) else body.slice(0, 0)
    positions = np.delete(np.arange(len(body) + len(ragged)), [row.number - 1 for row in ragged])
    ragged = [row for row in ragged if row.text.replace(dialect.delimiter, "").strip()]
    notices = _check_ragged(source, ragged, body, positions, first_row, is_last) if ragged else []
    rows = None if blank is None else ~blank[positions]
    frame = grid_frame(source, dialect.header, list(map(_unquoted, body.columns)), positions + first_row, request, rows)
    frame.separator, frame.notices = dialect.separator, [*dialect.notices, *notices]
    if has_quotes:
        _refuse_stray_quotes(frame, dialect.delimiter, dialect.width)
    return frame


def _check_ragged(
    source: str, ragged: list[Any], body: Any, positions: Array, first_row: int, is_last: bool
) -> list[str]:
    """Refuse the rows that have the wrong number of fields, unless they are comments or notes below the table."""
    has_data = np.any([filled(cells) for cells in body.columns], axis=0)
    end = positions[has_data].max(initial=0) + 1 if is_last else np.inf

    def is_note(row: Any) -> bool:
        is_below = row.number > end and 2 * row.actual_columns <= body.num_columns and '"' not in row.text[1:-1]
        return row.text.startswith("# ") or bool(is_below and NOTE.fullmatch(row.text))

    wrong = [row for row in ragged if not is_note(row)]
    if wrong:
        others = ", ".join(str(first_row + row.number - 1) for row in wrong[1:ROWS_NAMED])
        more = f" and {len(wrong) - ROWS_NAMED:,} more" if len(wrong) > ROWS_NAMED else ""
        raise InputError(
            f"{source}, row {first_row + wrong[0].number - 1}: {wrong[0].text[:80]!r} has {wrong[0].actual_columns} "
            f"field(s), and the table has {body.num_columns}. Correct that row, or delete it."
            + (f" The same goes for row(s) {others}{more}." if others else "")
        )
    return [f"Skipped {len(ragged):,} line(s) of notes, the first in row {first_row + ragged[0].number - 1}."]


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
