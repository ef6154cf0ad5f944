"""Charts in a browser, drawn by Bokeh. A canvas keeps its figure and swaps the data, which makes a change quick."""

import re
from math import pi
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from sweep.arrays import Array
from sweep.plot.axis import Axis, shorten
from sweep.plot.chart import DASHES, INK, MUTED, RULE, Chart

TEXT: dict[str, Any] = {"text_font": "system-ui, sans-serif", "text_color": INK, "text_font_style": "normal"}
HATCH: dict[str, Any] = {"hatch_pattern": "hatch", "hatch_color": "ink", "hatch_alpha": 0.3, "hatch_scale": 10}
EDGES = ("left", "right", "bottom", "top")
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


def hover_settings(chart: Chart, formatter: models.CustomJSHover | None = None) -> dict[str, Any]:
    columns, formatter = hover_columns(chart), formatter or models.CustomJSHover(code=HOVER_NUMBER)
    formatters = {f"@{name}": formatter for name, values in columns.items() if values.dtype == float}
    fields = [f"@{name}{{custom}}" if f"@{name}" in formatters else f"@{name}" for name in columns]
    labels = [str(name).replace("_", " ") for name in chart.table]
    return {"tooltips": list(zip(labels, fields, strict=True)), "formatters": formatters}


def add_layer(plot: models.Plot, glyph: models.Glyph, source: models.ColumnDataSource | None = None) -> Any:
    """A renderer with no data yet, which looks the same whether or not it is selected."""
    named = [value for value in glyph.properties_with_values(include_defaults=True).values() if hasattr(value, "field")]
    source = source or models.ColumnDataSource({value.field: [] for value in named})
    return plot.add_glyph(source, glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None)


class Guides:
    """The titles, legend and colour bar of a Bokeh figure."""

    def __init__(self, plot: models.Plot) -> None:
        self.title = models.Title(text="", standoff=2, **font("", 14, text_font_style="bold"))
        self.subtitle = models.Title(text="", standoff=6, **font("", 12, text_color=MUTED))
        columns = ("nowhere", "xs", "fill", "edge", "hatch", "ink", "color", "dash", "marker", "dot")
        self.keys = models.ColumnDataSource({name: [] for name in columns})
        samples = (
            models.Quad(**dict.fromkeys(EDGES, "nowhere"), fill_color="fill", line_color="edge", **HATCH),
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
            "ink": [INK] * len(keys),
            "color": [key.color if key.dash else None for key in keys],
            "dash": [list(DASHES[key.dash or "solid"]) for key in keys],
            "marker": [key.marker or "circle" for key in keys],
            "dot": [key.color if key.marker else None for key in keys],
        }
        items = [
            models.LegendItem(label={"value": f"{key.label}\u2003"}, renderers=self.samples, index=index)
            for index, key in enumerate(keys)
        ]
        self.legend.update(items=items, ncols=chart.legend_columns)


def scaled(axis: Axis, values: Any) -> Array:
    """A canvas's axes are always linear, and hold the logarithms of a log axis."""
    values = np.asarray(values, float)
    return np.log10(values) if axis.log else values


class Canvas:
    def __init__(self, height: int = 440, name: str | None = None) -> None:
        plot = self.plot = models.Plot(x_range=models.Range1d(), y_range=models.Range1d(), name=name, height=height)
        plot.update(sizing_mode="stretch_width", toolbar_location=None, outline_line_color=None, min_border_right=16)
        plot.stylesheets = [":host, * { outline: none !important }"]
        self.axes, self.grids = [], []
        for dimension, side in enumerate(("below", "left")):
            axis = models.LinearAxis(ticker=models.FixedTicker(), **font("axis_label_", 13), **font("major_label_", 12))
            axis.update(major_tick_in=0, major_tick_out=5, minor_tick_out=3, axis_line_color=INK)
            plot.add_layout(axis, side)
            plot.add_layout(grid := models.Grid(axis=axis, dimension=dimension, grid_line_color=RULE))
            self.axes.append(axis)
            self.grids.append(grid)
        self.cells = add_layer(
            plot, models.Quad(**{e: e for e in EDGES}, fill_color="fill", line_color=None, **HATCH)
        )
        self.bands = add_layer(plot, models.Patches(fill_color="color", fill_alpha=0.2, line_color=None))
        self.lines = add_layer(plot, models.MultiLine(line_color="color", line_dash="dash", line_width=2))
        self.dots = add_layer(
            plot, models.Scatter(marker="marker", size="size", fill_color="color", line_color="color")
        )
        self.points = add_layer(plot, models.Scatter(size=12, fill_alpha=0, line_alpha=0))
        self.outline = add_layer(plot, models.Quad(**{e: e for e in EDGES}, fill_color=None, line_color="#ff9f1c"))
        self.outline.glyph.line_width = 3
        self.guides = Guides(plot)
        self.formatter = models.CustomJSHover(code=HOVER_NUMBER)
        self.hover = models.HoverTool(renderers=[self.cells, self.points], limit=1)
        plot.add_tools(self.hover)
        self.places = pd.DataFrame()

    def show(self, chart: Chart) -> None:
        self.places = chart.table.iloc[:, :2]
        for axis, drawn, extent in zip(
            (chart.x, chart.y), self.axes, (self.plot.x_range, self.plot.y_range), strict=True
        ):
            start, end = scaled(axis, axis.limits).tolist()
            extent.update(start=start, end=end)
            ticks = scaled(axis, list(axis.ticks)).tolist()
            drawn.ticker.update(ticks=ticks, minor_ticks=scaled(axis, axis.minor_ticks).tolist())
            labels = dict(zip(ticks, map(plain, axis.ticks.values()), strict=True))
            drawn.update(axis_label=plain(axis.label), major_label_overrides=labels)
        self.axes[0].major_label_orientation = pi / 5 if chart.x.crowded else 0.0
        for grid in self.grids:
            grid.visible = not chart.is_map
        self._show_marks(chart)
        self.guides.show(chart)
        self.hover.update(**hover_settings(chart, self.formatter))

    def cell_at(self, x: float, y: float) -> list[Any] | None:
        """The axes' values in the map's cell under a point of the canvas."""
        left, right, bottom, top = (np.asarray(self.cells.data_source.data[edge]) for edge in EDGES)
        rows = np.flatnonzero((left <= x) & (x < right) & (bottom <= y) & (y < top))
        return [self.places[column].iloc[rows[0]] for column in self.places] if len(rows) else None

    def outline_cell(self, place: list[Any] | None) -> None:
        """Draw a frame round the map's cell at these values of its axes, if it has one."""
        cells = self.cells.data_source.data
        rows = np.flatnonzero((self.places == place).all(axis=1)) if place and len(self.places) else []
        _fill(self.outline, {edge: [float(cells[edge][row]) for row in rows] for edge in EDGES})

    def _show_marks(self, chart: Chart) -> None:
        x, y, shapes = chart.x, chart.y, chart.shapes
        if chart.is_map:
            places = {edge: scaled(axis, shapes[edge]) for edge, axis in zip(EDGES, (x, x, y, y), strict=True)}
            places |= {name: shapes[name].to_numpy(object) for name in ("fill", "hatch", "ink")}
        else:
            places = {"x": scaled(x, shapes.x), "y": scaled(y, shapes.y)}
        used, unused = (self.cells, self.points) if chart.is_map else (self.points, self.cells)
        used.data_source.data = places | hover_columns(chart)
        _fill(unused, {name: [] for name in unused.data_source.data})
        patches = [
            (np.r_[band.x[run], band.x[run][::-1]], np.r_[band.low[run], band.high[run][::-1]], band.color)
            for band in chart.bands
            for run in np.ma.clump_unmasked(np.ma.masked_invalid(band.low + band.high))
        ]
        strokes = [(line.x, line.y, line.color) for line in chart.lines]
        dashes = {"dash": [list(DASHES[line.dash]) for line in chart.lines]}
        for layer, paths, more in ((self.bands, patches, {}), (self.lines, strokes, dashes)):
            outlines = {"xs": [scaled(x, path[0]) for path in paths], "ys": [scaled(y, path[1]) for path in paths]}
            _fill(layer, outlines | {"color": [path[2] for path in paths]} | more)
        counts = [len(dots.x) for dots in chart.dots]
        looks = {
            name: np.repeat([getattr(dots, name) for dots in chart.dots], counts).tolist() if counts else []
            for name in ("color", "marker", "size")
        }
        places = {
            name: scaled(axis, np.concatenate([[], *(getattr(dots, name) for dots in chart.dots)]))
            for name, axis in (("x", x), ("y", y))
        }
        _fill(self.dots, places | looks)


def _fill(layer: Any, data: dict[str, Any]) -> None:
    """Set a layer's data, but send nothing for a layer that stays empty."""
    if any(map(len, data.values())) or layer.data_source.length:
        layer.data_source.data = data
