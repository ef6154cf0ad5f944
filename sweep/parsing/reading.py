"""The options for reading a table.

A workflow's table kernel, `sweep.tune` and the `sweep tune` command all take their options from the fields of
`Reading`. This module is outside `sweep.tables` so that they can do so without importing NumPy or Arrow.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sweep.errors import InputError

Name = str | int
"""A column's name, in any letter case. The columns of a bare matrix are named by position."""


def _option(default: Any, metavar: str, summary: str) -> Any:
    """Declare an option that takes one value, with the words that `--help` shows for it."""
    return field(default=default, metadata={"metavar": metavar, "help": summary, "lists_columns": False})


def _columns_option(default: Any, summary: str) -> Any:
    """Declare an option that takes a list of columns."""
    return field(default=default, metadata={"metavar": "COLUMN", "help": summary, "lists_columns": True})


@dataclass(frozen=True, repr=False)
class Reading:
    """The options for reading a table. One that is left at None is worked out from the file.

    Parameters
    ----------
    inputs : list of str or int, optional
        The input columns. The default is the matrices of an .npz file, or else every column but the target.
    ignore : list of str or int
        The columns that are not inputs.
    categories : list of str or int
        The columns to encode one-hot, whatever they hold. Text with few distinct values is encoded so anyway.
    missing : {"refuse", "drop", "fill"}
        What to do about a missing value. "drop" leaves out its row. "fill" uses the column's mean, or for text a
        category of its own.
    decimal : {".", ","}, optional
        The decimal mark.
    separator : str, optional
        The character between the cells of a text file.
    encoding : str, optional
        The encoding of a text file, such as "cp1251".
    sheet : str, optional
        The sheet of a workbook.

    Examples
    --------
    >>> from sweep.tables import Reading
    >>> Reading(ignore="id", missing="drop")
    Reading(ignore=('id',), missing='drop')
    """

    inputs: Sequence[Name] | None = _columns_option(None, "Use only these columns as inputs. Repeatable.")
    ignore: Sequence[Name] = _columns_option((), "Do not use this column as an input. Repeatable.")
    categories: Sequence[Name] = _columns_option((), "Encode this column one-hot. Repeatable.")
    missing: Literal["refuse", "drop", "fill"] = _option(
        "refuse", "refuse|drop|fill", "What to do about missing values. [default: refuse]"
    )
    decimal: Literal[".", ","] | None = _option(None, ".|,", "The table's decimal mark.")
    separator: str | None = _option(None, "CHARACTER", "What separates the table's cells.")
    encoding: str | None = _option(None, "NAME", "The table's text encoding.")
    sheet: str | None = _option(None, "NAME", "The workbook's sheet.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.metadata["lists_columns"] and isinstance(value, Name):
                object.__setattr__(self, option.name, (value,))
        if self.missing not in ("refuse", "drop", "fill"):
            raise InputError(f'missing = {self.missing!r} is unknown. Use "refuse", "drop" or "fill".')
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal = {self.decimal!r} is not a decimal mark. Use "." or ",".')
        if self.separator not in (None, " ", "\t", *string.punctuation.replace('"', "")):
            raise InputError(
                f"separator = {self.separator!r} is not allowed. Use a space, a tab or one punctuation mark."
            )

    def __repr__(self) -> str:
        given = [option.name for option in fields(self) if getattr(self, option.name) != option.default]
        return f"Reading({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


READING_OPTIONS = {option.name: option for option in fields(Reading)}
"""The fields of `Reading`, by name."""
