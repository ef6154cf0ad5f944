"""Finds the row of column names among the titles and notes above a table."""

import re
from collections.abc import Sequence

import numpy as np

from sweep.errors import InputError
from sweep.tables.columns.text import MISSING_NUMBER
from sweep.tables.frame import Request, from_end, name_form

_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")

NO_HEADER = "set header = false, and name the columns by position: 0, 1, 2, …, or -1 for the last"
ROWS_COMPARED = 100

TextRows = Sequence[Sequence[str]]


def _count_words(row: Sequence[str]) -> int:
    """Count the cells of a row that are neither empty nor numbers."""
    return sum(bool(cell.strip()) and not _NUMBER.fullmatch(cell) for cell in row)


def _could_be_header(row: Sequence[str]) -> bool:
    """Return whether a row has words, or counts up evenly as positions and years do."""
    filled = [cell.strip() for cell in row if cell.strip()]
    if _count_words(row) or filled == ["0", "1"]:
        return True
    steps = np.diff([float(cell) for cell in filled]) if all(map(str.isdecimal, filled)) else np.empty(0)
    return len(steps) > 1 and steps.min() == steps.max() > 0


def header_scores(rows: TextRows, request: Request) -> list[tuple[int, int]]:
    """Return, for each row, how many of the wanted names it has, and how many names in all."""
    names = {name_form(name) for name in request.wanted if from_end(name) is None}
    scores: list[tuple[int, int]] = []
    for row in rows:
        # Where the user says that there is a header, it may hold only numbers.
        may_match = _could_be_header(row) or (request.reading.header and not any(found for found, _ in scores))
        matches = len(names.intersection(map(name_form, row))) if may_match else 0
        scores.append((matches, sum(bool(cell.strip()) for cell in row) if matches else _count_words(row)))
    return scores


def find_header(source: str, rows: TextRows, request: Request) -> tuple[int, list[str]]:
    """Return the position of the header, which is the row with the most wanted names, and any notices about it."""
    scores = header_scores(rows, request)
    at = scores.index(max(scores))
    matches, width = scores[at]
    data_above = [n for n in range(at) if sum(bool(_NUMBER.fullmatch(cell)) for cell in rows[n]) > max(1, width / 2)]
    # New rows have a header if the training table had one, so for them the option is no remedy.
    option = "" if request.reading.header else f", or {NO_HEADER}"
    if not width or (data_above and not matches):
        raise InputError(
            f"{source} has no header with {request.wanted[0]!r}. Name the columns in a row above the data{option}."
        )
    if data_above:
        raise InputError(
            f"{source}, row {data_above[0] + 1} looks like data, but the header is below it, in row {at + 1}. "
            f"Move the header up, or delete what is above it{option}."
        )
    return at, [] if request.reading.header else _doubts(source, rows, at, bool(matches))


def _doubts(source: str, rows: TextRows, at: int, has_wanted: bool) -> list[str]:
    """Refuse a header that looks like the rows below it, and return a notice about one that only might be data."""
    below = [row for row in rows[at + 1 : at + 1 + ROWS_COMPARED] if len(row) == len(rows[at])]
    numbers, words, recurring = [], 0, 0
    for name, *cells in zip(rows[at], *below, strict=True):
        if _NUMBER.fullmatch(name):
            numbers.append(name.strip())
        elif name.strip() and name.strip().lower() not in MISSING_NUMBER:
            if name not in cells and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells):
                return []
            words, recurring = words + 1, recurring + (name in cells)
    if not below or (not numbers and (has_wanted or 2 * recurring <= words)):
        return []
    if recurring or not has_wanted or len(set(numbers)) < len(numbers):
        raise InputError(
            f"{source}, row {at + 1} looks like data, and not like the columns' names. If it is, {NO_HEADER}. "
            "If it does name the columns, set header = true."
        )
    return [f"Row {at + 1} was taken for the columns' names. If it is data, set header = false."]
