"""Maps that colour each cell of a plane through a cube."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.bounds.availability import default_bound
from sweep.analysis.bounds.comparison import Bounds, OneBound
from sweep.analysis.bounds.coverage import required_coverage
from sweep.analysis.bounds.tightest import tightest
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.bounds.yardstick import yardstick_name
from sweep.analysis.selection.classes import in_words_of, risk_name
from sweep.analysis.selection.cross_sections import map_axes
from sweep.analysis.statistics.groups import groups
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.bounds.bound import Bound
from sweep.bounds.registry import find_bound
from sweep.cell_status import Status
from sweep.errors import InputError, suggest
from sweep.plot.chart import Chart
from sweep.plot.charts.cell_chart import cell_chart
from sweep.plot.charts.slices import ROW_TITLES, CubeOrSlice, Slice, axis_label
from sweep.plot.colors import ColorScale, bound_color, log_scale, nth_style, ratio_scale, share_scale
from sweep.store.reading.cube import as_cube, workflow_of

__all__ = ["coverage_map", "group_map", "risk_map", "tightest_map", "tightness_map"]

MOST_VALUES = 256
SIDES = ("upper", "lower")
GROUP_TITLES = {
    "worst": "Error of the worst group",
    "gap": "Gap between the worst and best groups",
    "worst_group": "The worst group",
}


def tightness_map(
    cube: CubeOrSlice,
    x: str | None = None,
    y: str | None = None,
    bound: OneBound | None = None,
    component: str = "risk",
    *,
    side: str = "upper",
    against: str = "median",
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Map the ratio of a bound to the median of the exact error, or to its 1 − τ quantile.

    White is a ratio of 1, blue is a loose bound, and red is a bound on the wrong side of the error. A cell is hatched
    where the bound is not proven, and crossed where it fails in more than the workflow's share `tau` of the trials.

    Parameters
    ----------
    $cube
    $x_and_y
    $bound
    $component
    $side
    $against
    $most
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.tightness_map("results/workflow.zarr", x="N", y="ridge", bound="cheng", M=7)
    <Plot 'Tightness of the cheng upper bound: ntk,  M = 7,  σ² = 0.05'>
    """
    _check_choice("side", side, SIDES)
    plane = _plane(cube, x, y, fixed, most)
    bound = default_bound(plane.cube, side) if bound is None else bound
    table, found = _bound_table(plane, bound, component, against, ratio=f"{side}_ratio"), find_bound(bound)
    limit = table[side].to_numpy()
    states = {
        "pending": _is_pending(plane, table, found),
        "no bound": np.isnan(limit),
        "infinite": limit == np.inf,
        "zero": table.actual <= plane.zero,
    }
    table["state"] = _states(plane, table.actual, table.trials, states | {"vacuous": limit <= 0})
    kind = "prediction" if found.prediction else f"{side} bound"
    yardstick = yardstick_name(plane.cube, against, component, found.quantity)
    scale = ratio_scale(f"{kind} / {yardstick}", table.ratio[table.state == "ok"].to_numpy(), side)
    if found.prediction:
        table = table.drop(columns=["lower", "coverage", "proven", "fails"]).rename(columns={"upper": "prediction"})
    title = f"Tightness of the {found.label} {kind}" + ("" if against == "median" else f", against the {against}")
    chart = _chart(title, plane, table, "ratio", scale)
    return replace(chart, subtitle=plane.caption + plane.shortages([found]))


def coverage_map(
    cube: CubeOrSlice,
    x: str | None = None,
    y: str | None = None,
    bound: OneBound | None = None,
    component: str = "risk",
    *,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Map a bound's coverage, which is the share of trials whose exact error lies inside the bound.

    Parameters
    ----------
    $cube
    $x_and_y
    $bound
    $component
    $most
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.coverage_map("results/workflow.zarr", bound="cheng_sums")
    <Plot 'Coverage of the cheng_sums bound: ntk,  λ = 10⁻³,  σ² = 0.05'>
    """
    plane = _plane(cube, x, y, fixed, most)
    bound = default_bound(plane.cube) if bound is None else bound
    table, found = _bound_table(plane, bound, component, "median", coverage="coverage"), find_bound(bound)
    is_unjudged = table.upper.notna() & (not found.is_judged)
    states = {
        "pending": _is_pending(plane, table, found),
        "not judged": is_unjudged,
        "no bound": table.coverage.isna(),
        "infinite": table.upper == np.inf,
    }
    table["state"] = _states(plane, table.actual, table.trials, states)
    subject = found.quantity.replace("_", " ") if found.quantity else risk_name(plane.cube, component)
    scale = share_scale(f"trials with the {subject} inside the bound")
    chart = _chart(f"Coverage of the {found.label} bound", plane, table, "coverage", scale)
    return replace(chart, subtitle=plane.caption + plane.shortages([found]))


def tightest_map(
    cube: CubeOrSlice,
    x: str | None = None,
    y: str | None = None,
    bounds: Bounds | None = None,
    component: str = "risk",
    *,
    side: str = "upper",
    against: str = "median",
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Map which bound is the tightest, among those that hold.

    A bound holds in a cell if it fails in at most the workflow's share `tau` of the trials. A tie has its own pattern.

    Parameters
    ----------
    $cube
    $x_and_y
    bounds : list or dict, optional
        The bounds to compare: built-in names, or your own functions of a `sweep.Setting`. A dict gives each a label.
        The default is that of `sweep.analysis.tightest`.
    $component
    $side
    $against
    $most
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.tightest_map("results/workflow.zarr", bounds=["certified", "cheng", "bach"])
    <Plot 'Tightest upper bound that holds: ntk,  λ = 10⁻³,  σ² = 0.05'>
    """
    plane = _plane(cube, x, y, fixed, most)
    maps = tightest(plane.cube, bounds, component, side, against=against)
    maps = maps.assign(trials=plane.analysed(summary, component).trials)
    columns = {"tightest": "holding", "value": "holding_value", "ratio": "holding_ratio", "actual": "actual"}
    table = plane.rows(maps, **columns, tightest_proven="proven", proven_ratio="proven_ratio", trials="trials")
    colors = {name: bound_color(name, position) for position, name in enumerate(maps.attrs["bounds"])}
    states = {"none holds": table.tightest == "", "tie": ~table.tightest.isin(list(colors))}
    table["state"] = _states(plane, table.actual, table.trials, states)
    title = f"Tightest {side} bound that holds"
    if component != "risk":
        title += f": {component}"
    return _chart(title, plane, table, "tightest", colors)


def risk_map(
    cube: CubeOrSlice,
    x: str | None = None,
    y: str | None = None,
    component: str | None = None,
    *,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Map the exact error, as its median over trials.

    Parameters
    ----------
    $cube
    $x_and_y
    $optional_component
    $most
    $fixed

    $returns

    Examples
    --------
    >>> sweep.plot.risk_map("results/workflow.zarr", x="N", y="ridge", kernel="polynomials")
    <Plot 'Exact risk: polynomials,  M = 15,  σ² = 0.05'>
    """
    plane = _plane(cube, x, y, fixed, most)
    errors = plane.error(component)
    table = plane.rows(errors, **{name: name for name in ("median", "q25", "q75", "mean", "trials")})
    actual = plane.rows(plane.error(component or "risk"), median="median")["median"]
    states = {"no unseen": table["median"].isna(), "zero": table["median"] <= plane.zero}
    table["state"] = _states(plane, actual, table.trials, states)
    scale = log_scale(f"median {errors.error}", table["median"][table.state == "ok"].to_numpy())
    chart = _chart(f"Exact {errors.error}", plane, table, "median", scale)
    return replace(chart, subtitle=plane.caption_for(component))


def group_map(
    cube: CubeOrSlice,
    x: str | None = None,
    y: str | None = None,
    show: str = "worst",
    *,
    rows: str | None = None,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Map how the median error differs between the groups of a table's rows.

    The workflow must name a column as the table's `groups`.

    Parameters
    ----------
    $cube
    $x_and_y
    show : {"worst", "gap", "worst_group"}, default "worst"
        Whether to colour by the worst group's error, by how far that exceeds the best group's, or by which group is the
        worst.
    $rows
    $most
    $fixed

    $returns

    Examples
    --------
    $grouped_cube
    >>> sweep.plot.group_map(cube, show="gap").chart.title
    'Gap between the worst and best groups, on unseen rows'
    """
    _check_choice("show", show, GROUP_TITLES)
    plane = _plane(cube, x, y, fixed, most)
    overall, found = plane.analysed(summary, "risk"), plane.analysed(groups, rows)
    names = (show, "worst_group", "worst", "best_group", "best", "gap", "risk", "trials")
    table = plane.rows(found.assign(risk=overall["median"], trials=overall.trials), **{name: name for name in names})
    specs, labels = workflow_of(plane.cube).kernels, found.group.values.tolist()
    grouped = plane.rows(plane.cube, label="kernel").label.map(lambda label: specs[label].has_groups)
    states = {"no groups": ~grouped, "no unseen": table.worst_group == "", "zero": table[show] == 0}
    scale: ColorScale | dict[str, str]
    if show == "worst_group":
        table["state"] = _states(plane, table.risk, table.trials, states | {"tie": ~table.worst_group.isin(labels)})
        scale = {name: nth_style(n)[0] for n, name in enumerate(sorted(set(table.worst_group) & set(labels)))}
    else:
        table["state"] = _states(plane, table.risk, table.trials, states)
        scale = log_scale(in_words_of(plane.cube, "mean squared error"), table[show][table.state == "ok"].to_numpy())
    return _chart(f"{GROUP_TITLES[show]}, {ROW_TITLES[found.rows]}", plane, table, show, scale)


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggest(value, choices)}.")


def _plane(cube: CubeOrSlice, x: str | None, y: str | None, fixed: Mapping[str, Any], most: int | None) -> Slice:
    """Return the two-dimensional slice that a map shows."""
    if isinstance(cube, Slice):
        return cube
    whole = as_cube(cube)
    return Slice.of(whole, map_axes(whole, x, y, fixed), fixed, most)


def _bound_table(plane: Slice, bound: OneBound, component: str, against: str, **first: str) -> pd.DataFrame:
    """Return a table that compares a bound with the trials in each cell. The columns in `first` follow the axes."""
    columns = first | {name: name for name in ("upper", "actual", "lower", "coverage", "trials", "proven")}
    table = plane.rows(plane.analysed(tightness, bound, component, against=against), **columns)
    table["fails"] = table.coverage.to_numpy() < required_coverage(plane.cube)
    return table


def _is_pending(plane: Slice, table: pd.DataFrame, bound: Bound) -> Array:
    """Return the cells that wait for trials, or for a later stage to compute the variables that the bound needs."""
    pending = table.trials == 0
    if bound.needs and not bound.by_draw and "summary_trials" in plane.cube:
        # The summaries are written last, so a value that is missing once they exist will never come.
        is_summarised = plane.rows(plane.cube, count="summary_trials")["count"] > 0
        pending |= table.upper.isna() & table.actual.notna() & ~is_summarised
    return pending.to_numpy()


def _states(plane: Slice, actual: pd.Curve, trials: pd.Curve, others: Mapping[str, Any]) -> Array:
    """Return each cell's state, which is "ok" or a key of STATES.

    It is the first state that applies: those that describe the cell's trials come before the `others`. `actual` is the
    median error, and `trials` is the number of trials that have been run.
    """
    medians, counts = actual.to_numpy(), trials.to_numpy()
    lacks_median = np.isnan(medians) & (counts > 0)
    failed = lacks_median
    if lacks_median.any():
        any_failed = xr.Dataset({"failed": plane.cube.status == Status.FAILED})
        any_failed = any_failed.any("trial") if "trial" in any_failed.dims else any_failed
        failed = lacks_median & plane.rows(any_failed, failed="failed").failed.to_numpy()
    states = {
        "pending": counts == 0,
        "failed": failed,
        "undefined": lacks_median,
        "unresolved": medians == np.inf,
        **others,
    }
    return np.select([np.asarray(where) for where in states.values()], list(states), "ok").astype(object)


def _chart(title: str, plane: Slice, table: pd.DataFrame, value: str, scale: ColorScale | Mapping[str, str]) -> Chart:
    labels = axis_label(plane.free[0]), axis_label(plane.free[1])
    fails = f"fails in over {100 * workflow_of(plane.cube).tau:.3g}% of trials"
    return cell_chart(title, plane.caption, labels, table, value, scale, fails)
