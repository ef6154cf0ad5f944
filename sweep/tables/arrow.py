"""Tests on Arrow's columns, with NumPy results.

Arrow imports pandas for `np.asarray`, `pa.array` and any Python value given to a kernel, and that takes longer than
reading most tables. These use none of them.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.arrays import Array


def to_numpy(values: Any) -> Array:
    """Numbers or booleans, without nulls."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)


def filled(cells: Any) -> Array:
    return to_numpy(pc.binary_length(cells)) > 0


def matches(cells: Any, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(cells, pattern))


def among(cells: Any, words: Sequence[str]) -> Array:
    """Which cells are one of `words`, in any letter case."""
    return matches(cells, f"(?i)^({'|'.join(map(re.escape, words))})$")
