"""The parts of a Bokeh figure that a page's canvas and a notebook's plot share."""

import re
from typing import Any

import bokeh.models
import numpy as np
import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import shorten
from sweep.plot.chart import DASHES, INK, MUTED, Chart

models: Any = bokeh.models
"""Bokeh's type stubs lack many of its models."""

TEXT: dict[str, Any] = {"text_font": "system-ui, sans-serif", "text_color": INK, "text_font_style": "normal"}
EDGES = ("left", "right", "bottom", "top")
BY_EDGES: dict[str, Any] = {edge: edge for edge in EDGES}
HOVER_NUMBER = """
if (Number.isNaN(value)) return "—"
if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞"
if (Number.isInteger(value) && Math.abs(value) < 1e12) return String(value)
const rounded = Number(value.toPrecision(5))
return Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded)
"""


def plain(text: str) -> str:
    """Text that Bokeh will not take for TeX: a zero-width space splits each delimiter."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[(\[])", "\u200b", text)


def font(part: str, size: int, **changes: Any) -> dict[str, Any]:
    """The text properties of one part of a Bokeh model."""
    return {f"{part}{name}": value for name, value in (TEXT | {"text_font_size": f"{size}px"} | changes).items()}


def hover_columns(chart: Chart) -> dict[str, Array]:
    """The chart's table, under names that Bokeh's templates accept."""

    def column(values: pd.Series) -> Array:
        if values.dtype == bool:
            return np.where(values, "yes", "no").astype(object)
        if pd.api.types.is_numeric_dtype(values):
            return values.to_numpy(float)
        return values.map({text: shorten(text, 120) for text in values.unique()}).to_numpy(object)

    return {re.sub(r"\W", "_", f"the_{name}", flags=re.ASCII): column(values) for name, values in chart.table.items()}


def hover_settings(chart: Chart, formatter: Any = None) -> dict[str, Any]:
    columns, formatter = hover_columns(chart), formatter or models.CustomJSHover(code=HOVER_NUMBER)
    formatters = {f"@{name}": formatter for name, values in columns.items() if values.dtype == float}
    fields = [f"@{name}{{custom}}" if f"@{name}" in formatters else f"@{name}" for name in columns]
    labels = [str(name).replace("_", " ") for name in chart.table]
    return {"tooltips": list(zip(labels, fields, strict=True)), "formatters": formatters}


def add_layer(plot: Any, glyph: Any, source: Any = None) -> Any:
    """A renderer with no data yet, which looks the same whether or not it is selected."""
    named = [value for value in glyph.properties_with_values(include_defaults=True).values() if hasattr(value, "field")]
    source = source or models.ColumnDataSource({value.field: [] for value in named})
    return plot.add_glyph(source, glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None)


def fill(layer: Any, data: dict[str, Any]) -> None:
    """Set a layer's data, but send nothing for a layer that stays empty."""
    if any(map(len, data.values())) or layer.data_source.length:
        layer.data_source.data = data


def _hatch(pattern: str, ink: str) -> dict[str, Any]:
    return {
        "hatch_pattern": pattern,
        "hatch_color": ink,
        "hatch_alpha": 0.22 if ink == INK else 0.4,
        "hatch_scale": 20 if pattern == "/" else 8,
    }


def _stacked(cells: pd.DataFrame) -> pd.DataFrame:
    """Each column's runs of like cells as one rectangle, since a pattern is slow to paint."""
    cells = cells[[*EDGES, "hatch", "ink"]].sort_values(["left", "bottom"])
    below = cells.shift()
    starts = (cells[["left", "hatch", "ink"]] != below[["left", "hatch", "ink"]]).any(axis=1) | (
        cells.bottom != below.top
    )
    return cells[starts].assign(top=cells.top[starts.shift(-1, fill_value=True)].to_numpy())


class Hatching:
    """One layer for each pattern. Given a pattern for each cell, Bokeh makes a canvas for each, which takes seconds."""

    def __init__(self, plot: Any) -> None:
        self.plot = plot
        self.layers: dict[Any, Any] = {}

    def show(self, cells: pd.DataFrame | None) -> None:
        """`cells` has the four edges, `hatch` and `ink`."""
        patterned = pd.DataFrame() if cells is None else cells[cells.hatch != " "]
        hatched = dict(list(_stacked(patterned).groupby(["hatch", "ink"]))) if len(patterned) else {}
        for style in hatched.keys() - self.layers.keys():
            glyph = models.Quad(**BY_EDGES, fill_color=None, line_color=None, **_hatch(*style))
            self.layers[style] = add_layer(self.plot, glyph)
        for style, layer in self.layers.items():
            fill(layer, {edge: hatched[style][edge].to_numpy(float) if style in hatched else [] for edge in EDGES})


class Guides:
    """The titles, legend and colour bar of a Bokeh figure."""

    def __init__(self, plot: Any) -> None:
        self.title = models.Title(text="", standoff=2, **font("", 14, text_font_style="bold"))
        self.subtitle = models.Title(text="", standoff=6, **font("", 12, text_color=MUTED))
        columns = ("nowhere", "xs", "fill", "edge", "hatch", "color", "dash", "marker", "dot")
        self.keys = models.ColumnDataSource({name: [] for name in columns})
        samples = (
            models.Quad(
                **dict.fromkeys(EDGES, "nowhere"), fill_color="fill", line_color="edge", **_hatch("hatch", INK)
            ),
            models.MultiLine(xs="xs", ys="xs", line_color="color", line_dash="dash", line_width=2),
            models.Scatter(x="nowhere", y="nowhere", marker="marker", fill_color="dot", line_color="dot"),
        )
        self.samples = [add_layer(plot, glyph, self.keys) for glyph in samples]
        self.legend = models.Legend(
            location="top_left", border_line_color=None, margin=0, padding=2, spacing=2, **font("label_", 12)
        )
        self.legend.update(glyph_width=24, glyph_height=14, label_height=16, label_standoff=6)
        self.bar = models.ColorBar(color_mapper=models.LinearColorMapper(palette=[INK], low=0, high=1), width=12)
        self.bar.update(ticker=models.FixedTicker(), padding=8, major_tick_line_color=INK, major_tick_in=0)
        self.bar.update(major_tick_out=3, title_standoff=6, **font("title_", 12), **font("major_label_", 11))
        for model, side in (
            (self.subtitle, "above"),
            (self.title, "above"),
            (self.legend, "below"),
            (self.bar, "right"),
        ):
            plot.add_layout(model, side)
        self.shown: Any = None

    def show(self, chart: Chart, legend: bool = True) -> None:
        self.title.text, self.subtitle.text = plain(chart.title), plain(chart.subtitle)
        self.bar.visible = chart.color_bar is not None
        if bar := chart.color_bar:
            self.bar.color_mapper.palette = bar.colors
            self.bar.ticker.ticks = list(bar.ticks)
            self.bar.update(title=plain(bar.label), major_label_overrides=bar.ticks)
        if not legend or chart.keys == self.shown:
            return
        keys = self.shown = chart.keys
        self.keys.data = {
            "nowhere": np.full(len(keys), np.nan),
            "xs": [np.full(2, np.nan)] * len(keys),
            "fill": [key.fill for key in keys],
            "edge": ["#9aa5b1" if key.fill and not key.dash else None for key in keys],
            "hatch": [key.hatch for key in keys],
            "color": [key.color if key.dash else None for key in keys],
            "dash": [list(DASHES[key.dash or "solid"]) for key in keys],
            "marker": [key.marker or "circle" for key in keys],
            "dot": [key.color if key.marker else None for key in keys],
        }
        # Items are reused, since a new model makes a server walk its whole document.
        if missing := range(len(self.legend.items), len(keys)):
            self.legend.items += [models.LegendItem(renderers=self.samples) for _ in missing]
        for index, item in enumerate(self.legend.items):
            used = index < len(keys)
            item.update(visible=used, index=index * used, label={"value": f"{keys[index].label}\u2003" if used else ""})
        self.legend.ncols = chart.legend_columns
