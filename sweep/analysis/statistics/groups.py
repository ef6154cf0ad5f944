"""The errors of a table's groups of rows."""

from collections.abc import Collection
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive, stack
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.ranking import least, names_of_least, round_off
from sweep.analysis.statistics.error_sources import default_group_rows
from sweep.analysis.statistics.errors import error_summary, require_error
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import STATISTIC_NAMES

GROUP_ROWS = {
    "unseen": ("unseen_group_error", "unseen rows"),
    "population": ("group_error", "population rows, training rows included"),
}
"""For each choice of a group's rows, the variable that holds the error on them, and the words for them."""
GROUPS: Outputs = {
    "worst_group": (object, "group with the greatest median error"),
    "worst": (float, "median error of the worst group"),
    "best_group": (object, "group with the least median error"),
    "best": (float, "median error of the best group"),
    "gap": (float, "median error of the worst group less that of the best"),
}


def groups(cube: Cube, rows: str | None = None) -> xr.Dataset:
    """Each group's median `error`, the `worst` and `best` of them with their names, and the `gap` between those.

    `rows` is "unseen", for the rows that a trial did not train on, or "population", which includes its training rows.
    The default is "unseen", unless the store is too old to hold those errors. The attribute `rows` says which it was.
    Groups that are equal within the accuracy contract tie, and are named together, as in "north = south".
    A group that a kernel lacks is NaN and takes no part. With no group left, the names are "".
    """
    cube = as_cube(cube)
    rows = rows or default_group_rows(cube)
    if rows not in GROUP_ROWS:
        raise InputError(f"Unknown rows {rows!r}. {suggest(rows, GROUP_ROWS)}.")
    variable, words = GROUP_ROWS[rows]
    each, labels = _each_group(cube, variable, ["median"])

    def extremes(part: xr.Dataset) -> dict[str, Any]:
        error, results = stack(part, labels, "median", "group"), {}
        for name, sign in (("worst", -1), ("best", 1)):
            ranked = sign * error.where(np.isfinite(error))
            results[f"{name}_group"] = names_of_least(ranked, "group", part.floor)
            results[name] = least(ranked, "group").pick(error).where(~(error == np.inf).any("group"), np.inf)
        return results | {"gap": results["worst"] - results["best"]}

    outputs = {name: (dtype, f"{long_name}, on {words}") for name, (dtype, long_name) in GROUPS.items()}
    errors = _by_group(each, labels, ["median"], words).rename(median="error")
    found = derive(each.assign(floor=round_off(cube, None)), outputs, extremes)
    return errors.assign(found.data_vars).assign_attrs(rows=rows)


def group_summary(cube: xr.Dataset, variable: str) -> xr.Dataset:
    """The mean and quartiles of `group_error` or `unseen_group_error`, over `group` too."""
    words = dict(GROUP_ROWS.values())[variable]
    return _by_group(*_each_group(cube, variable, STATISTIC_NAMES), STATISTIC_NAMES, words)


def _each_group(cube: xr.Dataset, variable: str, statistics: Collection[str]) -> tuple[xr.Dataset, list[str]]:
    """Maps named `<group>_<statistic>`, and the groups."""
    require_error(cube, variable)
    labels = [str(label) for label in np.atleast_1d(cube.group.values)]
    variables: dict[str, xr.Variable] = {}
    for position, label in enumerate(labels):
        one = error_summary(cube.isel(group=position, missing_dims="ignore"), variable, statistics)
        variables |= {f"{label}_{name}": one.variables[name] for name in statistics}
    return xr.Dataset(variables, one.coords).drop_vars("group"), labels


def _by_group(each: xr.Dataset, labels: list[str], statistics: Collection[str], rows: str) -> xr.Dataset:
    def stacked(part: xr.Dataset) -> dict[str, Any]:
        return {name: stack(part, labels, name, "group") for name in statistics}

    outputs = {name: (float, f"{STATISTIC_NAMES[name]} error on the group's {rows}") for name in statistics}
    return derive(each, outputs, stacked, new={"group": labels})
