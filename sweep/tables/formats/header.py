"""Finds the row of column names among the titles and notes above a table."""

import re
from collections.abc import Sequence

import numpy as np

from sweep.errors import InputError
from sweep.parsing.reading import Name
from sweep.tables.frame import normal_form

_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")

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


def header_scores(rows: TextRows, wanted: Sequence[Name]) -> list[tuple[int, int]]:
    """Return, for each row, how many of the `wanted` names it has, and how many names in all."""
    names, scores = set(map(normal_form, wanted)), []
    for row in rows:
        matches = len(names.intersection(map(normal_form, row))) if _could_be_header(row) else 0
        scores.append((matches, sum(bool(cell.strip()) for cell in row) if matches else _count_words(row)))
    return scores


def find_header(source: str, rows: TextRows, wanted: Sequence[Name]) -> int:
    """Return the position of the header, which is the row with the most `wanted` names."""
    scores = header_scores(rows, wanted)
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
