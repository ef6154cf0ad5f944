"""Charts as hvPlot and HoloViews objects, in data coordinates, so that users can lay their own plots over them."""

from collections.abc import Callable
from functools import partial, wraps
from math import pi
from typing import Any, ParamSpec

import pandas as pd

from sweep.plot.chart import Chart

P = ParamSpec("P")
FRAME = {"frame_width": 480, "frame_height": 320}


def as_plot(describe: Callable[P, Chart]) -> Callable[P, Any]:
    """A function that gives a chart, as one that gives a HoloViews overlay. That keeps the chart as its `chart`."""

    @wraps(describe)
    def plot(*arguments: P.args, **options: P.kwargs) -> Any:
        return _overlay(describe(*arguments, **options))

    return plot


def _overlay(chart: Chart) -> Any:
    # HoloViews takes seconds to import, and commands that only save a chart do without it.
    import holoviews as hv
    import hvplot.pandas  # noqa: F401
    from bokeh.models import HoverTool

    from sweep.plot.canvas import hover_columns, hover_settings, plain

    def frame(**columns: Any) -> Any:
        return pd.DataFrame(columns).hvplot

    bare = {"x": "x", "hover": False}
    layers = [
        frame(x=band.x, y=band.low, high=band.high)
        .area(**bare, y="y", y2="high", color=band.color, alpha=0.2)
        .opts(line_alpha=0)
        for band in chart.bands
    ]
    layers += [
        frame(x=line.x, y=line.y).line(**bare, y="y", color=line.color, line_dash=line.dash, label=plain(line.label))
        for line in chart.lines
    ]
    for dots in chart.dots:
        style = {"color": dots.color, "marker": dots.marker, "size": dots.size**2, "label": plain(dots.label)}
        layers.append(frame(x=dots.x, y=dots.y).scatter(**bare, y="y", **style))
    numbers, tools = hover_columns(chart), [HoverTool(**hover_settings(chart))]
    data = chart.shapes.assign(**numbers)
    if chart.is_map:
        cells = hv.Rectangles(data, ["left", "bottom", "right", "top"], ["fill", "hatch", "ink", *numbers])
        layers.insert(0, cells.opts(color="fill", line_color="fill", tools=tools))
    else:
        layers.append(hv.Scatter(data, "x", ["y", *numbers]).opts(size=12, alpha=0, tools=tools))
    overlay = hv.Overlay(layers).opts(
        **FRAME,
        title="",
        logx=chart.x.log,
        logy=chart.y.log,
        xlim=chart.x.limits,
        ylim=chart.y.limits,
        show_grid=not chart.is_map,
        show_legend=not chart.is_map,
        legend_position="right",
        shared_axes=False,
        hooks=[partial(_finish, chart)],
    )
    overlay.chart = chart
    return overlay


def _finish(chart: Chart, plot: Any, element: Any) -> None:
    """What HoloViews has no option for: hatching by cell, a place for 0, and a legend of the cells' states."""
    from bokeh.models import FixedTicker

    from sweep.plot.canvas import HATCH, Guides, plain

    figure = plot.state
    if figure.select(name="guides"):
        return
    for axis, drawn in ((chart.x, figure.xaxis[0]), (chart.y, figure.yaxis[0])):
        drawn.ticker = FixedTicker(ticks=list(axis.ticks), minor_ticks=list(axis.minor_ticks))
        drawn.major_label_overrides = {tick: plain(text) for tick, text in axis.ticks.items()}
        drawn.update(axis_label=plain(axis.label), axis_label_text_font_style="normal")
    figure.xaxis[0].major_label_orientation = pi / 5 if chart.x.crowded else 0.0
    if chart.is_map:
        figure.renderers[0].glyph.update(**HATCH)
    guides = Guides(figure)
    guides.subtitle.name = "guides"
    guides.show(chart, legend=chart.is_map)
    guides.legend.visible = chart.is_map
