"""Reads a column's cells as numbers, and refuses a cell that could mean two things."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.arrays import Array
from sweep.tables.arrow import matches, to_numpy
from sweep.tables.columns.text import MISSING, MISSING_NUMBER, Block, text_columns
from sweep.tables.frame import Frame
from sweep.tables.schema import Column, DecimalMark

OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
TRUTHS = ("true", "false")
_SPACE = r"[ \x{a0}\x{202f}]"
_CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}|(?:[A-Z]{{3}}|kr|Rs|Fr)\.?{_SPACE}"
_UNIT = r"[%‰°\p{Sc}\pL][%°/²³.\p{Sc}\pL]*"
_DIGITS = r"[-+−]?[.,]?\d(?:[\d.,'’ \x{a0}\x{202f}]*\d)?"
AMOUNT = rf"^([-+−]?)({_CURRENCY})?{_SPACE}*({_DIGITS}){_SPACE}*({_UNIT})?$"
"""Matches a number with a currency before it or a unit after it. The groups are sign, currency, digits and unit."""
CODE = r"^\d+\pL+$"
"""Matches labels such as 4wd and 1st, which could also be amounts with a unit."""
MOST_CODES = 12
"""A column with more distinct values of the form `CODE` is taken to hold amounts in several units."""


class NumberParser:
    """Reads numbers from the `used` columns of a frame. Unless `decimal` is given, it infers the mark from them all.

    For new rows, `known` has the training table's columns, by their names in this frame. `is_same_dialect` says
    whether the two tables have the same separator.
    """

    def __init__(
        self,
        frame: Frame,
        used: Sequence[str],
        decimal: DecimalMark | None,
        known: Mapping[str, Column] | None = None,
        is_same_dialect: bool = True,
    ) -> None:
        self.frame, self.decimal, self.known, self.is_same_dialect = frame, decimal, known or {}, is_same_dialect
        self.texts = text_columns({name: frame.columns[name] for name in used if not frame.is_numeric(name)})
        self._plain_numbers: dict[str, Array | None] = {}

    def is_boolean(self, name: str) -> bool:
        """Return whether a column holds only true and false, apart from missing values."""
        if name not in self.texts:
            return name in self.frame.boolean
        return bool(self.texts[name].among((*MISSING, *TRUTHS)).all())

    def is_plain(self, name: str) -> bool:
        """Return whether a column holds only numbers that are written as a program writes them."""
        return name not in self.texts or self._plain(name) is not None

    def is_text(self, name: str) -> bool:
        """Return whether a column holds labels: under half of its cells, and of its distinct values, are numbers."""
        if self.is_plain(name):
            return False
        text = self.texts[name]
        present = ~text.among(MISSING_NUMBER)
        if not (present & ~text.among(TRUTHS)).any():
            return False
        numeric = self._valid(name, ".") | self._valid(name, ",")
        if not numeric.any():
            return True
        codes = numeric & text.matches(CODE)
        has_one_unit = (numeric == present).all() and np.ptp(text.each(_symbol_numbers)[present]) == 0
        if not has_one_unit and len(np.unique(text.positions[codes])) <= MOST_CODES:
            numeric &= ~codes
        values, numeric_values = (len(np.unique(text.positions[cells])) for cells in (present, numeric))
        return bool(2 * numeric.sum() < present.sum() and 2 * numeric_values < values)

    def read(self, name: str, remedy: str) -> tuple[Array, Column]:
        """Return a column's numbers, with NaN where one is missing, and how they are written.

        `remedy` ends the error about any other cell.
        """
        column = self.known.get(name, Column(name))
        if name not in self.texts:
            self._refuse_bare_percentages(name, column, ~np.isnan(self.frame.columns[name]))
            return self.frame.columns[name], column
        if (values := self._plain(name)) is not None:
            self._refuse_bare_percentages(name, column, ~np.isnan(values))
            return values, replace(column, decimal=".") if self._has_points else column
        text = self.texts[name]
        found = self.decimal or self._mark(name)
        values, truths = text.each(_values, found or "."), text.among(TRUTHS)
        valid = ~np.isnan(values)
        wrong = ~(valid | truths | text.among(MISSING_NUMBER))
        if wrong.any():
            raise self.frame.fault(name, wrong, f"is not a number. {remedy}")
        symbol = self._symbol(name, valid, remedy)
        values = np.where(truths, text.among(("true",)), values)
        return values, replace(column, decimal=found, symbol=symbol)

    def read_leniently(self, name: str) -> Array:
        """Return a column's numbers as they are most likely meant, with NaN for every other cell."""
        if name not in self.texts:
            return self.frame.columns[name].astype(float)
        marks = set(self._evidence(name)) or self._file_marks
        return self.texts[name].each(_values, self.decimal or ("," if marks == {","} else "."))

    def _plain(self, name: str) -> Array | None:
        """Return a column's numbers if Arrow can convert them as they stand, which is quickest."""
        if name not in self._plain_numbers:
            self._plain_numbers[name] = None
            remembered = self._remembered(name)
            expects_points = remembered == "." if remembered else self.frame.points_are_decimal
            if self.decimal == "." or (self.decimal is None and expects_points and not self._has_commas):
                with suppress(pa.ArrowInvalid):
                    self._plain_numbers[name] = to_numpy(self.texts[name].cells.cast(pa.float64()))
        return self._plain_numbers[name]

    def _symbol(self, name: str, valid: Array, remedy: str) -> str:
        """Return the one currency or unit of a column's `valid` cells, or "" if they have none."""
        text = self.texts[name]
        symbols, numbers = text.block.result(_symbols)[0], text.each(_symbol_numbers)
        found, counts = np.unique(numbers[valid], return_counts=True)
        by_count = [symbols[number] for number in found[np.argsort(-counts, kind="stable")]]
        symbol = self.known[name].symbol if name in self.known else next(iter(by_count), "")
        allowed = {symbol}
        if name in self.known:
            bare = np.isin(numbers, [number for number in found if not symbols[number]])
            self._refuse_bare_percentages(name, self.known[name], valid & bare)
            allowed.add("")
        wrong = valid & np.isin(numbers, [number for number in found if symbols[number] not in allowed])
        if wrong.any():
            others = "the training table's column" if name in self.known else "the rest of its column"
            complaint = f"is not in {symbol!r}, as {others} is" if symbol else f"is not a number like {others}"
            raise self.frame.fault(name, wrong, f"{complaint}. {remedy}")
        return symbol

    def _refuse_bare_percentages(self, name: str, column: Column, bare: Array) -> None:
        """Refuse 5 where the training table had 5%. A workbook holds a percentage as a fraction, so it is not bare."""
        if column.symbol == "%" and not self.frame.is_workbook and bare.any():
            complaint = "could be a percentage or a fraction. Write it with %, as the training table does"
            raise self.frame.fault(name, bare, complaint)

    @cached_property
    def _has_commas(self) -> bool:
        return self._has(",")

    @cached_property
    def _has_points(self) -> bool:
        return self._has(".")

    def _has(self, mark: str) -> bool:
        return any(pc.any(pc.match_substring(text.cells, mark)).as_py() for text in self.texts.values())

    def _valid(self, name: str, mark: DecimalMark) -> Array:
        """Return which cells are numbers when read with the decimal `mark`."""
        return self.texts[name].each(_is_number, mark)

    def _evidence(self, name: str) -> dict[DecimalMark, Array]:
        """Return, for each mark that the column needs, which cells are numbers only with that mark."""
        only_with = {mark: self._valid(name, mark) & ~self._valid(name, other) for mark, other in OTHER_MARK.items()}
        return {mark: cells for mark, cells in only_with.items() if cells.any()}

    @cached_property
    def _file_marks(self) -> set[DecimalMark]:
        """The decimal marks that some cell of the used columns needs."""
        return {mark for name in self.texts for mark in self._evidence(name)}

    def _remembered(self, name: str) -> DecimalMark | None:
        return self.known[name].decimal if name in self.known else None

    @cached_property
    def _contradicts_training(self) -> bool:
        """Whether some cell needs another decimal mark than its column had in the training table."""
        remembered = {name: self._remembered(name) for name in self.texts}
        return any(mark and OTHER_MARK[mark] in self._evidence(name) for name, mark in remembered.items())

    def _mark(self, name: str) -> DecimalMark | None:
        """Return a column's decimal mark, or None if no cell shows it or needs it.

        Its own cells decide first, then the training table, and then the other columns.
        """
        evidence, text = self._evidence(name), self.texts[name]
        if len(evidence) == 2:
            rarer = min(evidence.values(), key=np.count_nonzero)
            raise self.frame.fault(name, rarer, "has another decimal mark than the rest of its column. Correct it")
        marks, remembered = set(evidence) or self._file_marks, self._remembered(name)
        if remembered and not self._contradicts_training:
            return remembered
        # A file that is laid out like the training table, and has another mark, may only have a mistyped cell.
        if len(marks) == 1 and not (remembered and self.is_same_dialect):
            return next(iter(marks))
        trusts_points = self.frame.points_are_decimal and not self._file_marks
        two_ways = self._valid(name, ".") & self._valid(name, ",") & text.matches("[.,]")
        # Prices in dollars or pounds are written with a decimal point.
        doubtful = two_ways & ~text.matches(r"^[^,]*$|^\W?[$£]") if trusts_points else two_ways
        if doubtful.any():
            complaint = 'could have decimals or thousands. Say which mark is the decimal one: decimal = "," or "."'
            raise self.frame.fault(name, doubtful, complaint)
        return next(iter(evidence), "." if two_ways.any() else None)


def _has_amounts(block: Block) -> bool:
    """Return whether some value has a digit, and a symbol at either end."""
    return bool(matches(block.distinct, r"\d.*[^\d.,]$|^[-+−]?[^-+−\d.,].*\d").any())


def _signed(block: Block) -> Any:
    """Return the values with a minus sign in front, where accounts have brackets or put it last."""
    return pc.replace_substring_regex(block.distinct, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")


def _bare(block: Block) -> Any:
    """Return the values without their currency or unit."""
    if not block.result(_has_amounts):
        return block.distinct
    return pc.replace_substring_regex(block.result(_signed), AMOUNT, r"\1\3")


def _symbols(block: Block) -> tuple[list[str], Array]:
    """Return the block's currencies and units, with "" for none, and each value's position among them."""
    if not block.result(_has_amounts):
        return [""], np.zeros(len(block.distinct), np.int32)
    symbols = pc.replace_substring_regex(block.result(_signed), f"(?s){AMOUNT}|^.+$", r"\2\4")
    encoded = pc.utf8_trim_whitespace(symbols).dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)


def _symbol_numbers(block: Block) -> Array:
    return block.result(_symbols)[1]


def _number_mask(block: Block, mark: DecimalMark) -> Any:
    other = OTHER_MARK[mark]
    thousands = rf"[1-9]\d{{0,2}}([{other} '’\x{{a0}}\x{{202f}}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    pattern = rf"^[-+−]?((\d+|{thousands})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    return pc.match_substring_regex(block.result(_bare), pattern)


def _is_number(block: Block, mark: DecimalMark) -> Array:
    return to_numpy(block.result(_number_mask, mark))


def _values(block: Block, mark: DecimalMark) -> Array:
    """Return each value as a number, or NaN if it is none. A percentage becomes a fraction, as in a workbook."""
    valid = block.result(_bare).filter(block.result(_number_mask, mark))
    digits = pc.replace_substring_regex(pc.replace_substring(valid, "−", "-"), rf"[^-\deE{mark}]", "")
    values = np.full(len(block.distinct), np.nan)
    values[block.result(_is_number, mark)] = to_numpy(pc.replace_substring(digits, mark, ".").cast(pa.float64()))
    symbols, numbers = block.result(_symbols)
    if "%" in symbols:
        values[numbers == symbols.index("%")] /= 100
    return values
