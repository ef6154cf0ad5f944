"""Colours that stay apart under colour blindness."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from sweep.arrays import Array
from sweep.bounds.registry import BOUNDS
from sweep.plot.axis import curve_axis, number
from sweep.plot.chart import DASHES, ColorBar

# Okabe and Ito's palette without its yellow, then three of Paul Tol's muted colours.
QUALITATIVE = (
    *("#0072b2", "#e69f00", "#d55e00", "#009e73", "#cc79a7"),
    *("#56b4e9", "#882255", "#999933", "#332288", "#777777"),
)
CUSTOM = ("#44aa99", "#aa4499", "#117733", "#cc6677")
STEPS = 255
RATIO_RUNGS = (1.0, 1.2, 2.0, 5.0, 10.0, 100.0, 1e3, 1e4, 1e6, 1e9)


def nth_style(position: int) -> tuple[str, str]:
    """The colour and dash of one among many curves."""
    lap, place = divmod(position, len(QUALITATIVE))
    return QUALITATIVE[place], list(DASHES)[lap % len(DASHES)]


def bound_color(name: str, position: int) -> str:
    """A built-in bound has one colour in every chart. A user's goes by its position in this one."""
    return nth_style(list(BOUNDS).index(name))[0] if name in BOUNDS else CUSTOM[position % len(CUSTOM)]


def tint(color: str) -> str:
    red, green, blue = 0.8 + 0.2 * np.array(to_rgb(color))
    return to_hex((red, green, blue))


@cache
def ink_on(color: str) -> str:
    """A colour for marks that shows on this one."""
    return "#ffffff" if np.dot(to_rgb(color), (0.3, 0.59, 0.11)) < 0.5 else "#1f2933"


@cache
def _palette(name: str, trim: float = 0.0) -> Array:
    return np.array([to_hex(color) for color in colormaps[name](np.linspace(trim, 1 - trim, STEPS))], object)


@dataclass(frozen=True)
class Scale:
    label: str
    palette: Array
    share: Callable[[Array], Array]
    """A value's place in the palette, from 0 to 1."""
    ticks: dict[float, str]
    limits: tuple[float, float]
    """The values at the ends of the bar, which may show only part of the palette."""

    def colors(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._at(self.share(np.clip(values, *self.limits)))

    def _at(self, shares: Array) -> Array:
        return self.palette[np.rint(np.nan_to_num(shares).clip(0, 1) * (STEPS - 1)).astype(int)]

    @property
    def bar(self) -> ColorBar:
        start, end = self.share(np.array(self.limits))
        marks = sorted(self.ticks.items())
        ticks = {float((self.share(np.array(at)) - start) / (end - start)): text for at, text in marks}
        return ColorBar(self.label, self._at(np.linspace(start, end, 64)).tolist(), ticks)


def ratio_scale(label: str, ratios: Array, side: str) -> Scale:
    """White at 1, blue on the bound's own side of it and red on the other, equally deep at r and 1/r.

    Depth grows as asinh(log r), so that 1.2 differs from 2 on a map that also holds 10⁶.
    """

    def depth(values: Array) -> Array:
        return np.arcsinh(2 * np.log10(values))

    def rung(extreme: float) -> float:
        return next((step for step in RATIO_RUNGS[2:] if step >= extreme), RATIO_RUNGS[-1])

    shown = ratios[np.isfinite(ratios) & (ratios > 0)]
    below, above = rung(1 / shown.min(initial=1)), rung(shown.max(initial=1))
    reach = depth(np.array(max(below, above)))
    length = depth(np.array(below)) + depth(np.array(above))
    ticks = {1.0: "1"}
    for end, power in ((above, 1), (below, -1)):
        for step in sorted((step for step in RATIO_RUNGS if step <= end), key=lambda step: (step != end, step % 10)):
            if np.abs(depth(np.array(list(ticks))) - depth(np.array(step**power))).min() > length / 13:
                ticks[step**power] = number(step**power, 2, (0.01, 1000))
    if shown.max(initial=1) > above:
        ticks[above] = f"≥ {ticks[above]}"
    if shown.min(initial=1) < 1 / below:
        ticks[1 / below] = f"≤ {ticks[1 / below]}"
    palette = _palette("RdBu" if side == "upper" else "RdBu_r", 0.06)
    return Scale(label, palette, lambda values: 0.5 + depth(values) / reach / 2, ticks, (1 / below, above))


def share_scale(label: str) -> Scale:
    ticks = {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1.0)}
    return Scale(label, _palette("YlGnBu", 0.14), lambda values: values, ticks, (0, 1))


def log_scale(label: str, values: Array) -> Scale:
    positive = values[np.isfinite(values) & (values > 0)]
    axis = curve_axis(label, positive if len(positive) else [0.1, 10], log=True)
    low, high = np.log(axis.limits)
    return Scale(label, _palette("viridis"), lambda at: (np.log(at) - low) / (high - low), axis.ticks, axis.limits)
