"""Helpers for building and updating the parts of a Bokeh figure."""

import re
from typing import Any

import bokeh.models

from sweep.plot.chart import INK

models: Any = bokeh.models
"""The module `bokeh.models` without type checks, since Bokeh's type stubs lack many of its models."""

Properties = dict[Any, dict[str, Any]]
"""The new values of some properties, by the Bokeh model that has them."""

TEXT: dict[str, Any] = {"text_font": "system-ui, sans-serif", "text_color": INK, "text_font_style": "normal"}
EDGES = ("left", "right", "bottom", "top")
BY_EDGES: dict[str, Any] = {edge: edge for edge in EDGES}
"""The arguments that make a rectangle glyph read each edge from the column of the same name."""


def plain(text: str) -> str:
    """Return text that Bokeh will not take for TeX, by putting a zero-width space inside each TeX delimiter."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[(\[])", "\u200b", text)


def font(part: str, size: int, **changes: Any) -> dict[str, Any]:
    """Return the text properties of one part of a Bokeh model. `part` is their prefix, such as "axis_label_"."""
    return {f"{part}{name}": value for name, value in (TEXT | {"text_font_size": f"{size}px"} | changes).items()}


def add_layer(plot: Any, glyph: Any, source: Any = None) -> Any:
    """Add a glyph to the figure and return its renderer, which has no data unless a `source` is given.

    It looks the same whether or not it is selected.
    """
    named = [value for value in glyph.properties_with_values(include_defaults=True).values() if hasattr(value, "field")]
    source = source or models.ColumnDataSource({value.field: [] for value in named})
    return plot.add_glyph(source, glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None)


def emptied(*layers: Any) -> Properties:
    """Return the properties that remove all data from these layers."""
    return {layer.data_source: {"data": {name: [] for name in layer.data_source.data}} for layer in layers}


def assign(properties: Properties) -> None:
    """Set the properties. A layer that stays empty is skipped, since the server would send even unchanged data."""
    for model, values in properties.items():
        if "data" not in values or any(map(len, values["data"].values())) or model.length:
            model.update(**values)
