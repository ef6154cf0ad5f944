"""Computing features in matrices of one fixed shape, so that their round-off is always the same.

BLAS rounds differently for each shape of matrix. With a fixed shape, a feature of an input comes out the same to the
last bit, whichever other features and inputs are asked for.
"""

from collections.abc import Callable
from math import ceil

import numpy as np

from sweep.arrays import Array, spans
from sweep.kernels.inputs import InputCollection, take

PANEL = 64
"""How many features are computed together."""
TILE = 384
"""How many inputs are computed together. BLAS's register widths divide it, as a leftover row is summed differently."""


def whole_panels(count: int) -> int:
    """Return `count` rounded up to a multiple of PANEL."""
    return ceil(count / PANEL) * PANEL


def by_tiles(function: Callable[[InputCollection], Array], X: InputCollection, count: int) -> Array:
    """Return the first `count` columns of `function(X)`, TILE inputs at a time. It must treat each one alone."""
    values = np.empty((len(X), count))
    for rows in spans(len(X), TILE):
        # The last input is repeated to fill the last tile.
        tile = take(X, np.minimum(np.arange(rows.start, rows.start + TILE), len(X) - 1))
        values[rows] = function(tile)[: rows.stop - rows.start, :count]
    return values
