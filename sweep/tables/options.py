"""What a user can say about a table to settle what the file leaves open."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sweep.errors import InputError

Name = str | int
"""A column's name, in any letter case. The columns of a bare matrix are named by position."""


@dataclass(frozen=True)
class Reading:
    """The options of `read_table`. Those left at None are worked out from the file."""

    inputs: Sequence[Name] | None = None
    """The input columns. By default the matrices of an .npz file, or else every column but the target."""
    ignore: Sequence[Name] = ()
    """Columns that are not inputs."""
    categories: Sequence[Name] = ()
    """Columns to encode one-hot whatever they hold. Plain text with few distinct values needs no mention."""
    missing: Literal["refuse", "drop", "fill"] = "refuse"
    """"drop" leaves out rows with a missing value. "fill" takes a column's mean, or a category of its own."""
    decimal: Literal[".", ","] | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for key in ("inputs", "ignore", "categories"):
            if isinstance(names := getattr(self, key), Name):
                object.__setattr__(self, key, (names,))
        if self.missing not in ("refuse", "drop", "fill"):
            raise InputError(f'missing = {self.missing!r} is unknown. Use "refuse", "drop" or "fill".')
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal = {self.decimal!r} is not a decimal mark. Use "." or ",".')
        if self.separator not in (None, " ", "\t", *string.punctuation.replace('"', "")):
            raise InputError(
                f"separator = {self.separator!r} is not allowed. Use a space, a tab or one punctuation mark."
            )
