"""Charts in a browser, drawn by Bokeh. A canvas keeps its figure and swaps the data, which makes a change quick."""

from math import pi
from typing import Any

import numpy as np
import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import Axis
from sweep.plot.chart import DASHES, INK, RULE, Chart
from sweep.plot.layers import (
    BY_EDGES,
    EDGES,
    HOVER_NUMBER,
    Guides,
    Hatching,
    add_layer,
    fill,
    font,
    hover_columns,
    hover_settings,
    models,
    plain,
)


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
        self.cells = add_layer(plot, models.Quad(**BY_EDGES, fill_color="fill", line_color="fill"))
        self.bands = add_layer(plot, models.Patches(fill_color="color", fill_alpha=0.2, line_color=None))
        self.lines = add_layer(plot, models.MultiLine(line_color="color", line_dash="dash", line_width=2))
        self.dots = add_layer(
            plot, models.Scatter(marker="marker", size="size", fill_color="color", line_color="color")
        )
        self.points = add_layer(plot, models.Scatter(size=12, fill_alpha=0, line_alpha=0))
        self.outline = add_layer(plot, models.Quad(**BY_EDGES, fill_color=None, line_color="#ff9f1c"))
        self.outline.glyph.line_width = 3
        self.guides, self.hatching = Guides(plot), Hatching(plot)
        self.formatter = models.CustomJSHover(code=HOVER_NUMBER)
        self.hover = models.HoverTool(renderers=[self.cells, self.points], limit=1)
        plot.add_tools(self.hover)
        self.height, self.places = height, pd.DataFrame()

    def show(self, chart: Chart) -> None:
        self.places = chart.table.iloc[:, :2]
        self.plot.height = self.height + 18 * max(chart.legend_rows - 2, 0) + 60 * chart.x.crowded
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
        rows: Any = np.flatnonzero((self.places == place).all(axis=1)) if place and len(self.places) else []
        fill(self.outline, {edge: [float(cells[edge][row]) for row in rows] for edge in EDGES})

    def _show_marks(self, chart: Chart) -> None:
        x, y, shapes = chart.x, chart.y, chart.shapes
        if chart.is_map:
            places = {edge: scaled(axis, shapes[edge]) for edge, axis in zip(EDGES, (x, x, y, y), strict=True)}
            self.hatching.show(shapes.assign(**places))
            places["fill"] = shapes.fill.to_numpy(object)
        else:
            self.hatching.show(None)
            places = {"x": scaled(x, shapes.x), "y": scaled(y, shapes.y)}
        used, unused = (self.cells, self.points) if chart.is_map else (self.points, self.cells)
        used.data_source.data = places | hover_columns(chart)
        fill(unused, {name: [] for name in unused.data_source.data})
        patches = [
            (np.r_[band.x[run], band.x[run][::-1]], np.r_[band.low[run], band.high[run][::-1]], band.color)
            for band in chart.bands
            for run in np.ma.clump_unmasked(np.ma.masked_invalid(band.low + band.high))
        ]
        strokes = [(line.x, line.y, line.color) for line in chart.lines]
        dashes = {"dash": [list(DASHES[line.dash]) for line in chart.lines]}
        for layer, paths, more in ((self.bands, patches, {}), (self.lines, strokes, dashes)):
            outlines = {"xs": [scaled(x, path[0]) for path in paths], "ys": [scaled(y, path[1]) for path in paths]}
            fill(layer, outlines | {"color": [path[2] for path in paths]} | more)
        counts = [len(dots.x) for dots in chart.dots]
        looks: dict[str, Any] = {
            name: np.repeat([getattr(dots, name) for dots in chart.dots], counts).tolist() if counts else []
            for name in ("color", "marker", "size")
        }
        places = {
            name: scaled(axis, np.concatenate([[], *(getattr(dots, name) for dots in chart.dots)]))
            for name, axis in (("x", x), ("y", y))
        }
        fill(self.dots, places | looks)
