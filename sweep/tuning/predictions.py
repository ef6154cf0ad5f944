"""Predictions for a file of new rows."""

import io
from pathlib import Path

import numpy as np

from sweep.learners.model import Model
from sweep.tables import Schema, split_new_rows

COLUMN = "prediction"


class NewRows:
    """Reads the rows at once, so that a fault in them shows before a long search."""

    def __init__(self, source: Path, schema: Schema) -> None:
        self.inputs, others = split_new_rows(source, schema)
        self.carried = {name: np.asarray(cells) for name, cells in others.items() if name != COLUMN}
        """The columns that are not inputs, such as identifiers."""

    def predictions_csv(self, model: Model) -> bytes:
        """One row for each new row, in order."""
        import xarray as xr

        from sweep.analysis.output.formats import write_csv

        columns = self.carried | {COLUMN: model.predict(self.inputs)}
        # No column's name ends in a space, so this dimension is never taken for one.
        write_csv(xr.Dataset({name: ("row ", cells) for name, cells in columns.items()}), file := io.BytesIO())
        return file.getvalue()
