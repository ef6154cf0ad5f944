"""Writing a dataset's rows as CSV or JSON, and the writer for each of a query's formats."""

import json
import math
import re
from typing import Any, BinaryIO

import pyarrow as pa
import xarray as xr
from pyarrow import csv

from sweep.analysis.output.batches import batches
from sweep.analysis.output.text_table import write_table

FORMULA = re.compile(r"^(?![+-]\d+\.?\d*$)(?=\s*[=+\-@]|[\t\r])")
"""The pattern that matches the start of text that a spreadsheet would run as a formula. A signed number is harmless."""


def write_csv(data: xr.Dataset, file: BinaryIO) -> None:
    """Write the dataset as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    for number, table in enumerate(batches(data)):
        columns = [_escape_formulas(column) if column.type == pa.string() else column for column in table.columns]
        safe = pa.table(columns, names=[FORMULA.sub("'", name) for name in table.column_names])
        csv.write_csv(safe, file, csv.WriteOptions(include_header=number == 0))


def _escape_formulas(column: Any) -> Any:
    """Put an apostrophe before each value of a text column that a spreadsheet would take for a formula."""
    encoded = column.combine_chunks().dictionary_encode()
    labels = [FORMULA.sub("'", label) for label in encoded.dictionary.to_pylist()]
    return pa.array(labels, pa.string()).take(encoded.indices)


def write_json(data: xr.Dataset, file: BinaryIO) -> None:
    """Write the dataset as a JSON list, with one object for each row."""
    separator = "\n"
    file.write(b"[")
    for table in batches(data):
        for row in table.to_pylist():
            file.write(f"{separator}{json.dumps(strict_json(row))}".encode())
            separator = ",\n"
    file.write(b"\n]\n")


def strict_json(value: Any) -> Any:
    """Return plain data with each NaN as None and each infinity as "Infinity" or "-Infinity", which JSON needs."""
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
