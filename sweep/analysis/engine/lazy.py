"""The lazy map on which every analysis is built."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np

from sweep.arrays import blocks

Outputs = Mapping[str, tuple[type, str]]
"""Each output's type and long name."""


def regions(sizes: Mapping[Any, int], limit: float) -> Iterator[dict[Any, slice]]:
    """Blocks of at most `limit` values, in the order of a table's rows."""
    steps: list[int] = []
    for length in reversed(list(sizes.values())):
        steps.insert(0, int(np.clip(limit // prod(steps), 1, max(length, 1))))
    return (dict(zip(sizes, block, strict=True)) for block in blocks(list(sizes.values()), steps))
