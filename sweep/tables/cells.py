"""Reads a column's cells as numbers or as categories, and refuses a cell that could mean two things."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.arrays import Array
from sweep.tables.arrow import among, matches, to_numpy
from sweep.tables.frame import ColumnCells, Frame

MISSING = ["", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"]
MISSING_NUMBER = [*MISSING, "none", "-", "–", "—", "."]
"""What marks a missing number. The extra marks do not count in text, where they are often real categories."""
LOOKS_NUMERIC = r"^[^\pL\pN]*\pN|\d[.,]\d|^\pL{1,3}\.?\s\d|\p{Sc}\s?\d"
"""Matches dates, times and amounts with a currency or unit, which become categories only if the user says so."""
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> str:
    """Return the regular expression for a number whose decimal mark is `mark`."""
    thousands = rf"[1-9]\d{{0,2}}([{OTHER_MARK[mark]} '’\x{{a0}}\x{{202f}}]\d{{3}})+"
    return rf"^[-+−]?((\d+|{thousands})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def category_names(cells: ColumnCells) -> tuple[Array, Array, Array]:
    """Return a column's distinct values as sorted text, each row's position among them, and which are missing."""
    if isinstance(cells, np.ndarray):
        cells = pa.array(cells.astype(str if cells.dtype.kind == "f" else np.int64))
    distinct = pc.unique(cells)
    # 1 and 1.0 are one category, as they are in a spreadsheet.
    texts = pc.replace_substring_regex(distinct.cast(pa.string()), r"^(-?\d+)\.0+$", r"\1")
    composed = [unicodedata.normalize("NFC", text) for text in texts.to_pylist()]
    names, positions = np.unique(np.array(composed, object), return_inverse=True)
    at = to_numpy(pc.index_in(cells, distinct))
    return names, positions[at], among(texts, MISSING)[at]


class NumberParser:
    """Reads numbers from the `used` columns of a frame. Unless `decimal` is given, it infers the mark from them all."""

    def __init__(self, frame: Frame, used: Sequence[str], decimal: str | None) -> None:
        self.frame, self.decimal = frame, decimal
        self.texts = {name: frame.columns[name] for name in used if not isinstance(frame.columns[name], np.ndarray)}
        self._valid_by_column: dict[str, dict[str, Array]] = {}

    def is_boolean(self, name: str) -> bool:
        """Return whether a column holds only true and false, apart from missing values."""
        if name not in self.texts:
            return name in self.frame.boolean
        return bool(among(pc.unique(self.texts[name]), [*MISSING, "true", "false"]).all())

    def is_text(self, name: str) -> bool:
        """Return whether a column holds words, and nothing that looks like a number."""
        if name not in self.texts or matches(self.texts[name][:1], LOOKS_NUMERIC).any():
            return False
        distinct = pc.unique(self.texts[name])
        wordless = among(distinct, [*MISSING_NUMBER, "true", "false"]).all()
        return not (wordless or matches(distinct, LOOKS_NUMERIC).any())

    def read(self, name: str, remedy: str) -> Array:
        """Return a column's numbers, with NaN where one is missing. `remedy` ends the error about any other cell."""
        cells = self.frame.columns[name]
        if isinstance(cells, np.ndarray):
            return cells
        if self.decimal == "." or (self.decimal is None and self.frame.points_are_decimal and not self._has_commas):
            with suppress(pa.ArrowInvalid):
                return to_numpy(cells.cast(pa.float64()))
        mark = self.decimal or self._mark(name)
        valid, truths = self._valid(name)[mark], among(cells, ["true", "false"])
        wrong = ~(valid | truths | among(cells, MISSING_NUMBER))
        if wrong.any():
            raise self.frame.fault(name, wrong, f"is not a number. {remedy}")
        digits = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), rf"[^-\deE{mark}]", "")
        plain = pc.if_else(valid, pc.replace_substring(digits, mark, "."), "nan")
        return np.where(truths, among(cells, ["true"]), to_numpy(plain.cast(pa.float64())))

    @cached_property
    def _has_commas(self) -> bool:
        return any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in self.texts.values())

    def _valid(self, name: str) -> dict[str, Array]:
        """Return, for each decimal mark, which cells are numbers when read with that mark."""
        if name not in self._valid_by_column:
            self._valid_by_column[name] = {
                mark: matches(self.texts[name], _number_pattern(mark)) for mark in OTHER_MARK
            }
        return self._valid_by_column[name]

    def _evidence(self, name: str) -> dict[str, Array]:
        """Return, for each mark that the column needs, which cells are numbers only with that mark."""
        valid = self._valid(name)
        only_with = {mark: valid[mark] & ~valid[other] for mark, other in OTHER_MARK.items()}
        return {mark: cells for mark, cells in only_with.items() if cells.any()}

    @cached_property
    def _file_marks(self) -> set[str]:
        """The decimal marks that some cell of the used columns needs."""
        return {mark for name in self.texts for mark in self._evidence(name)}

    def _mark(self, name: str) -> str:
        """Return a column's decimal mark, judging by its own cells first and then by the other columns."""
        evidence = self._evidence(name)
        if len(evidence) == 2:
            rarer = min(evidence.values(), key=np.count_nonzero)
            raise self.frame.fault(name, rarer, "has another decimal mark than the rest of its column. Correct it")
        marks = set(evidence) or self._file_marks
        if len(marks) == 1:
            return next(iter(marks))
        doubtful = self._valid(name)["."] & matches(self.texts[name], "," if self._trusts_points else "[.,]")
        if doubtful.any():
            complaint = 'could have decimals or thousands. Say which mark is the decimal one: decimal = "," or "."'
            raise self.frame.fault(name, doubtful, complaint)
        return "."

    @property
    def _trusts_points(self) -> bool:
        """Whether a point can be taken for the decimal mark although no cell proves it."""
        return self.frame.points_are_decimal and not self._file_marks
