"""A table's named columns, whatever file they came from, before their cells are interpreted."""

import reprlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.tables.options import Name

Cells = Any
"""One column: a NumPy vector of numbers, or an Arrow array of trimmed text without nulls."""
TRAINING_TABLE = "the training table"
NAMES_SHOWN = 40


def fold(name: object) -> str:
    """A name without its letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(eq=False)
class Frame:
    source: str
    """What messages call the table."""
    columns: dict[str, Cells] = field(default_factory=dict)
    matrices: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each matrix, which its name stands for."""
    default_inputs: list[str] | None = None
    categorical: set[str] = field(default_factory=set)
    """Columns whose own type says that they are categories."""
    unnamed: set[str] = field(default_factory=set)
    file_rows: Array | None = None
    """Each data row's number as a spreadsheet shows it."""
    points_are_decimal: bool = True
    """Whether 1.234 is a fraction where no other cell tells. Files with semicolons often write thousands so."""

    def add(self, name: str, cells: Cells) -> None:
        if name in self.columns:
            raise InputError(f"{self.source} has two columns named {name!r}. Rename one of them.")
        self.columns[name] = cells

    def find(self, key: str, names: Iterable[Name]) -> list[str]:
        """The columns that the option `key` means by `names`."""
        return list(dict.fromkeys(column for name in names for column in self._find(key, name)))

    def find_one(self, key: str, name: Name) -> str:
        if len(found := self._find(key, name)) != 1:
            raise InputError(f"{key} = {name!r} is {len(found)} columns of {self.source}. Name one, as {found[0]!r}.")
        return found[0]

    def _find(self, key: str, name: Name) -> list[str]:
        if isinstance(name, int | np.integer) and -len(self.columns) <= name < 0:
            return [list(self.columns)[name]]
        exact = str(name) in self.columns or str(name) in self.matrices
        matches = [str(name)] if exact else self._by_folded_name.get(fold(name), [])
        if len(matches) > 1:
            raise InputError(f"{key} = {name!r} could be any of {matches} in {self.source}. Match its letter case.")
        if not matches:
            parts = {column for columns in self.matrices.values() for column in columns}
            choices = [*self.matrices, *(column for column in self.columns if column not in parts)]
            if len(choices) > NAMES_SHOWN:
                choices = [*choices[: NAMES_SHOWN - 5], "…", *choices[-4:]]
            remedy = "Add that column" if key == TRAINING_TABLE else suggest(name, choices)
            raise InputError(f"{self.source} has no column {name!r}, which {key} names. {remedy}.")
        return self.matrices.get(matches[0], matches)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in [*self.columns, *self.matrices]:
            names.setdefault(fold(name), []).append(name)
        return names

    def fault(self, name: str, flagged: Array, complaint: str) -> InputError:
        """The message about the first of a column's `flagged` cells."""
        row, others = int(np.argmax(flagged)), np.count_nonzero(flagged) - 1
        place = f"data row {row} (counting from 0)" if self.file_rows is None else f"row {self.file_rows[row]}"
        cell = self.columns[name][row]
        value = cell.item() if isinstance(cell, np.generic) else cell.as_py()
        shown = "an empty cell" if value == "" else reprlib.repr(value)
        more = f" (and {others:,} more)" if others else ""
        return InputError(f"{self.source}, column {name!r}, {place}{more}: {shown} {complaint}.")
