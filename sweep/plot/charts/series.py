"""Charts of curves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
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
EDGE_LABELS = {"triangle": "infinite or off the scale", "inverted_triangle": "below the scale"}
EDGE_ROWS = 3
"""Triangles at one place stand in up to this many rows, so that one series does not hide another."""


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
    zero: float = 0.0,
) -> Chart:
    """The series on shared axes. A value of +∞, or one far from the rest, is a triangle at the edge.

    A value up to `zero` is round-off, and is drawn at 0.
    """
    table = pd.concat([_rows(one) for one in series], ignore_index=True)
    series = [_cleaned(one, zero) for one in series]
    x_axis = curve_axis(x_label, table.x.to_numpy(), log_x)
    y_axis = curve_axis(y_label, _values_in_frame(series), log=True)
    marks = _Marks(x_axis, y_axis)
    heights = np.concatenate([marks.add(one) for one in series])
    shapes = pd.DataFrame({"x": x_axis.place(table.x), "y": heights})
    table = table.rename(columns={"x": x_label, "y": y_label})
    # The first series is drawn last, on top.
    dots = marks.dots[::-1]
    return Chart(title, subtitle, x_axis, y_axis, table, shapes, marks.legend(), marks.lines, marks.bands, dots)


class _Marks:
    """The lines, bands and dots of series on a pair of axes."""

    def __init__(self, x_axis: Axis, y_axis: Axis) -> None:
        self.x_axis, self.y_axis = x_axis, y_axis
        self.keys: list[Key] = []
        self.lines: list[Line] = []
        self.bands: list[Band] = []
        self.dots: list[Dots] = []
        self.triangles: Counter[tuple[str, float]] = Counter()

    def add(self, series: Series) -> Array:
        """Returns the height at which each value is shown."""
        low, high = self.y_axis.limits
        x, y = self.x_axis.place(series.x), self.y_axis.place(series.y)
        if np.isfinite(y).any() or (y > high).any():
            self._add_curve(series, x, np.where(np.isinf(y), np.nan, y))
        heights = y.copy()
        for marker, outside in (("triangle", y > high), ("inverted_triangle", y < low)):
            heights[outside] = self._at_edge(marker, x[outside])
            self._add_dots(Dots(x[outside], heights[outside], series.color, marker, 7))
        return heights

    def legend(self) -> list[Key]:
        used = {dots.marker for dots in self.dots}
        edges = [Key(label, marker=marker) for marker, label in EDGE_LABELS.items() if marker in used]
        return self.keys[:MOST_KEYS] + edges or [Key("no result to show")]

    def _add_curve(self, series: Series, x: Array, y: Array) -> None:
        label, color, fill, count = shorten(series.label, 30), series.color, None, len(x)
        # 0 is not on the log scale, so no line joins it to its neighbour.
        broken = partial(np.insert, obj=np.flatnonzero(x == self.x_axis.zero) + 1, values=np.nan)
        x, y = broken(x), broken(y)
        if series.quartiles is not None:
            low, high = (broken(np.clip(self.y_axis.place(side), *self.y_axis.limits)) for side in series.quartiles)
            self.bands.append(Band(x, low, high, color))
            fill = tint(color) if np.any(high > low) else None
            self.lines += [Line("", x[[at, at]], np.r_[low[at], high[at]], color) for at in np.flatnonzero(_alone(low))]
        if series.dash:
            self.lines.append(Line(label, x, y, color, series.dash))
        dotted = not series.dash or (not series.guide and count <= MOST_DOTS)
        marked = np.isfinite(y) if dotted else _alone(y)
        self._add_dots(Dots(x[marked], y[marked], color, size=5 if count < 200 else 3, label=label))
        self.keys.append(Key(label, fill, color=color, dash=series.dash, marker="circle" if dotted else None))

    def _add_dots(self, dots: Dots) -> None:
        if len(dots.x):
            self.dots.append(dots)

    def _at_edge(self, marker: str, x: Array) -> Array:
        places = [(marker, at) for at in x.tolist()]
        inset = 0.02 + 0.03 * (np.array([self.triangles[place] for place in places]) % EDGE_ROWS)
        self.triangles.update(places)
        near, far = self.y_axis.limits[:: -1 if marker == "triangle" else 1]
        return near * (far / near) ** inset if self.y_axis.log else near + (far - near) * inset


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
