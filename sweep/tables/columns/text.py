"""Tests on the cells of text columns, which take time in proportion to the cells however many columns there are.

Arrow compiles a regular expression at each call, which takes longer than matching a short column. Short columns are
therefore tested together, and each distinct value only once.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sweep.arrays import Array
from sweep.tables.arrow import among, matches, to_numpy

BLOCK_CELLS = 2**17
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
MISSING = ("", "?", "na", "n/a", "nan", "null", "<na>", *SPREADSHEET_ERRORS)
MISSING_NUMBER = (*MISSING, "none", "nat", "-", "–", "—", ".", "..", "--")
"""What marks a missing number. The extra marks do not count in text, where they are often real categories."""


class Block:
    """The cells of neighbouring columns, with the result of each test that has been made on their distinct values."""

    def __init__(self) -> None:
        self.columns: list[Any] = []
        self.size = 0
        self._results: dict[Hashable, Any] = {}

    @cached_property
    def _encoded(self) -> Any:
        chunks = [chunk for cells in self.columns for chunk in getattr(cells, "chunks", [cells])]
        return pa.concat_arrays([chunk.cast(pa.large_string()) for chunk in chunks]).dictionary_encode()

    @property
    def distinct(self) -> Any:
        return self._encoded.dictionary

    @cached_property
    def positions(self) -> Array:
        """Each cell's position among the distinct values."""
        return to_numpy(self._encoded.indices)

    def result(self, test: Callable[..., Any], *arguments: Hashable) -> Any:
        """Return `test(self, *arguments)`, which is computed only once."""
        if (test, arguments) not in self._results:
            self._results[test, arguments] = test(self, *arguments)
        return self._results[test, arguments]


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column of text, which lies at `span` in its block."""

    cells: Any
    block: Block
    span: slice

    @property
    def positions(self) -> Array:
        """A number for each cell, which equal cells share."""
        return self.block.positions[self.span]

    def each(self, test: Callable[..., Array], *arguments: Hashable) -> Array:
        """Return each cell's result of a `test` that takes a block and gives a result for each distinct value."""
        return self.block.result(test, *arguments)[self.positions]

    def matches(self, pattern: str) -> Array:
        """Return which cells contain a match for the regular expression `pattern`."""
        return self.each(_matches, pattern)

    def among(self, words: tuple[str, ...]) -> Array:
        """Return which cells are one of `words`, in any letter case."""
        return self.each(_among, words)


def text_columns(columns: Mapping[str, Any]) -> dict[str, TextColumn]:
    """Put Arrow columns of text into blocks."""
    block, texts = Block(), {}
    for name, cells in columns.items():
        if block.size + len(cells) > BLOCK_CELLS:
            block = Block()
        texts[name] = TextColumn(cells, block, slice(block.size, block.size + len(cells)))
        block.columns.append(cells)
        block.size += len(cells)
    return texts


def _matches(block: Block, pattern: str) -> Array:
    return matches(block.distinct, pattern)


def _among(block: Block, words: tuple[str, ...]) -> Array:
    return among(block.distinct, words)
