"""Plots of the error, or of a kernel's spectrum, along one axis of a cube.

M is the kernel's rank, N the number of training samples, and λ the ridge.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.bounds.availability import default_bound, shared_quantity
from sweep.analysis.bounds.comparison import Bounds, named_bounds
from sweep.analysis.bounds.tightness import usable_bound
from sweep.analysis.curves import learning as curves
from sweep.analysis.curves.spectrum import spectrum as spectrum_of
from sweep.analysis.selection.classes import has_classes, in_words_of, risk_name
from sweep.analysis.selection.kernels import kernel_specs
from sweep.analysis.statistics.groups import groups
from sweep.analysis.statistics.summaries import check_component
from sweep.bounds.registry import find_bound
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.cell_status import Status
from sweep.plot.chart import INK, MUTED, Chart
from sweep.plot.charts.curve_chart import Curve, curve_chart
from sweep.plot.charts.slices import ROW_TITLES, SYMBOLS, CubeOrSlice, Slice, axis_label, name_and_value
from sweep.plot.colors import bound_color, nth_style
from sweep.risk.accuracy import BIAS_FLOOR
from sweep.store.reading.cube import Cube, as_cube

__all__ = [
    "bias_variance",
    "group_curves",
    "learning_curves",
    "risk_against_rank",
    "risk_against_ridge",
    "spectrum",
    "trials",
]

MOST_VALUES = 1000
"""The most points on a curve. A longer axis is thinned."""
QUARTILES = {name: name for name in ("median", "q25", "q75")}


def learning_curves(
    cube: CubeOrSlice,
    bounds: Bounds | None = None,
    component: str | None = None,
    *,
    x: str = "N",
    by: str | None = None,
    **fixed: Any,
) -> Chart:
    """Plot the error against the number of training samples N, or another axis, together with bounds.

    The curve is the median over trials, and its band spans the quartiles. For a table, the curve is by default the
    error on unseen rows, and the risk (which includes the training rows) is a second, dashed curve.

    Parameters
    ----------
    $cube
    $curve_bounds
    $optional_component
    $x
    by : str, optional
        Another axis or swept parameter. Each of its values gets a curve.
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.learning_curves("results/workflow.zarr", ["certified", "cheng"], kernel="ntk", M=7)
    <Plot 'Learning curve: ntk,  M = 7,  λ = 10⁻³,  σ² = 0.05'>
    >>> sweep.plot.learning_curves("results/workflow.zarr", by="kernel")
    <Plot 'Learning curves: M = 15,  λ = 10⁻³,  σ² = 0.05'>
    """
    line = Slice.of(cube, (x, by) if by else (x,), fixed, MOST_VALUES)
    errors = line.error(component)
    on_table = errors.error != (component or "risk")
    # On a table, the bounds are about the risk and not the unseen error, and are often so loose as to flatten both.
    if bounds is None:
        bounds = () if by or on_table else default_bound(line.cube)
    named = named_bounds(bounds)
    bounded = curves.learning_curves(line.cube, component or "risk", named)
    if shared_quantity(map(find_bound, named.values())):
        errors, on_table = bounded, False
    with_risk = on_table and (bool(named) or not by)
    sides = {f"{name}_{side}": f"{name}_{side}" for name in named for side in ("upper", "lower")}
    table = line.rows(errors, **QUARTILES).join(line.rows(bounded, risk="median", **sides)[["risk", *sides]])
    series = []
    parts = table.groupby(by, sort=False) if by else [(None, table)]
    for position, (value, rows) in enumerate(parts):
        if by:
            label, style = name_and_value(by, value), nth_style(position)
        else:
            label = errors.error if with_risk else "median, quartiles"
            style = INK, "solid"
        series.append(_median_curve(label, rows, x, *style))
        if with_risk:
            words, color = (f"{label}: risk", style[0]) if by else ("risk, with training rows", MUTED)
            series.append(Curve(words, rows[x], rows.risk, color, "dashed", is_reference=True))
        for name, side, words, color, dash in _bound_lines(named):
            if by:
                words, color, dash = f"{label}: {words}", style[0], "dotted"
            if on_table:
                words += " on risk"
            series.append(Curve(words, rows[x], rows[f"{name}_{side}"], color, dash, is_reference=True))
    if x == "N":
        title = "Learning curves" if by else "Learning curve"
    else:
        title = f"{errors.error.capitalize()} against {SYMBOLS.get(x, x.replace('_', ' '))}"
    if with_risk:
        y_label = in_words_of(line.cube, "median squared error")
    elif by:
        y_label = f"median {errors.error}"
    else:
        y_label = errors.error
    caption = line.caption_for(component) + line.shortages(map(find_bound, named.values()))
    return _chart(title, line, caption, y_label, series)


def risk_against_ridge(cube: Cube, bounds: Bounds | None = None, component: str | None = None, **options: Any) -> Chart:
    """Plot the error against the ridge λ. This is `learning_curves` with `x="ridge"`.

    On a logarithmic axis, λ = 0 stands apart at the left end.

    Parameters
    ----------
    $cube
    $curve_bounds
    $optional_component
    $options

    $returns

    Examples
    --------
    >>> sweep.plot.risk_against_ridge("results/workflow.zarr", N=64)
    <Plot 'Risk against λ: ntk,  M = 15,  N = 64,  σ² = 0.05'>
    """
    return learning_curves(cube, bounds, component, x="ridge", **options)


def risk_against_rank(cube: Cube, bounds: Bounds | None = None, component: str | None = None, **options: Any) -> Chart:
    """Plot the error against the kernel's rank M. This is `learning_curves` with `x="M"`.

    Parameters
    ----------
    $cube
    $curve_bounds
    $optional_component
    $options

    $returns

    Examples
    --------
    >>> sweep.plot.risk_against_rank("results/workflow.zarr", N=64)
    <Plot 'Risk against M: ntk,  N = 64,  λ = 10⁻³,  σ² = 0.05'>
    """
    return learning_curves(cube, bounds, component, x="M", **options)


def bias_variance(cube: CubeOrSlice, x: str = "N", **fixed: Any) -> Chart:
    """Plot the risk and its two parts, the bias and the variance, each as its median and quartiles over trials.

    Parameters
    ----------
    $cube
    $x
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.bias_variance("results/workflow.zarr", "ridge", N=64)
    <Plot 'Bias and variance: ntk,  M = 15,  N = 64,  σ² = 0.05'>
    """
    line = Slice.of(cube, (x,), fixed, MOST_VALUES)
    styles = {"risk": (INK, "solid"), "bias": (nth_style(0)[0], "dashed"), "variance": (nth_style(2)[0], "dotted")}
    series = [
        _median_curve(name, line.rows(line.error(name), **QUARTILES), x, *style) for name, style in styles.items()
    ]
    caption = line.caption_for("risk") + (",  an error rate has no variance" if has_classes(line.cube) else "")
    return _chart("Bias and variance", line, caption, "median over trials", series)


def group_curves(cube: CubeOrSlice, x: str = "N", *, rows: str | None = None, **fixed: Any) -> Chart:
    """Plot the median error of each group of a table's rows, and that of all rows together.

    The workflow must name a column as the table's `groups`.

    Parameters
    ----------
    $cube
    $x
    $rows
    $fixed

    $returns

    Examples
    --------
    $grouped_cube
    >>> sweep.plot.group_curves(cube).chart.table.series.unique().tolist()
    ['all rows', 'a', 'b']
    """
    line = Slice.of(cube, (x,), fixed, MOST_VALUES)
    errors = groups(line.cube, rows)[["error"]].load()
    overall = line.error(None if errors.rows == "unseen" else "risk")
    series = [_median_curve("all rows", line.rows(overall, **QUARTILES), x, INK, "solid")]
    for n, group in enumerate(errors.group.values):
        table = line.rows(errors.isel(group=n), error="error")
        series.append(Curve(str(group), table[x], table.error, *nth_style(n)))
    y_label = in_words_of(line.cube, "median squared error")
    return _chart(f"Error by group, {ROW_TITLES[errors.rows]}", line, line.caption, y_label, series)


def spectrum(cube: Cube, **fixed: Any) -> Chart:
    """Plot a kernel's eigenvalues λₖ, and the square of the target's coefficient γₖ on each eigenfunction.

    Parameters
    ----------
    $cube
    **fixed
        `kernel`, which is by default the first, and the rank `M`, which is by default the largest.

    $returns

    Examples
    --------
    >>> sweep.plot.spectrum("results/workflow.zarr", kernel="polynomials")
    <Plot 'Spectrum: polynomials,  M = 31'>
    """
    cube = as_cube(cube)
    problem = Slice.of(cube, (), {"M": cube.M.values.max()} | fixed).cube
    modes = spectrum_of(problem)[["eigenvalue", "energy"]].load()
    modes = modes.isel(mode=slice(int(modes.eigenvalue.count()) or None))
    if modes.mode.size > MOST_VALUES:
        modes = modes.sel(mode=np.unique(np.geomspace(1, modes.mode.size, MOST_VALUES).round().astype(int)))
    energy = modes.energy.where(modes.energy > BIAS_FLOOR * modes.energy.sum())
    series = [
        Curve("eigenvalue λₖ", modes.mode, modes.eigenvalue, nth_style(0)[0]),
        Curve("target's γₖ², if not 0", modes.mode, energy, nth_style(2)[0], dash=None),
    ]
    caption = ",  ".join(name_and_value(axis, problem[axis].item()) for axis in ("kernel", "M"))
    return curve_chart("Spectrum", caption, axis_label("mode"), "λₖ and γₖ²", series, log_x=modes.mode.size > 16)


def trials(cube: Cube, bounds: Bounds | None = None, component: str = "risk", **fixed: Any) -> Chart:
    """Plot the error of every trial at one setting, with the bounds as horizontal lines.

    A trial is one random draw of the training inputs. A bound that depends on the draw is shown by its median.

    Parameters
    ----------
    $cube
    bounds : str, callable, list or dict, optional
        The bounds to draw: built-in names, or your own functions of a `sweep.Setting`. A dict gives each a label.
        The default is "sharp" where the store has it, and otherwise "certified".
    $component
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.trials("results/workflow.zarr", M=7, N=256)
    <Plot 'Trials: ntk,  M = 7,  N = 256,  λ = 10⁻³,  σ² = 0.05'>
    """
    check_component(component)
    cell = Slice.of(cube, (), fixed)
    named = named_bounds(default_bound(cell.cube) if bounds is None else bounds)
    quantity = shared_quantity(usable_bound(cell.cube, bound) for bound in named.values())
    (spec,) = kernel_specs(cell.cube).values()
    found = Trials(Setting(lambda name: np.atleast_1d(cell.cube[name].values), 0, spec.classifier), quantity)
    numbers, status = found.setting.read("trial"), found.setting.read("status")
    values = np.where(np.isin(status, (Status.DONE, Status.UNRESOLVED)), getattr(found, component), np.nan)
    counts = [f"{np.sum(status == code):,} {code.name.lower()}" for code in Status if code in status]
    series = [Curve(", ".join(counts), numbers, values, INK, dash=None)]
    limits: xr.Dataset = curves.learning_curves(cell.cube, component, named)
    ends = np.unique(numbers[[0, -1]])
    for name, side, words, color, dash in _bound_lines(named):
        series.append(
            Curve(words, ends, np.full(len(ends), float(limits[f"{name}_{side}"])), color, dash, is_reference=True)
        )
    caption = cell.caption_for(component) + cell.shortages(map(find_bound, named.values()))
    y_label = limits.error if quantity else risk_name(cell.cube, component)
    return curve_chart("Trials", caption, "trial", y_label, series, log_x=False, zero=cell.zero)


def _bound_lines(named: dict[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    """Yield the bound's name, the side, the legend's label, the colour and the dash for each side of each bound."""
    for position, (name, bound) in enumerate(named.items()):
        found, color = find_bound(bound), bound_color(name, position)
        # A name that was not chosen by the user is shown with the values of the function's parameters.
        label = found.label if name == found.name else name
        if found.prediction:
            yield name, "upper", f"{label} prediction", color, "dashdot"
        else:
            for side in found.sides:
                yield name, side, f"{label} {side}", color, "solid" if side == "upper" else "dashed"


def _median_curve(label: str, rows: pd.DataFrame, x: str, color: str, dash: str) -> Curve:
    """Return the curve of the rows' medians, with a band between their quartiles."""
    return Curve(label, rows[x], rows["median"], color, dash, (rows.q25, rows.q75))


def _chart(title: str, line: Slice, caption: str, y_label: str, series: list[Curve]) -> Chart:
    """Return the chart of curves along a slice's first free axis. N is logarithmic if it spans a factor of ten."""
    x = line.free[0]
    wide = x == "N" and line.cube.N.values.max() >= 10 * line.cube.N.values.min()
    return curve_chart(title, caption, axis_label(x), y_label, series, log_x=wide or None, zero=line.zero)
