"""Turning input columns into numbers: categories, missing values, and the limits on both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.tables.cells import Numbers, category_names
from sweep.tables.frame import Frame, fold
from sweep.tables.options import Reading

MAX_IMPLIED_CATEGORIES = 100
MAX_COLUMNS = 20_000
MAX_VALUES = 2**31
MAX_INPUT = 1e150


@dataclass(frozen=True)
class Column:
    """One column of the source, and how it is encoded."""

    name: str
    levels: tuple[str, ...] | None = None
    """Its categories, where it is one-hot."""
    fill: float | None = None
    """What stands for a missing number, where those are filled."""

    @property
    def encoded_names(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels]


class Encoder:
    """Reads the `used` columns of a frame one by one, and keeps track of the rows that remain."""

    def __init__(self, frame: Frame, used: Sequence[str], reading: Reading, may_drop: bool = True) -> None:
        length = len(frame.columns[used[0]])
        for name in used:
            if len(frame.columns[name]) != length:
                raise InputError(
                    f"{frame.source}: {name!r} has {len(frame.columns[name]):,} rows, and {used[0]!r} has {length:,}. "
                    "Make them match, or choose the columns with inputs."
                )
        self.frame, self.missing, self.may_drop = frame, reading.missing, may_drop
        self.kept = np.ones(length, bool)
        self._parser = Numbers(frame, used, reading.decimal)
        self._numbers: dict[str, Array] = {}
        self._incomplete: set[str] = set()
        self._categories: dict[str, tuple[Array, Array]] = {}

    def numbers(self, name: str, remedy: str, limit: float) -> Array:
        values = np.ascontiguousarray(self._parser.read(name, remedy))
        if (huge := np.abs(values) > np.float64(limit)).any():
            raise self.frame.fault(name, huge, f"is beyond ±{limit:g}. Correct it")
        return values

    def note_missing(self, name: str, missing: Array, fillable: bool = True) -> None:
        if not missing.any():
            return
        if missing.all() and self.may_drop:
            remedy = f', or leave it out with ignore = ["{name}"]' * fillable
            raise InputError(f"{self.frame.source}, column {name!r} has no values. Fill it in{remedy}.")
        if self.missing == "drop":
            self.kept &= ~missing
        elif self.missing == "fill" and fillable:
            self._incomplete.add(name)
        else:
            remedy = ', or set missing = "drop" to leave out such rows' * self.may_drop
            remedy += ', or missing = "fill" to use the mean (for text, a category of its own)' * fillable
            raise self.frame.fault(name, missing, f"is a missing value. Fill it in{remedy}")

    def add(self, name: str, declared: bool, known: bool = False) -> Column:
        """Read a column: as categories if `declared` so, and otherwise as numbers if its kind is `known`."""
        options = f'declare it with categories = ["{name}"], or leave it out with ignore = ["{name}"]'
        if not declared and (known or not self._parser.is_text(name)):
            values = self.numbers(
                name, "Correct it" if known else f"Correct it, or for this column {options}", MAX_INPUT
            )
            self.note_missing(name, np.isnan(values))
            cells = self.frame.columns[name]
            self._numbers[name] = cells if isinstance(cells, np.ndarray) else values
            return Column(name)
        most = np.inf if declared else min(MAX_IMPLIED_CATEGORIES, max(len(self.kept) // 2, 10))
        self._categories[name] = self.categories(name, declared, most, f"It may be a name or free text: {options}")
        return Column(name, ())

    def categories(self, name: str, declared: bool, most: float, remedy: str) -> tuple[Array, Array]:
        """A column's distinct values, and each row's position among them. `remedy` is for more than `most`."""
        names, positions, missing = category_names(self.frame.columns[name])
        if len(names) > most:
            raise InputError(
                f"{self.frame.source}, column {name!r} has {len(names):,} distinct values in {len(positions):,} rows. "
                f"{remedy}."
            )
        self.note_missing(name, missing)
        commonest: dict[str, int] = {}
        for at in () if declared else np.argsort(-np.bincount(positions[~missing], minlength=len(names))):
            twin = commonest.setdefault(fold(names[at]).rstrip(".\0"), at)
            if twin != at and (flagged := (positions == at) & ~missing).any():
                keep = f'Spell them alike, or keep them apart with categories = ["{name}"]'
                raise self.frame.fault(name, flagged, f"may be another spelling of {names[twin]!r}. {keep}")
        return names, positions

    def settle(self, column: Column) -> Column:
        """`column` with the categories, or the mean, of the rows that remain."""
        if column.levels is not None:
            names, positions = self._categories[column.name]
            return replace(column, levels=tuple(names[np.unique(positions[self.kept])]))
        if self.missing == "fill":
            return replace(column, fill=float(np.nanmean(self._numbers[column.name], dtype=float)))
        return column

    def dtype(self, columns: Sequence[Column]) -> np.dtype:
        """The type of the encoded matrix. Raises InputError where that would be too large."""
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
        """A column's numbers, or each row's position among its categories."""
        if column.levels is None:
            values = self._numbers[column.name]
            return np.where(np.isnan(values), column.fill or 0.0, values) if column.name in self._incomplete else values
        names, positions = self._categories[column.name]
        index = {level: position for position, level in enumerate(column.levels)}
        codes = np.array([index.get(name, -1) for name in names], int)[positions]
        if (unseen := (codes < 0) & self.kept).any():
            raise self.frame.fault(column.name, unseen, "is a category that the training table lacks. Correct it")
        return codes
