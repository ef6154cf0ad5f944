"""Writes the predictions for new rows as a CSV file, a batch at a time."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sweep.arrays import Array
from sweep.destination import staged
from sweep.spreadsheets import escape_formulas
from sweep.tables.arrow import from_numpy, from_texts
from sweep.tables.new_rows import Batch


def write_predictions(batches: Iterable[tuple[Batch, Mapping[str, Array]]], path: Path) -> None:
    """Write each batch of new rows, with its columns that are not inputs and then its predicted columns.

    The file appears whole or not at all. A column of the new rows that has the name of a predicted one is replaced.
    """
    with staged(path) as draft, draft.open("wb") as file:
        for number, (batch, predicted) in enumerate(batches):
            columns = {name: cells for name, cells in batch.others.items() if name not in predicted} | dict(predicted)
            names = escape_formulas(from_texts(list(columns))).to_pylist()
            table = pa.Table.from_arrays(list(map(_as_arrow, columns.values())), names)
            csv.write_csv(table, file, csv.WriteOptions(include_header=number == 0))


def _as_arrow(cells: Any) -> Any:
    if not isinstance(cells, np.ndarray):
        return escape_formulas(cells)
    if cells.dtype.kind in "iuf":
        return from_numpy(cells)
    return pa.array(cells) if cells.dtype == bool else escape_formulas(from_texts(list(map(str, cells))))
