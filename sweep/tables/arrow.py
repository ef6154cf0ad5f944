"""Checks on the cells of an Arrow column, which return NumPy arrays.

Arrow imports pandas for `np.asarray`, `pa.array` and any Python value given to a kernel, and that takes longer than
reading most tables. These functions avoid all three.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.arrays import Array


def to_numpy(values: Any) -> Array:
    """Convert an Arrow column of numbers or booleans, which must have no nulls."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)


def from_numpy(values: Array) -> Any:
    """Convert a vector of integers or floats to an Arrow array."""
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def from_texts(texts: Sequence[str]) -> Any:
    """Convert strings to an Arrow array."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def filled(cells: Any) -> Array:
    """Return which cells are not empty."""
    return to_numpy(pc.binary_length(cells)) > 0


def matches(cells: Any, pattern: str) -> Array:
    """Return which cells contain a match for the regular expression `pattern`."""
    return to_numpy(pc.match_substring_regex(cells, pattern))


def among(cells: Any, words: Sequence[str]) -> Array:
    """Return which cells are one of `words`, in any letter case."""
    return matches(cells, f"(?i)^({'|'.join(map(re.escape, words))})$")
