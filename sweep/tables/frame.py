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
from sweep.parsing.reading import Name

ColumnCells = Any
"""The cells of one column: a NumPy vector of numbers, or an Arrow array of trimmed text without nulls."""
TRAINING_TABLE = "the training table"
"""What messages say in place of an option's name, where new rows lack a column."""
NAMES_SHOWN = 40


def normal_form(name: object) -> str:
    """Return a name in a form that does not depend on its letter case, spacing or Unicode composition."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


@dataclass(eq=False)
class Frame:
    """The named columns of a table, with what the file's format says about them."""

    source: str
    """What messages call the table."""
    columns: dict[str, ColumnCells] = field(default_factory=dict)
    matrices: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns of each matrix. An option can give the matrix's name to mean them all."""
    objects: dict[str, Array] = field(default_factory=dict)
    """The original cells of each column of Python objects other than text. `columns` holds them as text or numbers."""
    default_inputs: list[str] | None = None
    """The input columns where the user names none. None means every column but the target."""
    categorical: set[str] = field(default_factory=set)
    """Columns whose own type says that they are categories."""
    boolean: set[str] = field(default_factory=set)
    """Columns whose own type says that they are true or false."""
    unnamed: set[str] = field(default_factory=set)
    """Columns that have values but no name in the header, and so were named by position."""
    file_rows: Array | None = None
    """Each data row's number as a spreadsheet shows it."""
    points_are_decimal: bool = True
    """Whether 1.234 is a fraction where no other cell tells. Files with semicolons often write thousands so."""

    def add(self, name: str, cells: ColumnCells) -> None:
        if name in self.columns:
            raise InputError(f"{self.source} has two columns named {name!r}. Rename one of them.")
        self.columns[name] = cells
        if isinstance(cells, np.ndarray) and cells.dtype == bool:
            self.boolean.add(name)

    def as_objects(self, name: str) -> Array:
        """Return a column as a vector of Python objects."""
        if name in self.objects:
            return self.objects[name]
        cells = self.columns[name]
        return cells.astype(object) if isinstance(cells, np.ndarray) else np.array(cells.to_pylist(), object)

    def find(self, key: str, names: Iterable[Name]) -> list[str]:
        """Return the columns that the option `key` means by `names`."""
        return list(dict.fromkeys(column for name in names for column in self._find(key, name)))

    def find_one(self, key: str, name: Name) -> str:
        """Return the one column that the option `key` means by `name`."""
        found = self._find(key, name)
        if len(found) != 1:
            raise InputError(f"{key} = {name!r} is {len(found)} columns of {self.source}. Name one, as {found[0]!r}.")
        return found[0]

    def _find(self, key: str, name: Name) -> list[str]:
        if isinstance(name, int | np.integer) and -len(self.columns) <= name < 0:
            return [list(self.columns)[name]]
        exact = str(name) in self.columns or str(name) in self.matrices
        matches = [str(name)] if exact else self._by_normal_form.get(normal_form(name), [])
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
    def _by_normal_form(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in [*self.columns, *self.matrices]:
            names.setdefault(normal_form(name), []).append(name)
        return names

    def fault(self, name: str, flagged: Array, complaint: str) -> InputError:
        """Return the error about the first of a column's `flagged` cells, which names its row and its value."""
        row, others = int(np.argmax(flagged)), np.count_nonzero(flagged) - 1
        place = f"data row {row} (counting from 0)" if self.file_rows is None else f"row {self.file_rows[row]}"
        cell = self.columns[name][row]
        value = cell.item() if isinstance(cell, np.generic) else cell.as_py()
        shown = "an empty cell" if value == "" else reprlib.repr(value)
        more = f" (and {others:,} more)" if others else ""
        return InputError(f"{self.source}, column {name!r}, {place}{more}: {shown} {complaint}.")
