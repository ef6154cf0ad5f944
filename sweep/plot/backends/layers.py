"""What every part of a Bokeh figure is made with."""

import re
from typing import Any

import bokeh.models

from sweep.plot.chart import INK

models: Any = bokeh.models
"""Bokeh's type stubs lack many of its models."""

Properties = dict[Any, dict[str, Any]]
"""New values for some properties of each model."""

TEXT: dict[str, Any] = {"text_font": "system-ui, sans-serif", "text_color": INK, "text_font_style": "normal"}
EDGES = ("left", "right", "bottom", "top")
BY_EDGES: dict[str, Any] = {edge: edge for edge in EDGES}


def plain(text: str) -> str:
    """Text that Bokeh will not take for TeX: a zero-width space splits each delimiter."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[(\[])", "\u200b", text)


def font(part: str, size: int, **changes: Any) -> dict[str, Any]:
    """The text properties of one part of a Bokeh model."""
    return {f"{part}{name}": value for name, value in (TEXT | {"text_font_size": f"{size}px"} | changes).items()}


def add_layer(plot: Any, glyph: Any, source: Any = None) -> Any:
    """A renderer with no data yet, which looks the same whether or not it is selected."""
    named = [value for value in glyph.properties_with_values(include_defaults=True).values() if hasattr(value, "field")]
    source = source or models.ColumnDataSource({value.field: [] for value in named})
    return plot.add_glyph(source, glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None)


def emptied(*layers: Any) -> Properties:
    return {layer.data_source: {"data": {name: [] for name in layer.data_source.data}} for layer in layers}


def assign(properties: Properties) -> None:
    """Set the properties. A server sends even data that has not changed, so a layer that stays empty is left alone."""
    for model, values in properties.items():
        if "data" not in values or any(map(len, values["data"].values())) or model.length:
            model.update(**values)
