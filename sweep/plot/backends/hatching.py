"""The patterns on a map's cells, in a Bokeh figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.plot.backends.layers import BY_EDGES, EDGES, Properties, add_layer, emptied, models
from sweep.plot.chart import INK


def hatch_style(pattern: str, ink: str) -> dict[str, Any]:
    return {
        "hatch_pattern": pattern,
        "hatch_color": ink,
        "hatch_alpha": 0.22 if ink == INK else 0.4,
        "hatch_scale": 20 if pattern == "/" else 8,
    }


class Hatching:
    """Draws the patterns on cells, with one layer for each pattern and colour.

    In a single layer with a pattern for each cell, Bokeh would make an image for every cell, which takes seconds.
    """

    def __init__(self, plot: Any) -> None:
        self.plot = plot
        self.layers: dict[tuple[str, str], Any] = {}

    def properties(self, cells: Mapping[str, Array] | None) -> Properties:
        """Return the data of each layer. `cells` has the columns EDGES, `hatch` and `ink`, or is None for no cells."""
        properties = emptied(*self.layers.values())
        if cells is None:
            return properties
        patterned = cells["hatch"] != " "
        for style in dict.fromkeys(zip(cells["hatch"][patterned], cells["ink"][patterned], strict=True)):
            if style not in self.layers:
                glyph = models.Quad(**BY_EDGES, fill_color=None, line_color=None, **hatch_style(*style))
                self.layers[style] = add_layer(self.plot, glyph)
            alike = (cells["hatch"] == style[0]) & (cells["ink"] == style[1])
            properties[self.layers[style].data_source] = {
                "data": _merge_vertically(*(cells[edge][alike] for edge in EDGES))
            }
        return properties


def _merge_vertically(left: Array, right: Array, bottom: Array, top: Array) -> dict[str, Array]:
    """Join cells that touch one above another into single rectangles, since a pattern is slow to paint."""
    order = np.lexsort((bottom, left))
    apart = (left[order[1:]] != left[order[:-1]]) | (bottom[order[1:]] != top[order[:-1]])
    first, last = order[np.r_[True, apart]], order[np.r_[apart, True]]
    return {"left": left[first], "right": right[first], "bottom": bottom[first], "top": top[last]}
