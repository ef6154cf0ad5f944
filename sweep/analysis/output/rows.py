"""A dataset as rows, a bounded number at a time, and those rows as text."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from math import prod
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from pyarrow import csv

from sweep.analysis.engine.derived import regions
from sweep.analysis.engine.selection import describe
from sweep.arrays import blocks
from sweep.store.variables import MAP

BATCH_ROWS, READ_VALUES = 2**17, 2**23
TABLE_ROWS = 2000
FORMULA = re.compile(r"^(?![+-]\d+\.?\d*$)(?=\s*[=+\-@]|[\t\r])")
"""The start of text that a spreadsheet would run. A signed number is harmless."""


def batches(data: xr.Dataset) -> Iterator[pa.Table]:
    """One row for each point of the dataset, with its coordinates and then its variables. NaN becomes null."""
    sizes = _sizes(data)
    if 0 in sizes.values():
        yield _table(data, sizes)
        return
    for region in _reads(data, sizes):
        piece = data.isel(region).compute()
        for part in regions(_sizes(piece), BATCH_ROWS):
            yield _table(rows := piece.isel(part), _sizes(rows))


def _sizes(data: xr.Dataset) -> dict[Any, int]:
    return {dim: data.sizes[dim] for dim in dict.fromkeys([*MAP, *data.dims]) if dim in data.dims}


def _reads(data: xr.Dataset, sizes: Mapping[Any, int]) -> Iterator[dict[Any, slice]]:
    """Regions in the order of the rows, unless that would read each stored chunk many times over."""
    chunked = {dim: max(chunks) for v in data.variables.values() for dim, chunks in v.chunksizes.items()}
    rows = READ_VALUES // max(len(data.data_vars), 4)
    if not chunked or prod(sizes.values()) <= rows * sizes.get("kernel", 1):
        return regions(sizes, rows if chunked else BATCH_ROWS)
    steps = {dim: chunked.get(dim, 1) for dim in sizes} | {"noise_var": 1}
    for dim in (dim for dim in ("noise_var", "trial") if dim in sizes):
        steps[dim] = min(steps[dim] * max(rows // prod(steps.values()), 1), sizes[dim])
    return (dict(zip(sizes, b, strict=True)) for b in blocks(list(sizes.values()), [steps[dim] for dim in sizes]))


def _table(data: xr.Dataset, sizes: Mapping[Any, int]) -> pa.Table:
    columns = {}
    for name in dict.fromkeys([*(axis for axis in MAP if axis in data.coords), *data.coords, *data.data_vars]):
        variable = data.variables[name]
        if "flag_meanings" in variable.attrs:
            labels, codes = variable.attrs["flag_meanings"].split(), variable
        elif variable.dtype.kind in "OUT":
            labels = variable.values.ravel().tolist()
            codes = xr.Variable(variable.dims, np.arange(variable.size).reshape(variable.shape))
        else:
            columns[name] = pa.array(variable.set_dims(sizes).values.ravel(), from_pandas=True)
            continue
        columns[name] = pa.array(labels, pa.string()).take(codes.set_dims(sizes).values.ravel())
    return pa.table(columns)


def write_csv(data: xr.Dataset, file: BinaryIO) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    for number, table in enumerate(batches(data)):
        columns = [_inert(column) if column.type == pa.string() else column for column in table.columns]
        safe = pa.table(columns, names=[FORMULA.sub("'", name) for name in table.column_names])
        csv.write_csv(safe, file, csv.WriteOptions(include_header=number == 0))


def _inert(column: Any) -> Any:
    encoded = column.combine_chunks().dictionary_encode()
    labels = [FORMULA.sub("'", label) for label in encoded.dictionary.to_pylist()]
    return pa.array(labels, pa.string()).take(encoded.indices)


def write_json(data: xr.Dataset, file: BinaryIO) -> None:
    """A list with one object for each row."""
    separator = "\n"
    file.write(b"[")
    for table in batches(data):
        for row in table.to_pylist():
            file.write(f"{separator}{json.dumps(strict_json(row))}".encode())
            separator = ",\n"
    file.write(b"\n]\n")


def strict_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null, and the text "Infinity" or "-Infinity"."""
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def write_table(data: xr.Dataset, file: BinaryIO) -> None:
    """Aligned columns, under a line with the coordinates that do not vary. It stops after TABLE_ROWS rows."""
    sizes = _sizes(data)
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


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
