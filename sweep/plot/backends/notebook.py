"""Charts as hvPlot and HoloViews objects, in data coordinates, so that users can lay their own plots over them."""

from collections.abc import Callable
from functools import partial, wraps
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

    from sweep.plot.backends.hover import Hover
    from sweep.plot.backends.layers import plain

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
    numbers, tooltips = Hover().describe(chart.table)
    data, tools = chart.shapes.assign(**numbers), [HoverTool(**tooltips)]
    if chart.is_map:
        cells = hv.Rectangles(data, ["left", "bottom", "right", "top"], ["fill", *numbers])
        layers.insert(0, cells.opts(color="fill", line_color="fill", tools=tools))
    else:
        layers.append(hv.Scatter(data, "x", ["y", *numbers]).opts(size=12, alpha=0, tools=tools))
    # A layer's options reach any overlay that holds it, which the overlay's own would not.
    for name, axis in (("x", chart.x), ("y", chart.y)):
        ticks = [(tick, plain(text)) for tick, text in axis.ticks.items()]
        options = {"log{}": axis.log, "{}lim": axis.limits, "{}label": plain(axis.label), "{}ticks": ticks}
        layers[0].opts(**{option.format(name): value for option, value in options.items()})
    layers[0].opts(**FRAME, title="", show_grid=not chart.is_map, xrotation=36 * chart.x.crowded, shared_axes=False)
    layers[0].opts(hooks=[partial(_finish, chart)])
    overlay = hv.Overlay(layers).opts(legend_position="bottom" if chart.is_map else "right")
    overlay.chart = chart
    return overlay


def _finish(chart: Chart, plot: Any, element: Any) -> None:
    """What HoloViews has no option for: hatching by cell, a subtitle, and a key to the cells' colours."""
    from sweep.plot.backends.guides import Guides
    from sweep.plot.backends.hatching import Hatching
    from sweep.plot.backends.layers import add_layer, assign

    figure = plot.state
    if figure.select(name="guides"):
        return
    figure.axis.axis_label_text_font_style = "normal"
    figure.min_border_right = 110 if chart.color_bar else 10
    guides = Guides(figure)
    guides.subtitle.name = "guides"
    assign(guides.properties(chart, legend=chart.is_map))
    if chart.is_map:
        assign(Hatching(figure).properties({str(name): column.to_numpy() for name, column in chart.shapes.items()}))
        # HoloViews drops a legend's item where an earlier one has the same renderers.
        for item in guides.legend.items:
            item.renderers = [add_layer(figure, sample.glyph, guides.keys) for sample in guides.samples]
    else:
        figure.below.remove(guides.legend)
