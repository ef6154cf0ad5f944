"""Matrices of one fixed shape, for features that magnify round-off.

BLAS rounds differently for each shape. In fixed ones, a feature of a row comes out the same to the last bit, whichever
other features and rows are asked for.
"""

from collections.abc import Callable

import numpy as np

from sweep.arrays import Array, spans

PANEL = 64
"""The features that are computed together."""
TILE = 384
"""The rows that are: a multiple of BLAS's register widths, since it sums a leftover row in another order."""


def whole_panels(count: int) -> int:
    """`count`, rounded up to the end of its panel."""
    return -(-count // PANEL) * PANEL


def by_tiles(function: Callable[[Array], Array], X: Array, count: int) -> Array:
    """The first `count` columns of `function(X)`, which treats each row alone."""
    values = np.empty((len(X), count))
    for rows in spans(len(X), TILE):
        # The last row is repeated to fill the last tile.
        tile = X.take(np.arange(rows.start, rows.start + TILE), axis=0, mode="clip")
        values[rows] = function(tile)[: rows.stop - rows.start, :count]
    return values
