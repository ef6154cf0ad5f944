"""Reads a table's target column, as numbers or as classes."""

from typing import Literal, get_args

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.tables.encoding import Encoder

LearningTask = Literal["regression", "classification", "auto"]
MAX_LABEL = 1e50
MAX_CLASSES = 1000


class TargetColumn:
    """The target of a table. `declared` says whether the user or the column's own type made it categorical."""

    def __init__(self, encoder: Encoder, name: str, task: LearningTask, declared: bool) -> None:
        if task not in get_args(LearningTask):
            raise InputError(f"task = {task!r} is unknown. {suggest(task, get_args(LearningTask))}.")
        self.encoder, self.name = encoder, name
        self._class_names: Array | None = None
        if task == "regression":
            self._values = self._numbers()
        elif encoder.parser.is_boolean(name):
            self._class_names, self._values = np.array(["false", "true"], object), self._numbers()
        elif task == "classification" or declared or encoder.parser.is_text(name):
            remedy = f"As classes, a target may have at most {MAX_CLASSES:,}: name another column"
            self._class_names, self._values = encoder.categories(name, declared, MAX_CLASSES, remedy, fillable=False)
        else:
            self._values = self._numbers()

    def _numbers(self) -> Array:
        values = self.encoder.numbers(self.name, "The target has to be numeric: correct it", MAX_LABEL).astype(float)
        self.encoder.handle_missing(self.name, np.isnan(values), fillable=False)
        return values

    def labels(self) -> tuple[Array, tuple[str, ...] | None]:
        """Return the labels of the rows that were kept, and the names of their classes if they are classes.

        Call this after every column has been read, since any of them can drop rows.
        """
        values, source = self._values[self.encoder.kept], self.encoder.frame.source
        if len(values) < 2:
            raise InputError(f"{source} has {len(values)} usable row(s), which is too few. Give a longer table.")
        if values.min() == values.max():
            shown = f"{values[0]:g}" if self._class_names is None else repr(self._class_names[int(values[0])])
            raise InputError(f"The target {self.name!r} is constant ({shown}) in {source}. Name one that varies.")
        if self._class_names is None:
            return values, None
        present, codes = np.unique(values.astype(int), return_inverse=True)
        return codes, tuple(self._class_names[present])
