"""Reads a column's cells as categories, and matches those of new rows to the training table's."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.tables.arrow import to_numpy
from sweep.tables.columns.text import MISSING
from sweep.tables.frame import ColumnCells, normal_form

_WHOLE_NUMBER = re.compile(r"^(-?[0-9]+)\.0+$")


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's distinct values as sorted text, and each row's position among them."""

    names: Array
    positions: Array

    @classmethod
    def of(cls, cells: ColumnCells) -> Self:
        """Find a column's categories. All the marks of a missing value are one, which is named after the first."""
        if isinstance(cells, np.ndarray):
            distinct, at = np.unique(cells, return_inverse=True)
            texts = distinct.astype(np.uint8 if cells.dtype == bool else cells.dtype).astype(str).tolist()
        else:
            encoded = (cells.combine_chunks() if hasattr(cells, "chunks") else cells).dictionary_encode()
            texts, at = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
        # 1 and 1.0 are one category, as they are in a spreadsheet.
        texts = [_WHOLE_NUMBER.sub(r"\1", unicodedata.normalize("NFC", text)) for text in texts]
        mark = min(filter(is_missing, texts), default="")
        merged = np.array([mark if is_missing(text) else text for text in texts], object)
        names, positions = np.unique(merged, return_inverse=True)
        return cls(names, positions[at])

    @property
    def missing(self) -> Array:
        """Which rows have no value."""
        return np.array([is_missing(name) for name in self.names], bool)[self.positions]

    def other_spelling(self) -> tuple[Array, str] | None:
        """Return the rows of a category that is another spelling of a more common one, and that one's name."""
        commonest: dict[str, int] = {}
        for at in np.argsort(-np.bincount(self.positions, minlength=len(self.names)), kind="stable"):
            if not is_missing(self.names[at]):
                usual = commonest.setdefault(_spelling(self.names[at]), at)
                if usual != at:
                    return self.positions == at, self.names[usual]
        return None

    def codes(self, levels: Sequence[str]) -> Array:
        """Return each row's position among `levels`, or -1 if it is none of them, however it is written."""
        exact = {level: position for position, level in enumerate(levels)}
        by_meaning: dict[object, int] = {}
        if not all(name in exact for name in self.names):
            for level, position in exact.items():
                meaning = _meaning(level)
                by_meaning[meaning] = -1 if meaning in by_meaning else position
        codes = [exact[name] if name in exact else by_meaning.get(_meaning(name), -1) for name in self.names]
        return np.array(codes, int)[self.positions]


def is_missing(name: str) -> bool:
    """Return whether a category's name is a mark of a missing value."""
    return name.lower() in MISSING


def _spelling(name: str) -> str:
    """Return a name without regard to its letter case, spacing or a final point."""
    return normal_form(name).rstrip(".\0")


def _meaning(name: str) -> object:
    """Return a key that is the same for the ways in which different kinds of file write one value."""
    if is_missing(name):
        return None
    text = _spelling(name).removesuffix(" 00:00:00")
    with suppress(InvalidOperation):
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
        if number.is_finite():
            return number
    return text
