"""How large a store will be."""

from collections.abc import Iterable
from math import prod

import numpy as np

from sweep.store.layout import Layout
from sweep.store.variables import CELL


def _written_share(layout: Layout, name: str) -> float:
    """Return the share of a variable's chunks that are written. Some variables have values for only some bounds."""
    return len(layout.bounds_in(name)) / layout.sizes["bound"] if "bound" in layout.variables[name].dims else 1


def chunk_files(layout: Layout, names: Iterable[str]) -> float:
    """Return about how many chunks are written for the named variables. Names that the store lacks count for none."""
    variables = layout.variables
    return sum(
        _written_share(layout, name) * layout.chunk_count(variables[name].dims) for name in variables.keys() & names
    )


def store_files(layout: Layout) -> int:
    """Return about how many files or objects the store will have."""
    return round(2 * len(layout.sizes) + len(layout.variables) + chunk_files(layout, layout.variables))


def store_bytes(layout: Layout) -> int:
    """Return the size of the store before compression."""
    return round(
        sum(
            _written_share(layout, name) * prod(layout.shape(variable.dims)) * np.dtype(variable.dtype).itemsize
            for name, variable in layout.variables.items()
        )
    )


def values_per_cell(layout: Layout) -> int:
    """Return how many values a trial stores for each (M, N, ridge)."""
    by_cell = (variable for variable in layout.variables.values() if {"ridge", "trial"} <= set(variable.dims))
    return sum(prod(layout.shape(variable.dims[len(CELL) :])) for variable in by_cell)
