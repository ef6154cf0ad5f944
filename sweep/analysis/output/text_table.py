"""A dataset as aligned columns for a terminal."""

import math
from collections.abc import Iterable
from math import prod
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import xarray as xr

from sweep.analysis.engine.lazy import regions
from sweep.analysis.output.batches import batches, row_order
from sweep.analysis.selection.selecting import describe

TABLE_ROWS = 2000


def write_table(data: xr.Dataset, file: BinaryIO) -> None:
    """Aligned columns, under a line with the coordinates that do not vary. It stops after TABLE_ROWS rows."""
    sizes = row_order(data)
    total = prod(sizes.values())
    head = data.isel(next(regions(sizes, TABLE_ROWS), {}))
    frame = pa.concat_tables(batches(head)).to_pandas()
    headings = data.attrs.get("headings", ())
    constant = [name for name in frame if name in data.coords and len(pd.unique(data[name].values.ravel())) == 1]
    if total == len(frame):
        constant += ["trials"] * ("trials" in frame and frame.trials.nunique() == 1)
        frame = frame.drop(columns=[n for h in headings if (n := f"{h}_lower") in frame and frame[n].isna().all()])
    fixed = {name: value for name in constant if pd.notna(value := frame[name].tolist()[0])}
    frame = frame.drop(columns=constant).rename(columns={f"{h}_upper_ratio": f"{h}_ratio" for h in headings})
    exact = [name for name in data.coords if not str(name).endswith("_wanted")]
    lines = [describe(fixed)] * bool(fixed) + [aligned(frame, exact, headings)]
    if total > len(frame):
        lines.append(f"{total - len(frame):,} more rows. Narrow them with --sel, or get all with --format csv.")
    file.write("".join(f"{line}\n" for line in lines).encode())


def aligned(frame: pd.DataFrame, exact: Iterable[Any] = (), headings: Iterable[str] = ()) -> str:
    """A frame as text. `exact` columns keep the digits that select them, and `<heading>_<part>` share a heading."""
    if frame.empty:
        return "No rows."
    headings, previous = sorted(headings, key=len, reverse=True), ""
    titles, lines = "", [""] * (len(frame) + 1)
    for name in frame:
        heading = next((h for h in headings if name.startswith(f"{h}_")), "")
        cells = [
            name.removeprefix(f"{heading}_"),
            *(_cell(v, 12 if name in exact else 4) for v in frame[name].tolist()),
        ]
        if heading != previous:
            start = max(len(titles), len(lines[0]))
            titles, lines = f"{titles:<{start}}| {heading} ", [f"{line:<{start}}| " for line in lines]
        justify, width = str.rjust if frame[name].dtype.kind in "if" else str.ljust, max(map(len, cells))
        lines = [f"{line}{justify(cell, width)}  " for line, cell in zip(lines, cells, strict=True)]
        previous = heading
    return "\n".join(line.rstrip() for line in [titles] * bool(titles) + lines)


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and not math.isnan(value):
        return f"{value:.{digits}g}"
    return "-" if pd.isna(value) or value == "" else str(value)
