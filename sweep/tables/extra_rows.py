"""Finds the rows of a table that are not examples: units under the header, totals, and notes at the end."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from sweep.arrays import Array
from sweep.tables.arrow import matches
from sweep.tables.columns.numbers import NumberParser
from sweep.tables.columns.text import MISSING_NUMBER
from sweep.tables.frame import Frame
from sweep.tables.schema import DecimalMark

SAMPLED_ROWS, LAST_ROWS, CHECKED_COLUMNS, LABEL_COLUMNS = 100, 8, 20, 3
ROUNDING = 0.005
"""The share by which a labelled total may differ from the sum of cells that were rounded."""
TOTAL = re.compile(r"(?i)(grand |sub-?|overall )?totals?\W*")
SUM = re.compile(r"(?i)(sum|all|totale|totaal|summe|suma|gesamt|insgesamt)\W*")
MEAN = re.compile(r"(?i)(mean|average|avg)\W*")
NOTE = re.compile(r"(?s)(?=.*[^\W\d]{2})(.*[\s:].*|[*#(].*)")
"""Matches a note such as "Source: the census", and not a lone value that a cut row could have left."""


class ExtraRows:
    """The rows of a frame that are not examples.

    `used` names the columns that are read, with the target first. Those in `categories` are known not to be numbers.
    """

    def __init__(
        self, frame: Frame, used: Sequence[str], decimal: DecimalMark | None, categories: Collection[str]
    ) -> None:
        self.frame, self.used, self.decimal = frame, used, decimal
        self.count = len(frame.columns[used[0]])
        self.is_example = np.ones(self.count, bool)
        self.notices: list[str] = []
        self.units: dict[str, str] = {}
        if self.count > 2:
            self._find_notes()
            self._find_units(categories)
            self._find_subtotals()
            self._find_totals()

    def _leave_out(self, row: int, reason: str) -> None:
        self.is_example[row] = False
        self.notices.append(f"Left out {self.frame.place(row)}, which {reason}.")

    def _texts(self, row: int) -> dict[str, str]:
        """Return the cells of a row that are text and not empty, by column."""
        columns = self.frame.columns.items()
        texts = {name: cells for name, cells in columns if not self.frame.is_numeric(name) and len(cells) == self.count}
        return {name: text for name, cells in texts.items() if (text := cells[row].as_py())}

    def _find_notes(self) -> None:
        """Leave out the last rows of a sheet while they hold only a sentence, in the first column."""
        first = next(iter(self.frame.columns))
        if not self.frame.is_sheet or first == self.used[0]:
            return
        for row in range(self.count - 1, max(self.count - LAST_ROWS, 1), -1):
            texts = self._texts(row)
            if list(texts) != [first] or not NOTE.fullmatch(texts[first]):
                return
            self._leave_out(row, "holds only a note")

    def _find_units(self, categories: Collection[str]) -> None:
        """Leave out the first row if it has no number, and a unit or a dash above at least half of the numbers."""
        sample = self.frame.take(slice(SAMPLED_ROWS))
        parser = NumberParser(sample, self.used, self.decimal)
        numeric = words = dashes = 0
        for name in self.used:
            is_number = ~np.isnan(parser.read_leniently(name))
            text = parser.texts.get(name)
            present = is_number if text is None else ~text.among(MISSING_NUMBER)
            recurs = text is not None and present[0] and text.positions[0] in text.positions[1:]
            if is_number[0] or recurs:
                return
            if 2 * is_number.sum() > present[1:].sum() and name not in categories:
                numeric, words = numeric + 1, words + present[0]
                dashes += text is not None and text.cells[0].as_py() in ("-", "–", "—")
        if words and 2 * (words + dashes) >= numeric:
            self.units = self._texts(0)
            self._leave_out(0, "holds units")

    def _find_subtotals(self) -> None:
        """Leave out the rows labelled like "North total", if most of them sum the rows since the one before."""
        is_labelled = np.zeros(self.count, bool)
        for name in islice(self.frame.columns, LABEL_COLUMNS):
            if not self.frame.is_numeric(name) and len(self.frame.columns[name]) == self.count:
                is_labelled |= matches(self.frame.columns[name], r"(?i)\b(sub)?totals?\W*$|^(sub)?total\b")
        rows = np.flatnonzero(is_labelled & self.is_example)
        if len(rows) < 2:
            return
        follows_several = np.diff(rows, prepend=-1) > 2
        for values in self._numbers(self.frame, self.used[:CHECKED_COLUMNS]):
            sums = np.diff(np.nancumsum(np.where(is_labelled, 0, values))[rows], prepend=0)
            is_sum = follows_several & (np.abs(values[rows] - sums) < ROUNDING * np.abs(sums))
            # A column of a few values, such as 0 and 1, could agree by chance.
            if 2 * is_sum.sum() > follows_several.sum() and len(np.unique(sums[is_sum])) > 1:
                self.is_example[rows] = False
                self.notices.append(f"Left out {len(rows):,} rows of totals, from {self.frame.place(rows[0])}.")
                return

    def _find_totals(self) -> None:
        """Leave out the first row and the last ones, where they are the sum or the mean of the others."""
        rows = np.flatnonzero(self.is_example)
        if len(rows) < 4:
            return
        ends = dict.fromkeys([rows[0], *rows[-LAST_ROWS:]])
        labels = {row: label for row in ends if (label := self._summary_label(row))}
        others = rows[~np.isin(rows, list(labels))]
        if labels and len(others) > 2:
            columns = self._numbers(self.frame, self.used[:CHECKED_COLUMNS])
            for row, label in labels.items():
                if _sums_up(label, [(values[row], values[others]) for values in columns]):
                    self._leave_out(row, "sums up the other rows")
        for row, rest in ((others[-1], others[:-1]), (others[0], others[1:])) if len(others) > 4 else ():
            if self._is_unlabelled_total(row, rest):
                self._leave_out(row, "is the sum of the other rows")

    def _summary_label(self, row: int) -> str | None:
        """Return a row's cell such as "Total". Another word for it is a mere category if other rows have it too."""
        for name, text in self._texts(row).items():
            if TOTAL.fullmatch(text):
                return text
            if SUM.fullmatch(text) or MEAN.fullmatch(text):
                return text if self.frame.columns[name].to_pylist().count(text) == 1 else None
        return None

    def _is_unlabelled_total(self, row: int, rest: Array) -> bool:
        """Return whether a row sums the `rest` in the target or in most columns, which chance would hardly do."""
        names = self.used[:CHECKED_COLUMNS]
        sample = self._numbers(self.frame.take(np.array([row, *rest[:SAMPLED_ROWS]]), names), names)
        # Only a column in which the row stands out from a sample has to be read in full.
        large = [name for name, values in zip(names, sample, strict=True) if _stands_out(values[0], values[1:])]
        columns = dict(zip(large, self._numbers(self.frame, large), strict=True))
        summed = [name for name in large if _is_sum(columns[name][row], columns[name][rest])]
        return names[0] in summed or 2 * len(summed) > sum(not np.isnan(values[0]) for values in sample)

    def _numbers(self, frame: Frame, names: Sequence[str]) -> list[Array]:
        parser = NumberParser(frame, names, self.decimal)
        return [np.where(np.isinf(values), np.nan, values) for values in map(parser.read_leniently, names)]


def _stands_out(value: float, others: Array) -> bool:
    return bool(abs(value) > np.nanmax(np.abs(others), initial=0))


def _is_sum(value: float, others: Array) -> bool:
    """Return whether a value is the sum of many others, to its fourth digit, and over twice as large as any of them."""
    is_close = abs(value - np.nansum(others)) <= 5e-4 * abs(value)
    return bool(is_close and _stands_out(value / 2, others) and np.count_nonzero(np.nan_to_num(others)) > 3)


def _sums_up(label: str, columns: Sequence[tuple[float, Array]]) -> bool:
    """Return whether a labelled row has the sum of some column, or the means of most.

    `columns` pairs each of the row's values with those of the other rows.
    """
    pairs = [(value, others[~np.isnan(others)]) for value, others in columns if not np.isnan(value)]
    pairs = [(value, others) for value, others in pairs if np.count_nonzero(others) > 1]

    def is_close(value: float, expected: float) -> bool:
        return bool(abs(value - expected) < ROUNDING * abs(value))

    if MEAN.fullmatch(label):
        return 2 * sum(is_close(value, others.mean()) for value, others in pairs) > len(pairs)
    return any(is_close(value, others.sum()) for value, others in pairs)
