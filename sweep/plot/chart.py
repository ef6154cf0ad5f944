"""A chart, down to its last colour. Each back end only draws one, so screen and paper show the same thing."""

from dataclasses import dataclass, field
from math import ceil

import pandas as pd

from sweep.arrays import Array
from sweep.plot.axis import Axis

INK, MUTED, RULE = "#1f2933", "#616e7c", "#e4e7eb"
DASHES: dict[str, tuple[int, ...]] = {"solid": (), "dashed": (6, 3), "dotted": (2, 2), "dashdot": (7, 2, 2, 2)}


@dataclass(frozen=True)
class Key:
    """A legend entry: a swatch, a line, a marker, or several of them together."""

    label: str
    fill: str | None = None
    hatch: str = " "
    color: str = INK
    dash: str | None = None
    marker: str | None = None


@dataclass(frozen=True)
class Line:
    """NaN breaks it."""

    label: str
    x: Array
    y: Array
    color: str
    dash: str = "solid"


@dataclass(frozen=True)
class Band:
    x: Array
    low: Array
    high: Array
    color: str


@dataclass(frozen=True)
class Dots:
    x: Array
    y: Array
    color: str
    marker: str = "circle"
    """`circle`, `triangle`, `inverted_triangle` or `x`."""
    size: float = 5
    """In CSS pixels."""
    label: str = ""


@dataclass(frozen=True)
class ColorBar:
    label: str
    colors: list[str]
    ticks: dict[float, str]
    """By their share of the bar's length."""


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    x: Axis
    y: Axis
    table: pd.DataFrame
    """The numbers behind the picture: one row for each cell or point."""
    shapes: pd.DataFrame
    """Where each row is: `x` and `y`; on a map also `left`, `right`, `bottom`, `top`, `fill`, `hatch` and `ink`."""
    keys: list[Key] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    dots: list[Dots] = field(default_factory=list)
    color_bar: ColorBar | None = None

    @property
    def is_map(self) -> bool:
        return "fill" in self.shapes

    @property
    def legend_columns(self) -> int:
        longest = max((len(key.label) for key in self.keys), default=0)
        return max(1, min(len(self.keys), 4, 72 // (longest + 6)))

    @property
    def legend_rows(self) -> int:
        return ceil(len(self.keys) / self.legend_columns)
