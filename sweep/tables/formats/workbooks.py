"""Reads a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError

from sweep.errors import InputError, suggest
from sweep.parsing.reading import setting
from sweep.tables.columns.text import SPREADSHEET_ERRORS
from sweep.tables.formats.grid import HEAD_ROWS, grid_frame, has_cells
from sweep.tables.formats.header import find_header, header_scores
from sweep.tables.formats.typed import cell_text
from sweep.tables.frame import Frame, Request, normal_form


def read_workbook(path: Path, request: Request) -> Iterator[Frame]:
    """Read the sheet that is named, or else the only one with the wanted columns."""
    reading = request.reading

    def text(cell: object) -> str:
        if isinstance(cell, CellError):
            return cell.value if cell.value.lower() in SPREADSHEET_ERRORS else "#N/A"
        return cell_text(cell, reading.decimal)

    sheets = _sheets(path, reading.sheet)
    heads = {name: [list(map(text, row)) for row in rows[:HEAD_ROWS]] for name, rows in sheets.items()}
    heads = {name: head for name, head in heads.items() if any(cell.strip() for row in head for cell in row)}
    if not heads:
        raise InputError(f"{path.name} is empty. Save the table again.")
    scores = {name: max(header_scores(head, request)) for name, head in heads.items()}
    best = max(scores, key=scores.__getitem__)
    tied = [name for name in heads if reading.header is False or scores[name][0] == scores[best][0] > 0]
    if len(tied) > 1:
        example = tied[-1 if request.batch_rows else 0]
        raise InputError(
            f"{path.name} has these columns on the sheets {tied}. Choose one with {setting('sheet', example)}."
        )
    at, notices = (-1, []) if reading.header is False else find_header(path.name, heads[best], request)
    body = sheets[best][at + 1 :]
    columns = [pa.array(map(text, cells), pa.string()) for cells in zip(*body, strict=True)]
    kept = None
    if request.batch_rows and (used := has_cells(columns, len(body))).any():
        # An empty row between new rows gets a prediction, so that the later ones stay beside their own rows.
        kept = np.logical_or.accumulate(used) & np.logical_or.accumulate(used[::-1])[::-1]
    header = None if at < 0 else heads[best][at]
    frame = grid_frame(path.name, header, columns, np.arange(len(body)) + at + 2, request, kept)
    frame.is_workbook, frame.notices = True, notices
    yield frame


def _sheets(path: Path, wanted: str | None) -> dict[str, list[list[object]]]:
    """Return the cells of the `wanted` sheet, or of every sheet, by the sheet's name."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [name for name in book.sheet_names if wanted is None or normal_form(name) == normal_form(wanted)]
            if not names:
                raise InputError(f"{path.name} has no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}.")
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            return {
                name: list(map(list, sheet.to_python(skip_empty_area=False, preserve_errors=True)))
                for name, sheet in sheets.items()
            }
    except CalamineError as error:
        raise ValueError(error) from None
