"""Builds a frame from a grid of text, as a text file or a sheet of a workbook gives it."""

from collections.abc import Sequence
from functools import reduce
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow.compute as pc

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.tables.arrow import filled, from_numpy, matches
from sweep.tables.frame import NO_NAME, Frame, Request

HEAD_ROWS = 200
"""How many rows at the top of a file are searched for its header."""


def has_cells(columns: Sequence[Any], rows: int) -> Array:
    """Return which rows have a cell that is not empty."""
    return reduce(np.logical_or, map(filled, columns), np.zeros(rows, bool))


def grid_frame(
    source: str,
    header: Sequence[str] | None,
    columns: list[Any],
    row_numbers: Array,
    request: Request,
    kept: Array | None = None,
) -> Frame:
    """Build a frame of the `kept` rows below a header, which by default are those that are not empty.

    Empty columns without a name are left out. Without a header, the columns are named by position.
    """
    columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    # A spreadsheet that opens a file with the wrong separator, and saves it, leaves its own after the last column.
    while header and len(columns) > len(header) and matches(columns[-1], r"^[,;]*$").all():
        columns.pop()
    if kept is None:
        kept = has_cells(columns, len(row_numbers))
        if not kept.any():
            raise InputError(f"{source} has a header but no data rows. Save the table again.")
    if not kept.all():
        rows = from_numpy(np.flatnonzero(kept))
        columns = [cells.take(rows) for cells in columns]
    frame = Frame(source, row_numbers=row_numbers[kept], is_sheet=True, is_positional=header is None)
    wanted = set(map(str, request.wanted))
    if header is None:
        header = list(map(str, range(len(columns))))
        # A separator at the end of every line does not start a column.
        if len(columns) > 1 and header[-1] not in wanted and not filled(columns[-1]).any():
            columns.pop()
    for position, (name, cells) in enumerate(islice(zip_longest(header, columns), len(columns))):
        label = f"column {position + 1}"
        if name and not NO_NAME.fullmatch(name):
            frame.add(" ".join(name.split()), cells)
        elif label in wanted or filled(cells).any():
            frame.add(label, cells)
            frame.mark_unnamed(label)
            if name is None:
                complaint = f"lies beyond the header's {len(header)} names. Give every column a name"
                raise frame.fault(label, filled(cells), complaint)
    return frame
