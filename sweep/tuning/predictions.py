"""Predictions for a file of new rows."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sweep.errors import InputError
from sweep.tables import Schema, read_new_rows
from sweep.tables.sources import open_frame
from sweep.tuning.model import Model

COLUMN = "prediction"


class Predictions:
    """Reads the new rows and checks the destination at once, so that a fault in either shows before a long search."""

    def __init__(self, source: Path, schema: Schema, out: Path, protected: Iterable[Path]) -> None:
        self.out = out = out.expanduser()
        self.inputs = read_new_rows(source, schema)
        if out.suffix.lower() != ".csv":
            raise InputError(f"Predictions are written as CSV, and {out} has another extension. End it in .csv.")
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: it is a folder, or its folder does not exist. Give another path.")
        if out.exists() and any(out.samefile(path.expanduser()) for path in (source, *protected)):
            raise InputError(f"{out} is one of the tables being read, and would be overwritten. Give another path.")
        names = [column.name for column in schema.columns]
        frame = open_frame(source, names, replace(schema.reading, sheet=None))
        left_out = {COLUMN, *frame.find("the training table", names)}
        self.carried = {name: np.asarray(cells) for name, cells in frame.columns.items() if name not in left_out}
        """The columns that are not inputs, such as identifiers."""

    def write(self, model: Model) -> None:
        """Put the file in place whole: one row for each new row, in order."""
        import xarray as xr

        from sweep.analysis.rows import write_csv

        columns = self.carried | {COLUMN: model.predict(self.inputs)}
        # No column's name ends in a space, so this dimension is never taken for one.
        rows = xr.Dataset({name: ("row ", cells) for name, cells in columns.items()})
        try:
            with TemporaryDirectory(".partial", ".predictions-", self.out.parent) as folder:
                with (staged := Path(folder, self.out.name)).open("wb") as file:
                    write_csv(rows, file)
                staged.replace(self.out)
        except OSError as error:
            raise InputError(f"Cannot write {self.out}: {error.strerror}. Give another path.") from None
