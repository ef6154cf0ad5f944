"""Turns input columns into numbers, by encoding categories one-hot and handling missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.parsing.reading import Reading
from sweep.tables.arrow import filled
from sweep.tables.cells import NumberParser, category_names
from sweep.tables.frame import Frame, normal_form

MAX_IMPLIED_CATEGORIES = 100
"""The most distinct values in a column of text that is encoded one-hot without being declared."""
MAX_COLUMNS = 20_000
MAX_VALUES = 2**31
MAX_INPUT = 1e150


@dataclass(frozen=True)
class Column:
    """One column of the source, and how it is encoded."""

    name: str
    levels: tuple[str, ...] | None = None
    """The column's categories, or None where it is not one-hot."""
    fill: float | None = None
    """The value that replaces a missing number, where missing values are filled."""
    is_encoded: bool = True
    """Whether the column becomes numbers. If not, its text or objects are kept as they are."""

    @property
    def encoded_names(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels]


class Encoder:
    """Reads the `used` columns of a frame one by one, and records in `kept` which rows have not been dropped.

    `may_drop` is false for new rows, each of which needs a prediction.
    """

    def __init__(self, frame: Frame, used: Sequence[str], reading: Reading, may_drop: bool = True) -> None:
        self.frame, self.missing, self.may_drop = frame, reading.missing, may_drop
        self._first = used[0]
        self.kept = np.ones(len(frame.columns[self._first]), bool)
        for name in used:
            self._check_length(name, len(frame.columns[name]))
        self.parser = NumberParser(frame, used, reading.decimal)
        self._numbers: dict[str, Array] = {}
        self._incomplete: set[str] = set()
        self._categories: dict[str, tuple[Array, Array]] = {}

    def _check_length(self, name: str, rows: int) -> None:
        if rows != len(self.kept):
            raise InputError(
                f"{self.frame.source}: {name!r} has {rows:,} rows, and {self._first!r} has {len(self.kept):,}. "
                "Make them match, or choose the columns with inputs."
            )

    def numbers(self, name: str, remedy: str, limit: float) -> Array:
        """Return a column's numbers, with NaN where one is missing, and refuse any beyond ±`limit`."""
        values = np.ascontiguousarray(self.parser.read(name, remedy))
        huge = np.abs(values) > np.float64(limit)
        if huge.any():
            raise self.frame.fault(name, huge, f"is beyond ±{limit:g}. Correct it")
        return values

    def handle_missing(self, name: str, missing: Array, fillable: bool = True) -> None:
        """Drop the `missing` rows of a column, mark it to be filled, or refuse it, as the reading options say."""
        if not missing.any():
            return
        if missing.all() and self.may_drop:
            remedy = f', or leave it out with ignore = ["{name}"]' if fillable else ""
            raise InputError(f"{self.frame.source}, column {name!r} has no values. Fill it in{remedy}.")
        if self.missing == "drop":
            self.kept &= ~missing
        elif self.missing == "fill" and fillable:
            self._incomplete.add(name)
        else:
            remedy = ""
            if self.may_drop:
                remedy += ', or set missing = "drop" to leave out such rows'
            if fillable:
                remedy += ', or missing = "fill" to use the mean (for text, a category of its own)'
            raise self.frame.fault(name, missing, f"is a missing value. Fill it in{remedy}")

    def add(self, name: str, declared: bool, known: bool = False) -> Column:
        """Read an input column, as categories if it is `declared` so or holds text, and otherwise as numbers.

        `known` says that the training table decided its kind, so that text in a numeric column is an error.
        """
        options = f'declare it with categories = ["{name}"], or leave it out with ignore = ["{name}"]'
        if not declared and (known or not self.parser.is_text(name)):
            values = self.numbers(
                name, "Correct it" if known else f"Correct it, or for this column {options}", MAX_INPUT
            )
            self.handle_missing(name, np.isnan(values))
            cells = self.frame.columns[name]
            self._numbers[name] = cells if isinstance(cells, np.ndarray) else values
            return Column(name)
        most = np.inf if declared else min(MAX_IMPLIED_CATEGORIES, max(len(self.kept) // 2, 10))
        self._categories[name] = self.categories(name, declared, most, f"It may be a name or free text: {options}")
        return Column(name, ())

    def add_unencoded(self, name: str) -> Column:
        """Read an input column whose text or objects stay as they are.

        Only an empty cell is missing, since a word such as "NA" can be a real input.
        """
        self._check_length(name, len(self.frame.as_objects(name)))
        if name in self.frame.columns:
            cells = self.frame.columns[name]
            missing = np.isnan(cells) if isinstance(cells, np.ndarray) else ~filled(cells)
            self.handle_missing(name, missing, fillable=False)
        return Column(name, is_encoded=False)

    def categories(
        self, name: str, declared: bool, most: float, remedy: str, fillable: bool = True
    ) -> tuple[Array, Array]:
        """Return a column's distinct values, and each row's position among them.

        More than `most` values are refused with `remedy`. So are two spellings of one, unless the column is `declared`.
        """
        names, positions, missing = category_names(self.frame.columns[name])
        if len(names) > most:
            raise InputError(
                f"{self.frame.source}, column {name!r} has {len(names):,} distinct values in {len(positions):,} rows. "
                f"{remedy}."
            )
        self.handle_missing(name, missing, fillable)
        if not declared:
            self._refuse_other_spellings(name, names, positions, missing)
        return names, positions

    def _refuse_other_spellings(self, name: str, names: Array, positions: Array, missing: Array) -> None:
        """Refuse a category that differs from a more common one only in letter case, spacing or a final point."""
        commonest: dict[str, int] = {}
        for at in np.argsort(-np.bincount(positions[~missing], minlength=len(names))):
            usual = commonest.setdefault(normal_form(names[at]).rstrip(".\0"), at)
            if usual == at:
                continue
            flagged = (positions == at) & ~missing
            if flagged.any():
                remedy = f'Spell them alike, or keep them apart with categories = ["{name}"]'
                raise self.frame.fault(name, flagged, f"may be another spelling of {names[usual]!r}. {remedy}")

    def fit(self, column: Column) -> Column:
        """Return `column` with what it learns from the data: its categories, or the mean that fills its gaps."""
        if column.levels is not None:
            names, positions = self._categories[column.name]
            return replace(column, levels=tuple(names[np.unique(positions[self.kept])]))
        if self.missing == "fill" and column.is_encoded:
            return replace(column, fill=float(np.nanmean(self._numbers[column.name], dtype=float)))
        return column

    def dtype(self, columns: Sequence[Column]) -> np.dtype:
        """Return the type of the encoded matrix, and refuse a matrix that would be too large."""
        widest = max(columns, key=lambda column: len(column.levels or ()))
        rows, width = np.count_nonzero(self.kept), sum(len(column.encoded_names) for column in columns)
        if width > MAX_COLUMNS or rows * width > MAX_VALUES:
            cause = f" ({len(widest.levels):,} are categories of {widest.name!r})" if widest.levels else ""
            raise InputError(
                f"{self.frame.source} gives {rows:,} rows and {width:,} input columns{cause}, and the limits are "
                f"{MAX_COLUMNS:,} columns and {MAX_VALUES:,} values. Use fewer rows, or leave columns out with ignore."
            )
        types = {values.dtype for values in self._numbers.values()} or {np.dtype(float)}
        return np.dtype(np.float32 if np.result_type(np.float32, *types).itemsize == 4 else float)

    def encoded(self, column: Column) -> Array:
        """Return a column's numbers, or each row's position among its categories."""
        if column.levels is None:
            values = self._numbers[column.name]
            return np.where(np.isnan(values), column.fill or 0.0, values) if column.name in self._incomplete else values
        names, positions = self._categories[column.name]
        index = {level: position for position, level in enumerate(column.levels)}
        codes = np.array([index.get(name, -1) for name in names], int)[positions]
        unseen = (codes < 0) & self.kept
        if unseen.any():
            raise self.frame.fault(column.name, unseen, "is a category that the training table lacks. Correct it")
        return codes
