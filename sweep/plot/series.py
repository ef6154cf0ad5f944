"""Charts of curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import Axis, curve_axis, shorten
from sweep.plot.chart import INK, Band, Chart, Dots, Key, Line
from sweep.plot.colors import tint

MOST_DOTS = 60
MOST_KEYS = 24
HEADROOM = 1e6
"""How far beyond the main curves a guide may stretch the axis."""


@dataclass(frozen=True)
class Series:
    label: str
    x: Any
    y: Any
    color: str = INK
    dash: str | None = "solid"
    """A key of DASHES, or None for points alone."""
    quartiles: tuple[Any, Any] | None = None
    guide: bool = False
    """A bound or a reference: it has no dots, and may leave the frame."""


def curve_chart(
    title: str,
    subtitle: str,
    x_label: str,
    y_label: str,
    series: Sequence[Series],
    *,
    log_x: bool | None = None,
    log_y: bool = True,
    zero: float = 0.0,
) -> Chart:
    """The series on shared axes. A value of +∞, or one far from the rest, is a triangle at the edge.

    A value up to `zero` is round-off, and is drawn at 0.
    """
    table = pd.concat([_rows(one) for one in series], ignore_index=True)
    series = [_cleaned(one, zero) for one in series]
    x_axis = curve_axis(x_label, table.x.to_numpy(), log_x)
    y_axis = curve_axis(y_label, _values_in_frame(series), log_y)
    low, high = y_axis.limits
    ceiling = high / (high / low) ** 0.02 if y_axis.log else high - (high - low) * 0.02
    floor = low * high / ceiling if y_axis.log else low + high - ceiling
    keys, lines, bands, dots = [], [], [], []
    for one in series:
        x, y = x_axis.place(one.x), y_axis.place(one.y)
        above, below = y > high, y < low
        y[np.isinf(y)] = np.nan
        if np.isnan(y).all() and not above.any():
            continue
        label, fill = shorten(one.label, 30), None
        # 0 is not on the log scale, so no line joins it to its neighbour.
        breaks = np.flatnonzero(x == x_axis.zero) + 1
        broken_x, broken_y = np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan)
        if one.quartiles is not None:
            sides = (np.insert(np.clip(y_axis.place(side), low, high), breaks, np.nan) for side in one.quartiles)
            bands.append(band := Band(broken_x, next(sides), next(sides), one.color))
            fill = tint(one.color) if np.any(band.high > band.low) else None
            for at in np.flatnonzero(_alone(band.low)):
                lines.append(Line("", broken_x[[at, at]], np.array([band.low[at], band.high[at]]), one.color))
        if one.dash:
            lines.append(Line(label, broken_x, broken_y, one.color, one.dash))
        dotted = not one.dash or (not one.guide and len(x) <= MOST_DOTS)
        marked = np.isfinite(broken_y) if dotted else _alone(broken_y)
        dots.append(Dots(broken_x[marked], broken_y[marked], one.color, size=5 if len(x) < 200 else 3, label=label))
        dots.append(Dots(x[above], np.full(above.sum(), ceiling), one.color, "triangle", 7))
        dots.append(Dots(x[below], np.full(below.sum(), floor), one.color, "inverted_triangle", 7))
        keys.append(Key(label, fill, color=one.color, dash=one.dash, marker="circle" if dotted else None))
    dots = [group for group in reversed(dots) if len(group.x)]
    keys = keys[:MOST_KEYS]
    if any(group.marker == "triangle" for group in dots):
        keys.append(Key("infinite or off the scale", marker="triangle"))
    if any(group.marker == "inverted_triangle" for group in dots):
        keys.append(Key("below the scale", marker="inverted_triangle"))
    if not keys:
        keys = [Key("no result to show")]
    heights = np.concatenate([one.y for one in series])
    shapes = pd.DataFrame({"x": x_axis.place(table.x), "y": np.clip(y_axis.place(heights), low, ceiling)})
    table = table.rename(columns={"x": x_label, "y": y_label})
    return Chart(title, subtitle, x_axis, y_axis, table, shapes, keys, lines, bands, dots)


def _cleaned(series: Series, zero: float) -> Series:
    def clean(values: Any) -> Array:
        return np.where(np.abs(np.asarray(values, float)) <= zero, 0.0, values)

    quartiles = series.quartiles and (clean(series.quartiles[0]), clean(series.quartiles[1]))
    return replace(series, y=clean(series.y), quartiles=quartiles)


def _rows(series: Series) -> pd.DataFrame:
    columns = {"series": series.label, "x": np.asarray(series.x), "y": np.asarray(series.y, float)}
    if series.quartiles is not None:
        columns |= {name: np.asarray(side) for name, side in zip(("q25", "q75"), series.quartiles, strict=True)}
    return pd.DataFrame(columns)


def _values_in_frame(series: Sequence[Series]) -> Array:
    def finite(parts: list[Any]) -> Array:
        values = np.concatenate([[], *map(np.asarray, parts)])
        return values[np.isfinite(values)]

    main = finite([part for one in series if not one.guide for part in (one.y, *(one.quartiles or ()))])
    guides = finite([one.y for one in series if one.guide])
    guides, positive = guides[guides > 0], main[main > 0]
    if len(positive):
        guides = guides[(guides <= positive.max() * HEADROOM) & (guides >= positive.min() / 100)]
    return np.concatenate([main, guides])


def _alone(values: Array) -> Array:
    """Where a value has no neighbour, so that a line would not show it."""
    present = np.pad(np.isfinite(values), 1)
    return present[1:-1] & ~present[:-2] & ~present[2:]


def message_chart(title: str, message: str) -> Chart:
    """An empty frame that says why it is empty."""
    blank = Axis("", False, (0, 1), {})
    return Chart(title, message, blank, blank, pd.DataFrame(), pd.DataFrame({"x": [], "y": []}))
