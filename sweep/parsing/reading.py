"""The options for reading a table.

A workflow's table kernel, `sweep.tune` and the `sweep tune` command all take their options from the fields of
`Reading`. This module is outside `sweep.tables` so that they can do so without importing NumPy or Arrow.
"""

import json
import re
import shlex
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from numbers import Integral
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
        What to do about a missing value. "drop" leaves out its row. "fill" uses the column's mean over the training
        rows, or for text a category of its own, and leaves out a row that has no target.
    decimal : {".", ","}, optional
        The decimal mark.
    separator : str, optional
        The character between the cells of a text file. A space also stands for a run of spaces.
    header : bool, optional
        Whether a row names the columns. If not, they are named by position, from 0.
    date_format : str, optional
        How dates are written, in the codes of `strptime`, such as "%d/%m/%Y".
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
    header: bool | None = _option(None, "true|false", "Whether a row names the columns. If not, they are 0, 1, 2, …")
    date_format: str | None = _option(None, "FORMAT", "How the table's dates are written, such as %d/%m/%Y.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.metadata["lists_columns"] and value is not None:
                names = [value] if isinstance(value, str | Integral) else value
                plain = tuple(int(name) if isinstance(name, Integral) else str(name) for name in names)
                object.__setattr__(self, option.name, plain)
        if self.header is not None:
            if str(self.header).lower() not in ("true", "false"):
                raise InputError(f"header = {self.header!r} is unknown. Use true or false.")
            object.__setattr__(self, "header", str(self.header).lower() == "true")
        if self.sheet is not None:
            object.__setattr__(self, "sheet", str(self.sheet))
        if self.separator == r"\t":
            object.__setattr__(self, "separator", "\t")
        if self.missing not in ("refuse", "drop", "fill"):
            raise InputError(f'missing = {self.missing!r} is unknown. Use "refuse", "drop" or "fill".')
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal = {self.decimal!r} is not a decimal mark. Use "." or ",".')
        check_separator(self.separator)
        check_date_format(self.date_format)

    def __repr__(self) -> str:
        given = [option.name for option in fields(self) if getattr(self, option.name) != option.default]
        return f"Reading({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


READING_OPTIONS = {option.name: option for option in fields(Reading)}
"""The fields of `Reading`, by name."""
_QUOTED = r'"(?:[^"\\]|\\.)*"'


def check_separator(separator: str | None) -> None:
    """Refuse a character that cannot separate cells."""
    if separator not in (None, " ", "\t", *string.punctuation.replace('"', "")):
        raise InputError(f"separator = {separator!r} is not allowed. Use a space, a tab or one punctuation mark.")


def check_date_format(date_format: str | None) -> None:
    """Refuse a format that cannot read the dates that it writes."""
    if date_format is None or date_format == "ISO8601":
        return
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(date_format), date_format)
        is_usable = "%" in date_format
    except (ValueError, TypeError, re.error):
        is_usable = False
    if not is_usable:
        raise InputError(f'date_format = {date_format!r} is not a format. Write one such as "%d/%m/%Y".')


def setting(key: str, value: object) -> str:
    """Return an option with its value as a workflow writes it, for a message to offer as a remedy."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def as_flags(message: str, keys: Iterable[str] = (), **renamed: str) -> str:
    """Rewrite the settings in a message, such as missing = "drop", as a command's flags that a shell will take.

    The options of `Reading` are rewritten, and the further `keys`. `renamed` gives a key another flag than its own.
    """

    def flags(match: re.Match[str]) -> str:
        flag, value = renamed.get(match[1], match[1]).replace("_", "-"), json.loads(match[2], strict=False)
        words = [match[2]] if isinstance(value, bool) else value if isinstance(value, list) else [value]
        return " ".join(f"--{flag} {shlex.quote(word)}" for word in words)

    value = rf"true\b|false\b|{_QUOTED}|\[{_QUOTED}(?:, {_QUOTED})*\]"
    return re.sub(rf"\b({'|'.join([*READING_OPTIONS, *keys])}) = ({value})", flags, message)
