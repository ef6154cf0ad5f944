"""Laying out curves on shared axes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import Axis, curve_axis, shorten
from sweep.plot.chart import INK, Band, Chart, Dots, LegendKey, Line
from sweep.plot.colors import tint

MOST_DOTS = 60
"""A curve with more points than this is drawn as a line alone."""
MOST_KEYS = 24
"""The most curves that a legend lists."""
HEADROOM = 1e6
"""A reference curve stretches the vertical axis to at most this many times the greatest value of the others."""
EDGE_LABELS = {"triangle": "infinite or off the scale", "inverted_triangle": "below the scale"}
EDGE_ROWS = 3
"""Triangles at the same x are stacked in up to this many rows, so that one curve's do not hide another's."""


@dataclass(frozen=True)
class Curve:
    """The data and style of one curve. `quartiles` holds the lower and upper edges of a band around it."""

    label: str
    x: Any
    y: Any
    color: str = INK
    dash: str | None = "solid"
    """The style of the line, as a key of DASHES, or None to draw only the points."""
    quartiles: tuple[Any, Any] | None = None
    is_reference: bool = False
    """Whether this is a bound or a baseline, which is drawn without dots and may leave the frame."""


def curve_chart(
    title: str,
    subtitle: str,
    x_label: str,
    y_label: str,
    curves: Sequence[Curve],
    *,
    log_x: bool | None = None,
    log_y: bool = True,
    zero: float = 0.0,
) -> Chart:
    """Return a chart of the curves, by default with a logarithmic vertical axis.

    A value that is infinite or outside the frame is drawn as a triangle at the edge. A value no greater than `zero` is
    round-off, and is drawn at 0.
    """
    table = pd.concat([_rows(one) for one in curves], ignore_index=True)
    curves = [_without_round_off(one, zero) for one in curves]
    x_axis = curve_axis(x_label, table.x.to_numpy(), log_x)
    y_axis = curve_axis(y_label, _values_in_frame(curves), log=log_y)
    marks = _Marks(x_axis, y_axis)
    heights = np.concatenate([marks.add(one) for one in curves])
    shapes = pd.DataFrame({"x": x_axis.place(table.x), "y": heights})
    table = table.rename(columns={"x": x_label, "y": y_label})
    # The first curve is drawn last, on top.
    dots = marks.dots[::-1]
    return Chart(title, subtitle, x_axis, y_axis, table, shapes, marks.legend(), marks.lines, marks.bands, dots)


class _Marks:
    """Collects the lines, bands, dots and legend entries of curves on one pair of axes."""

    def __init__(self, x_axis: Axis, y_axis: Axis) -> None:
        self.x_axis, self.y_axis = x_axis, y_axis
        self.keys: list[LegendKey] = []
        self.lines: list[Line] = []
        self.bands: list[Band] = []
        self.dots: list[Dots] = []
        self.triangles: Counter[tuple[str, float]] = Counter()

    def add(self, curve: Curve) -> Array:
        """Add a curve, and return the height at which each of its values is shown."""
        low, high = self.y_axis.limits
        x, y = self.x_axis.place(curve.x), self.y_axis.place(curve.y)
        if np.isfinite(y).any() or (y > high).any():
            self._add_curve(curve, x, np.where(np.isinf(y), np.nan, y))
        heights = y.copy()
        for marker, outside in (("triangle", y > high), ("inverted_triangle", y < low)):
            heights[outside] = self._at_edge(marker, x[outside])
            self._add_dots(Dots(x[outside], heights[outside], curve.color, marker, 7))
        return heights

    def legend(self) -> list[LegendKey]:
        used = {dots.marker for dots in self.dots}
        edges = [LegendKey(label, marker=marker) for marker, label in EDGE_LABELS.items() if marker in used]
        return self.keys[:MOST_KEYS] + edges or [LegendKey("no result to show")]

    def _add_curve(self, curve: Curve, x: Array, y: Array) -> None:
        label, color, fill, count = shorten(curve.label, 30), curve.color, None, len(x)
        # 0 is not on the log scale, so no line joins it to its neighbour.
        broken = partial(np.insert, obj=np.flatnonzero(x == self.x_axis.zero) + 1, values=np.nan)
        x, y = broken(x), broken(y)
        if curve.quartiles is not None:
            low, high = (broken(np.clip(self.y_axis.place(side), *self.y_axis.limits)) for side in curve.quartiles)
            self.bands.append(Band(x, low, high, color))
            fill = tint(color) if np.any(high > low) else None
            # A band of one point has no width, so a vertical line stands for it.
            for at in np.flatnonzero(_is_isolated(low)):
                self.lines.append(Line("", x[[at, at]], np.r_[low[at], high[at]], color))
        if curve.dash:
            self.lines.append(Line(label, x, y, color, curve.dash))
        dotted = not curve.dash or (not curve.is_reference and count <= MOST_DOTS)
        marked = np.isfinite(y) if dotted else _is_isolated(y)
        self._add_dots(Dots(x[marked], y[marked], color, size=5 if count < 200 else 3, label=label))
        self.keys.append(LegendKey(label, fill, color=color, dash=curve.dash, marker="circle" if dotted else None))

    def _add_dots(self, dots: Dots) -> None:
        if len(dots.x):
            self.dots.append(dots)

    def _at_edge(self, marker: str, x: Array) -> Array:
        """Return the heights of new triangles at `x`, just inside the top or bottom edge of the frame."""
        places = [(marker, at) for at in x.tolist()]
        inset = 0.02 + 0.03 * (np.array([self.triangles[place] for place in places]) % EDGE_ROWS)
        self.triangles.update(places)
        bottom, top = self.y_axis.limits
        near, far = (top, bottom) if marker == "triangle" else (bottom, top)
        return near * (far / near) ** inset if self.y_axis.log else near + (far - near) * inset


def _without_round_off(curve: Curve, zero: float) -> Curve:
    def clean(values: Any) -> Array:
        return np.where(np.abs(np.asarray(values, float)) <= zero, 0.0, values)

    quartiles = None
    if curve.quartiles is not None:
        quartiles = clean(curve.quartiles[0]), clean(curve.quartiles[1])
    return replace(curve, y=clean(curve.y), quartiles=quartiles)


def _rows(curve: Curve) -> pd.DataFrame:
    """Return a curve's rows of the chart's table."""
    columns = {"series": curve.label, "x": np.asarray(curve.x), "y": np.asarray(curve.y, float)}
    if curve.quartiles is not None:
        columns |= {name: np.asarray(side) for name, side in zip(("q25", "q75"), curve.quartiles, strict=True)}
    return pd.DataFrame(columns)


def _values_in_frame(curves: Sequence[Curve]) -> Array:
    """Return the values that the vertical axis must span: all but those of references far from the other curves."""

    def finite(parts: list[Any]) -> Array:
        values = np.concatenate([[], *map(np.asarray, parts)])
        return values[np.isfinite(values)]

    main = finite([part for one in curves if not one.is_reference for part in (one.y, *(one.quartiles or ()))])
    references = finite([one.y for one in curves if one.is_reference])
    references, positive = references[references > 0], main[main > 0]
    if len(positive):
        references = references[(references <= positive.max() * HEADROOM) & (references >= positive.min() / 100)]
    return np.concatenate([main, references])


def _is_isolated(values: Array) -> Array:
    """Return whether each value is finite and has no finite neighbour, so that a line would not show it."""
    present = np.pad(np.isfinite(values), 1)
    return present[1:-1] & ~present[:-2] & ~present[2:]


def message_chart(title: str, message: str) -> Chart:
    """Return an empty chart whose subtitle says why it is empty."""
    blank = Axis("", False, (0, 1), {})
    return Chart(title, message, blank, blank, pd.DataFrame(), pd.DataFrame({"x": [], "y": []}))
