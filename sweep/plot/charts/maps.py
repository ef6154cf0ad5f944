"""Maps over two axes of a cube.

Each takes `x` and `y`, which may be swept kernel parameters, and a keyword for any axis to fix, such as `ridge=1e-3`.
The rest get telling defaults. An axis with more than `most` values is thinned, and the subtitle says so.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.bounds.comparison import Bounds, OneBound
from sweep.analysis.bounds.coverage import required_coverage
from sweep.analysis.bounds.tightest import tightest
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.selection.cross_sections import map_axes
from sweep.analysis.statistics.groups import groups
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.bounds.registry import find_bound
from sweep.cell_status import Status
from sweep.errors import InputError, suggest
from sweep.plot.chart import Chart
from sweep.plot.charts.cells import cell_chart
from sweep.plot.charts.slices import ROW_TITLES, Slice, Source, axis_label
from sweep.plot.colors import Scale, bound_color, log_scale, nth_style, ratio_scale, share_scale
from sweep.store.reading.cube import as_cube, workflow_of

MOST_VALUES = 256
SIDES = ("upper", "lower")
GROUP_TITLES = {
    "worst": "Error of the worst group",
    "gap": "Gap between the worst and best groups",
    "worst_group": "The worst group",
}


def tightness_map(
    cube: Source,
    x: str | None = None,
    y: str | None = None,
    bound: OneBound = "certified",
    component: str = "risk",
    *,
    side: str = "upper",
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """One side of a bound over the median of the actual risk, bias or variance."""
    _check_choice("side", side, SIDES)
    plane = _plane(cube, x, y, fixed, most)
    table, found = _judged(plane, bound, component, ratio=f"{side}_ratio"), find_bound(bound)
    limit = table[side].to_numpy()
    states = {"no bound": np.isnan(limit), "infinite": limit == np.inf, "zero": table.actual <= plane.zero}
    table["state"] = _states(plane, table.actual, table.trials, states | {"vacuous": limit <= 0})
    kind = "prediction" if found.prediction else f"{side} bound"
    scale = ratio_scale(f"{kind} / median {component}", table.ratio[table.state == "ok"].to_numpy(), side)
    if found.prediction:
        table = table.drop(columns=["lower", "coverage", "proven", "fails"]).rename(columns={"upper": "prediction"})
    return _chart(f"Tightness of the {found.name} {kind}", plane, table, "ratio", scale)


def coverage_map(
    cube: Source,
    x: str | None = None,
    y: str | None = None,
    bound: OneBound = "certified",
    component: str = "risk",
    *,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """The share of trials that lie inside a bound."""
    plane = _plane(cube, x, y, fixed, most)
    table = _judged(plane, bound, component, coverage="coverage")
    states = {"no bound": table.coverage.isna(), "infinite": table.upper == np.inf}
    table["state"] = _states(plane, table.actual, table.trials, states)
    scale = share_scale(f"trials with the {component} inside the bound")
    return _chart(f"Coverage of the {find_bound(bound).name} bound", plane, table, "coverage", scale)


def tightest_map(
    cube: Source,
    x: str | None = None,
    y: str | None = None,
    bounds: Bounds | None = None,
    component: str = "risk",
    *,
    side: str = "upper",
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """Which bound is tightest, of those that hold in at least 1 − τ of the trials. A tie has its own pattern."""
    plane = _plane(cube, x, y, fixed, most)
    maps = tightest(plane.cube, bounds, component, side).assign(trials=plane.analysed(summary, component).trials)
    columns = {"tightest": "holding", "value": "holding_value", "ratio": "holding_ratio", "actual": "actual"}
    table = plane.rows(maps, **columns, tightest_proven="proven", proven_ratio="proven_ratio", trials="trials")
    colors = {name: bound_color(name, position) for position, name in enumerate(maps.attrs["bounds"])}
    states = {"none holds": table.tightest == "", "tie": ~table.tightest.isin(list(colors))}
    table["state"] = _states(plane, table.actual, table.trials, states)
    title = f"Tightest {side} bound that holds" + f": {component}" * (component != "risk")
    return _chart(title, plane, table, "tightest", colors)


def risk_map(
    cube: Source,
    x: str | None = None,
    y: str | None = None,
    component: str | None = None,
    *,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """The median over trials of the risk, or on a table of the unseen error. A `component` is shown in its place."""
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
    cube: Source,
    x: str | None = None,
    y: str | None = None,
    show: str = "worst",
    *,
    rows: str | None = None,
    most: int | None = MOST_VALUES,
    **fixed: Any,
) -> Chart:
    """The `worst` group's median error, its `gap` to the best group's, or which is the `worst_group`.

    `rows` is as in `analysis.groups`: by default, those that a trial did not train on.
    """
    _check_choice("show", show, GROUP_TITLES)
    plane = _plane(cube, x, y, fixed, most)
    overall, found = plane.analysed(summary, "risk"), plane.analysed(groups, rows)
    names = (show, "worst_group", "worst", "best_group", "best", "gap", "risk", "trials")
    table = plane.rows(found.assign(risk=overall["median"], trials=overall.trials), **{name: name for name in names})
    specs, labels = workflow_of(plane.cube).kernels, found.group.values.tolist()
    grouped = plane.rows(plane.cube, label="kernel").label.map(lambda label: specs[label].has_groups)
    states = {"no groups": ~grouped, "no unseen": table.worst_group == "", "zero": table[show] == 0}
    scale: Scale | dict[str, str]
    if show == "worst_group":
        table["state"] = _states(plane, table.risk, table.trials, states | {"tie": ~table.worst_group.isin(labels)})
        scale = {name: nth_style(n)[0] for n, name in enumerate(sorted(set(table.worst_group) & set(labels)))}
    else:
        table["state"] = _states(plane, table.risk, table.trials, states)
        scale = log_scale("mean squared error", table[show][table.state == "ok"].to_numpy())
    return _chart(f"{GROUP_TITLES[show]}, {ROW_TITLES[found.rows]}", plane, table, show, scale)


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggest(value, choices)}.")


def _plane(cube: Source, x: str | None, y: str | None, fixed: Mapping[str, Any], most: int | None) -> Slice:
    if isinstance(cube, Slice):
        return cube
    whole = as_cube(cube)
    return Slice.of(whole, map_axes(whole, x, y, fixed), fixed, most)


def _judged(plane: Slice, bound: OneBound, component: str, **first: str) -> pd.DataFrame:
    columns = first | {name: name for name in ("upper", "actual", "lower", "coverage", "trials", "proven")}
    table = plane.rows(plane.analysed(tightness, bound, component), **columns)
    table["fails"] = table.coverage.to_numpy() < required_coverage(plane.cube)
    return table


def _states(plane: Slice, actual: pd.Series, trials: pd.Series, others: Mapping[str, Any]) -> Array:
    """Each cell's state: the first that applies, of those of its trials and then the `others`."""
    medians, counts = actual.to_numpy(), trials.to_numpy()
    spoiled = np.isnan(medians) & (counts > 0)
    failed = spoiled
    if spoiled.any():
        any_failed = xr.Dataset({"failed": plane.cube.status == Status.FAILED})
        any_failed = any_failed.any("trial") if "trial" in any_failed.dims else any_failed
        failed = spoiled & plane.rows(any_failed, failed="failed").failed.to_numpy()
    states = {"pending": counts == 0, "failed": failed, "undefined": spoiled, "unresolved": medians == np.inf, **others}
    return np.select([np.asarray(where) for where in states.values()], list(states), "ok").astype(object)


def _chart(title: str, plane: Slice, table: pd.DataFrame, value: str, scale: Scale | Mapping[str, str]) -> Chart:
    labels = axis_label(plane.free[0]), axis_label(plane.free[1])
    fails = f"fails in over {100 * workflow_of(plane.cube).tau:.3g}% of trials"
    return cell_chart(title, plane.caption, labels, table, value, scale, fails)
