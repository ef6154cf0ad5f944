"""Predicts a file of new rows, for `sweep tune --predict`."""

import io
from pathlib import Path

import numpy as np

from sweep.learners.model import Model
from sweep.tables import Schema, split_new_rows

COLUMN = "prediction"


class NewRows:
    """The rows to predict. They are read before the search starts, so that a fault in them shows at once."""

    def __init__(self, source: Path, schema: Schema) -> None:
        self.inputs, others = split_new_rows(source, schema)
        self.other_columns = {name: np.asarray(cells) for name, cells in others.items() if name != COLUMN}
        """The columns that are not inputs, such as identifiers, which are copied to the output."""

    def predictions_csv(self, model: Model) -> bytes:
        """Return a CSV file with the other columns and the prediction of each new row, in order."""
        import xarray as xr

        from sweep.analysis.output.formats import write_csv

        columns = self.other_columns | {COLUMN: model.predict(self.inputs)}
        file = io.BytesIO()
        # No column's name ends in a space, so the name of this dimension cannot clash with one.
        write_csv(xr.Dataset({name: ("row ", cells) for name, cells in columns.items()}), file)
        return file.getvalue()
