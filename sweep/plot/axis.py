"""Axes: where a value goes, where its cell ends, and what the ticks say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from sweep.arrays import Array

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_TICKS = 8
MOST_NAMED = 30
MARGIN = 0.04


def number(value: float, digits: int = 4, plain: tuple[float, float] = (0.01, 1e6)) -> str:
    """A number as a caption would print it: 200, 0.05, 10⁻⁶ or 3×10⁻⁴."""
    if not np.isfinite(value):
        return "—" if np.isnan(value) else "∞" if value > 0 else "−∞"
    if value in (0, 1) or plain[0] <= abs(value) < plain[1]:
        text = f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"
        return text.replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×".replace("-", "−")
    return f"{factor}10{str(int(exponent)).translate(SUPERSCRIPTS)}"


def shorten(text: str, length: int = 36) -> str:
    """A label that fits. Swept parameters go to their initials first, since their values tell kernels apart."""
    text = " ".join(text.split())
    if len(text) > length:
        text = re.sub(r"(?<=[\[;])\w+(?==)", lambda name: "".join(word[:1] for word in name[0].split("_")), text)
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def describe(value: Any) -> str:
    if isinstance(value, str):
        return shorten(value)
    return str(value) if isinstance(value, int | np.integer) else number(value)


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool
    limits: tuple[float, float]
    ticks: dict[float, str]
    minor_ticks: tuple[float, ...] = ()
    zero: float | None = None
    """Where 0 stands on a log axis: apart from the rest, below the least positive value."""
    names: tuple[Any, ...] = ()
    """The values of an axis that only lists them, at 0, 1, 2, …"""

    def place(self, values: Any) -> Array:
        """The coordinates of `values`, with NaN for any that the axis has no place for."""
        if self.names:
            positions = {name: position for position, name in enumerate(self.names)}
            return np.array([positions.get(value, np.nan) for value in values], float)
        values = np.asarray(values, float)
        if not self.log:
            return values
        return np.where(values > 0, values, np.where(values == 0, self.zero or np.nan, np.nan))

    @property
    def crowded(self) -> bool:
        """Whether the tick labels need a slant to fit side by side."""
        return len(self.ticks) * max(map(len, self.ticks.values()), default=0) > 56


def cell_axis(label: str, values: Sequence[Any]) -> tuple[Axis, Array, Array]:
    """An axis for a map of these rising values, and each cell's two edges. On a log axis they are geometric means."""
    if len(values) < 3 or isinstance(values[0], str):
        positions = np.arange(len(values))
        return _named_axis(label, values), positions - 0.5, positions + 0.5
    centres = np.asarray(values, float)
    log = _looks_geometric(centres)
    has_zero = log and centres[0] == 0
    scaled = np.log10(centres[int(has_zero) :]) if log else centres
    middles = (scaled[1:] + scaled[:-1]) / 2
    edges = np.concatenate([[2 * scaled[0] - middles[0]], middles, [2 * scaled[-1] - middles[-1]]])
    starts, ends, span = edges[:-1], edges[1:], edges[-1] - edges[0]
    if len(values) <= MOST_TICKS + 2 and np.diff(scaled).min() > span / 14:
        ticks = _alike(values[int(has_zero) :])
    else:
        ticks = _log_ticks(edges[0], edges[-1]) if log else _linear_ticks(edges[0], edges[-1], centres)
    if not log:
        return Axis(label, False, (starts[0], ends[-1]), ticks), starts, ends
    zero = None
    if has_zero:
        width, gap = span / min(len(scaled), 12), span / 60
        starts, ends = np.r_[edges[0] - gap - width, starts], np.r_[edges[0] - gap, ends]
        zero = 10 ** ((starts[0] + ends[0]) / 2)
        ticks = {zero: "0"} | ticks
    return Axis(label, True, (10 ** starts[0], 10 ** ends[-1]), ticks, zero=zero), 10**starts, 10**ends


def curve_axis(label: str, values: Any, log: bool | None = None) -> Axis:
    """An axis that spans `values`. Unless told, it is logarithmic where they are spaced that way."""
    values = np.asarray(values)
    if values.dtype.kind in "OU":
        return _named_axis(label, list(dict.fromkeys(values.tolist())))
    distinct = np.unique(values[np.isfinite(values)]).astype(float)
    positive = distinct[distinct > 0]
    if not (len(positive) and (_looks_geometric(distinct) if log is None else log)):
        if len(distinct) < 2:
            centre = distinct[0] if len(distinct) else 0.0
            return Axis(label, False, (centre - 1, centre + 1), {value: number(value) for value in distinct})
        low, high = distinct[[0, -1]] + MARGIN * np.ptp(distinct) * np.array([-1, 1])
        return Axis(label, False, (low, high), _linear_ticks(low, high, distinct))
    low, high = np.log10(positive[[0, -1]])
    span = max(high - low, 0.1)
    low, high = low - MARGIN * span, high + MARGIN * span
    ticks = _log_ticks(low, high) if len(positive) > 1 else {positive[0]: number(positive[0])}
    decades = range(floor(low), ceil(high)) if span < 8 else ()
    minor = tuple(t for d in decades for k in range(1, 10) if 10**low <= (t := k * 10.0**d) <= 10**high)
    if 0 not in distinct:
        return Axis(label, True, (10**low, 10**high), ticks, minor)
    zero = 10 ** (low - span / 10)
    return Axis(label, True, (zero / 10 ** (MARGIN * span), 10**high), {zero: "0"} | ticks, minor, zero)


def _named_axis(label: str, values: Sequence[Any]) -> Axis:
    shown = range(0, len(values), ceil(len(values) / MOST_NAMED) or 1)
    ticks = {float(position): shorten(describe(values[position]), 26) for position in shown}
    return Axis(label, False, (-0.5, len(values) - 0.5), ticks, names=tuple(values))


def _looks_geometric(values: Array) -> bool:
    positive = values[values > 0]
    if len(positive) < 2 or values[0] < 0:
        return False
    if len(positive) == 2:
        return bool(positive[1] >= 10 * positive[0])
    plain, logarithmic = (np.diff(scaled).max() / np.ptp(scaled) for scaled in (positive, np.log(positive)))
    return bool(logarithmic < plain)


def _linear_ticks(low: float, high: float, values: Array) -> dict[float, str]:
    locator = MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 5, 10], integer=bool((values % 1 == 0).all()))
    return _alike([tick for tick in locator.tick_values(low, high) if low <= tick <= high], 7)


def _log_ticks(low: float, high: float) -> dict[float, str]:
    """Round values between 10^low and 10^high."""
    exponents = range(ceil(low), floor(high) + 1)
    if len(exponents) >= 3:
        step = ceil(len(exponents) / MOST_TICKS)
        return _alike([10.0**exponent for exponent in exponents if exponent % step == 0])
    ticks = [float(f"{k}e{e}") for e in range(floor(low), ceil(high)) for k in (1, 2, 5)]
    ticks = [tick for tick in ticks if 10**low <= tick <= 10**high]
    if len(ticks) < 3:
        return _linear_ticks(10**low, 10**high, np.array(0.5))
    return _alike(ticks)


def _alike(ticks: Sequence[float], digits: int = 4) -> dict[float, str]:
    """Labels in one notation: powers of ten throughout where any tick needs them."""
    needs_powers = any(tick and not 1e-3 <= abs(tick) < 1e6 for tick in ticks)
    return {float(tick): number(tick, digits, (0, 0) if needs_powers else (1e-3, 1e6)) for tick in ticks}
