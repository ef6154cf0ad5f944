"""`sweep.query`: a slice of a cube, summarised over its trials."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import xarray as xr

from sweep import analysis as analyses
from sweep.analysis.bounds.comparison import Bounds, OneBound, named_bounds, with_bounds
from sweep.analysis.curves.learning import BOUND_PARTS, AxisRule, tie_axes
from sweep.analysis.selection.kernels import has_tables
from sweep.analysis.selection.selecting import select
from sweep.analysis.statistics.errors import REMEDIES, missing_error
from sweep.analysis.statistics.summaries import check_component
from sweep.analysis.statistics.variables import over_trials
from sweep.bounds.setting import COMPONENTS
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import NOISY_ERRORS, TRIAL_VARIABLES

STATISTICS = ("median", "q25", "q75", "mean")
Named = dict[str, OneBound]


def query(
    cube: Cube,
    sel: Mapping[str, Any] | None = None,
    var: str | Iterable[str] = (),
    *,
    bounds: Bounds = (),
    component: str | None = None,
    analysis: str | None = None,
    ties: Mapping[str, AxisRule] | None = None,
) -> xr.Dataset:
    """The cube at `sel`, with each `var` (by default the component, or the risk) summarised over trials.

    `bounds` go beside it. `analysis` names one of ANALYSES to give instead, and `ties` ties axes to N, as in `along`.
    """
    cube, named = select(as_cube(cube), sel), named_bounds(bounds)
    variables = [var] if isinstance(var, str) else list(var)
    asked = component or next((name for name in variables if name in COMPONENTS), None)
    component = asked or "risk"
    check_component(component)
    if analysis is None:
        variables = list(dict.fromkeys([component] * (bool(named) or not variables) + variables))
        result = with_bounds(_summaries(cube, variables), cube, named, component, BOUND_PARTS)
        result.attrs = {"headings": [*variables, *named]}
    elif analysis not in ANALYSES:
        raise InputError(f"Unknown analysis {analysis!r}. {suggest(analysis, ANALYSES)}.")
    elif extra := [name for name in variables if name != component]:
        raise InputError(f"The analysis {analysis} cannot show the variable {extra[0]}. Ask for one or the other.")
    else:
        result = ANALYSES[analysis](cube, named, asked)
        if has_tables(cube):
            result = _with_labels(result)
    return tie_axes(result, "N", dict(ties)) if ties else result


def _with_labels(result: xr.Dataset) -> xr.Dataset:
    """The result with what it was judged on, and any note, as coordinates, which every format prints."""
    labels = {
        "judged_by": result.attrs.get("error"),
        "rows": result.attrs.get("rows"),
        "note": result.attrs.get("note"),
    }
    return result.assign_coords({name: label for name, label in labels.items() if label})


def check_variables(cube: xr.Dataset, names: Iterable[str]) -> None:
    for name in names:
        if name not in cube.data_vars:
            if name in REMEDIES:
                raise missing_error(name)
            raise InputError(f"Unknown variable {name!r}. {suggest(name, sorted(map(str, cube.data_vars)))}.")


def _summaries(cube: xr.Dataset, names: list[str]) -> xr.Dataset:
    check_variables(cube, names)
    columns: dict[Any, Any] = {}
    trials: dict[Any, Any] = {}
    for name in names:
        if name not in (*COMPONENTS, *NOISY_ERRORS, *TRIAL_VARIABLES):
            columns[name] = cube.variables[name]
            continue
        reduced = over_trials(cube, name)
        parts = list(reduced) if name == "status" else STATISTICS
        columns |= {f"{name}_{part}": reduced.variables[part] for part in parts}
        trials = trials or ({"trials": reduced.variables["trials"]} if "trials" in reduced else {})
    result = xr.Dataset(trials | columns)
    used = {name: c.variable for name, c in cube.coords.items() if set(c.dims) <= set(result.dims)}
    if "group" in result.dims:
        used["group"] = cube.group.variable.set_dims("group")
    return result.assign_coords(used)


def _only(named: Named, default: OneBound | None) -> Any:
    if len(named) > 1:
        raise InputError(f"This analysis takes one bound, and got {', '.join(named)}. Ask for each in turn.")
    return next(iter(named.values()), default)


def _plain(function: str, takes_component: bool, cube: xr.Dataset, named: Named, component: str | None) -> xr.Dataset:
    if named or (component not in (None, "risk") and not takes_component):
        raise InputError(f"This analysis takes no {'bound' if named else 'component'}. Leave it out.")
    return getattr(analyses, function)(cube, **({"component": component} if takes_component else {}))


ANALYSES: dict[str, Callable[[xr.Dataset, Named, str | None], xr.Dataset]] = {
    "coverage": lambda cube, named, asked: analyses.coverage(cube, _only(named, "certified"), asked or "risk"),
    "failures": lambda cube, named, asked: analyses.failures(cube, _only(named, "certified"), asked or "risk"),
    "tightest": lambda cube, named, asked: analyses.tightest(cube, named or None, asked or "risk"),
    "decay": lambda cube, named, asked: analyses.decay_exponents(cube, named or None, asked or "risk"),
    "best-ridge": lambda cube, named, asked: analyses.best_ridge(cube, asked, _only(named, None)),
    "double-descent": partial(_plain, "double_descent", True),
    **{name: partial(_plain, name, False) for name in ("fluctuation", "spectrum", "groups")},
}
"""Each takes the cube, the bounds, and the component if one was asked for."""
