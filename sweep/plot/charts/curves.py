"""Curves along one axis of a cube.

Each takes a keyword for any axis to fix, such as `kernel="tntk"`. The rest get telling defaults.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.bounds.comparison import Bounds, named_bounds
from sweep.analysis.curves import learning as curves
from sweep.analysis.curves.spectrum import spectrum as spectrum_of
from sweep.analysis.statistics.groups import groups
from sweep.analysis.statistics.summaries import check_component
from sweep.bounds.registry import find_bound
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.cell_status import Status
from sweep.plot.chart import INK, MUTED, Chart
from sweep.plot.charts.series import Series, curve_chart
from sweep.plot.charts.slices import ROW_TITLES, SYMBOLS, Slice, Source, axis_label, setting
from sweep.plot.colors import bound_color, nth_style
from sweep.risk.accuracy import BIAS_FLOOR
from sweep.store.reading.cube import Cube, as_cube

MOST_VALUES = 1000
SPREAD = {name: name for name in ("median", "q25", "q75")}


def learning_curves(
    cube: Source,
    bounds: Bounds | None = None,
    component: str | None = None,
    *,
    x: str = "N",
    by: str | None = None,
    **fixed: Any,
) -> Chart:
    """The median and quartiles over trials, between both sides of each bound (by default, the certified one).

    The curve is the risk, unless a `component` is named. On a table it is the unseen error, and the risk is a second
    curve. `by` draws one curve for each value of another axis or swept parameter. Both have no bounds by default.
    """
    line = Slice.of(cube, (x, by) if by else (x,), fixed, MOST_VALUES)
    errors = line.error(component)
    on_table = errors.error != (component or "risk")
    # On a table the bounds are about the other curve, and are often so loose that they would flatten both.
    named = named_bounds(bounds if bounds is not None else () if by or on_table else "certified")
    with_risk = on_table and (bool(named) or not by)
    sides = {f"{name}_{side}": f"{name}_{side}" for name in named for side in ("upper", "lower")}
    bounded = curves.learning_curves(line.cube, component or "risk", named)
    table = line.rows(errors, **SPREAD).join(line.rows(bounded, risk="median", **sides)[["risk", *sides]])
    series = []
    for n, (value, rows) in enumerate(table.groupby(by, sort=False) if by else [(None, table)]):
        alone = errors.error if with_risk else "median, quartiles"
        label, style = (setting(by, value), nth_style(n)) if by else (alone, (INK, "solid"))
        series.append(_spread(label, rows, x, *style))
        if with_risk:
            words, color = (f"{label}: risk", style[0]) if by else ("risk, with training rows", MUTED)
            series.append(Series(words, rows[x], rows.risk, color, "dashed", guide=True))
        for name, side, words, color, dash in _sides(named):
            words, color, dash = (f"{label}: {words}", style[0], "dotted") if by else (words, color, dash)
            words = f"{words} on risk" if on_table else words
            series.append(Series(words, rows[x], rows[f"{name}_{side}"], color, dash, guide=True))
    title = (
        "Learning curve" + "s" * bool(by)
        if x == "N"
        else f"{errors.error.capitalize()} against {SYMBOLS.get(x, x.replace('_', ' '))}"
    )
    y_label = "median squared error" if with_risk else f"median {errors.error}" if by else errors.error
    return _chart(title, line, line.caption_for(component), y_label, series)


def risk_against_ridge(cube: Cube, bounds: Bounds | None = None, component: str | None = None, **options: Any) -> Chart:
    """`learning_curves` along λ, with a place of its own for λ = 0."""
    return learning_curves(cube, bounds, component, x="ridge", **options)


def risk_against_rank(cube: Cube, bounds: Bounds | None = None, component: str | None = None, **options: Any) -> Chart:
    """`learning_curves` along M."""
    return learning_curves(cube, bounds, component, x="M", **options)


def bias_variance(cube: Source, x: str = "N", **fixed: Any) -> Chart:
    """The risk and its two parts: the median and quartiles of each."""
    line = Slice.of(cube, (x,), fixed, MOST_VALUES)
    styles = {"risk": (INK, "solid"), "bias": (nth_style(0)[0], "dashed"), "variance": (nth_style(2)[0], "dotted")}
    series = [_spread(name, line.rows(line.error(name), **SPREAD), x, *style) for name, style in styles.items()]
    return _chart("Bias and variance", line, line.caption_for("risk"), "median over trials", series)


def group_curves(cube: Source, x: str = "N", *, rows: str | None = None, **fixed: Any) -> Chart:
    """Each group's median error, beside that of all groups together.

    `rows` is as in `analysis.groups`: by default, those that a trial did not train on.
    """
    line = Slice.of(cube, (x,), fixed, MOST_VALUES)
    errors = groups(line.cube, rows)[["error"]].load()
    overall = line.error(None if errors.rows == "unseen" else "risk")
    series = [_spread("all rows", line.rows(overall, **SPREAD), x, INK, "solid")]
    for n, group in enumerate(errors.group.values):
        table = line.rows(errors.isel(group=n), error="error")
        series.append(Series(str(group), table[x], table.error, *nth_style(n)))
    return _chart(f"Error by group, {ROW_TITLES[errors.rows]}", line, line.caption, "median squared error", series)


def spectrum(cube: Cube, **fixed: Any) -> Chart:
    """A problem's eigenvalues, and the target's energy in each mode. M is by default the largest."""
    cube = as_cube(cube)
    problem = Slice.of(cube, (), {"M": cube.M.values.max()} | fixed).cube
    modes = spectrum_of(problem)[["eigenvalue", "energy"]].load()
    modes = modes.isel(mode=slice(int(modes.eigenvalue.count()) or None))
    if modes.mode.size > MOST_VALUES:
        modes = modes.sel(mode=np.unique(np.geomspace(1, modes.mode.size, MOST_VALUES).round().astype(int)))
    energy = modes.energy.where(modes.energy > BIAS_FLOOR * modes.energy.sum())
    series = [
        Series("eigenvalue λₖ", modes.mode, modes.eigenvalue, nth_style(0)[0]),
        Series("target's γₖ², if not 0", modes.mode, energy, nth_style(2)[0], dash=None),
    ]
    caption = ",  ".join(setting(axis, problem[axis].item()) for axis in ("kernel", "M"))
    return curve_chart("Spectrum", caption, axis_label("mode"), "λₖ and γₖ²", series, log_x=modes.mode.size > 16)


def trials(cube: Cube, bounds: Bounds = "certified", component: str = "risk", **fixed: Any) -> Chart:
    """Every trial of one setting, against the bounds. A bound that differs by draw is shown by its median."""
    check_component(component)
    cell, named = Slice.of(cube, (), fixed), named_bounds(bounds)
    found = Trials(Setting(lambda name: np.atleast_1d(cell.cube[name].values), tau=0))
    numbers, status = found.setting.read("trial"), found.setting.read("status")
    values = np.where(np.isin(status, (Status.DONE, Status.UNRESOLVED)), getattr(found, component), np.nan)
    counts = [f"{count:,} {code.name.lower()}" for code in Status if (count := np.sum(status == code))]
    series = [Series(", ".join(counts), numbers, values, INK, dash=None)]
    limits: xr.Dataset = curves.learning_curves(cell.cube, component, named)
    ends = np.unique(numbers[[0, -1]])
    for name, side, words, color, dash in _sides(named):
        series.append(Series(words, ends, np.full(len(ends), float(limits[f"{name}_{side}"])), color, dash, guide=True))
    caption = cell.caption_for(component)
    return curve_chart("Trials", caption, "trial", component, series, log_x=False, zero=cell.zero)


def _sides(named: dict[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    """The name, side, legend entry, colour and dash of each side of each bound."""
    for position, (name, bound) in enumerate(named.items()):
        found, color = find_bound(bound), bound_color(name, position)
        if found.prediction:
            yield name, "upper", f"{name} prediction", color, "dashdot"
        else:
            yield from ((name, s, f"{name} {s}", color, "solid" if s == "upper" else "dashed") for s in found.sides)


def _spread(label: str, rows: pd.DataFrame, x: str, color: str, dash: str) -> Series:
    return Series(label, rows[x], rows["median"], color, dash, (rows.q25, rows.q75))


def _chart(title: str, line: Slice, caption: str, y_label: str, series: list[Series]) -> Chart:
    x = line.free[0]
    wide = x == "N" and line.cube.N.values.max() >= 10 * line.cube.N.values.min()
    return curve_chart(title, caption, axis_label(x), y_label, series, log_x=wide or None, zero=line.zero)
