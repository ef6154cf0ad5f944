"""Errors on labelled rows: the training rows, a table's holdout, and its groups."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.derived import derive, least, pick, stack
from sweep.analysis.summaries import Outputs, reduce_trials
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.errors import InputError
from sweep.store.cube import WITH_NOISE, Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, STATISTIC_NAMES

REMEDIES = {
    "holdout_error": "Sweep a table with holdout above 0",
    "group_error": 'Sweep a table with groups = "column"',
}
GROUPS: Outputs = {
    "worst_group": (object, "group with the greatest median error"),
    "worst": (float, "median error of the worst group"),
    "best_group": (object, "group with the least median error"),
    "best": (float, "median error of the best group"),
    "gap": (float, "median error of the worst group less that of the best"),
}


def training(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `train_error` over trials."""
    return error_summary(as_cube(cube), "train_error")


def holdout(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `holdout_error` over trials. NaN for a kernel with no holdout."""
    return error_summary(as_cube(cube), "holdout_error")


def groups(cube: Cube) -> xr.Dataset:
    """Each group's median `error`, the `worst` and `best` of them with their names, and the `gap` between those.

    A group that a kernel lacks is NaN and takes no part. With no group left, the names are "".
    """
    each, labels = _each_group(as_cube(cube), ["median"])

    def extremes(part: xr.Dataset) -> dict[str, Any]:
        error, results = stack(part, labels, "median", "group"), {}
        for name, sign in (("worst", -1), ("best", 1)):
            winner = least(sign * error, "group")
            results[f"{name}_group"] = pick(error.group, "group", winner, "")
            results[name] = pick(error, "group", winner).where(~(error == np.inf).any("group"), np.inf)
        return results | {"gap": results["worst"] - results["best"]}

    return _by_group(each, labels, ["median"]).rename(median="error").assign(derive(each, GROUPS, extremes).data_vars)


def group_summary(cube: xr.Dataset) -> xr.Dataset:
    """The mean and quartiles of `group_error`, over `group` too."""
    return _by_group(*_each_group(cube, STATISTIC_NAMES), STATISTIC_NAMES)


def _each_group(cube: xr.Dataset, statistics: Collection[str]) -> tuple[xr.Dataset, list[str]]:
    """Maps named `<group>_<statistic>`, and the groups."""
    _require(cube, "group_error")
    labels = [str(label) for label in np.atleast_1d(cube.group.values)]
    variables: dict[str, xr.Variable] = {}
    for position, label in enumerate(labels):
        one = error_summary(cube.isel(group=position, missing_dims="ignore"), "group_error", statistics)
        variables |= {f"{label}_{name}": one.variables[name] for name in statistics}
    return xr.Dataset(variables, one.coords).drop_vars("group"), labels


def _by_group(each: xr.Dataset, labels: list[str], statistics: Collection[str]) -> xr.Dataset:
    def stacked(part: xr.Dataset) -> dict[str, Any]:
        return {name: stack(part, labels, name, "group") for name in statistics}

    outputs = {name: (float, f"{STATISTIC_NAMES[name]} error on the group's rows") for name in statistics}
    return derive(each, outputs, stacked, new={"group": labels})


def error_summary(cube: xr.Dataset, variable: str, statistics: Collection[str] = ALL_STATISTICS) -> xr.Dataset:
    """What `summary` gives for the risk, for another of the errors that are linear in σ²."""
    _require(cube, variable)
    prefix, long_name = WITH_NOISE[variable]
    words = {name: ALL_STATISTICS[name] for name in statistics}
    outputs: dict[str, tuple[type, str]] = {name: (float, f"{word} of the {long_name}") for name, word in words.items()}
    outputs["trials"] = (int, "trials that are not pending")
    return reduce_trials(cube, outputs, partial(_statistics, prefix, list(words)))


def _require(cube: xr.Dataset, variable: str) -> None:
    if variable not in cube or not cube[variable].size:
        raise InputError(f"The cube has no {variable}. {REMEDIES.get(variable, 'Give what `sweep.open` returns')}.")


def _statistics(prefix: str, names: Collection[str], setting: Setting) -> dict[str, Array]:
    trials = Trials(Setting(lambda name: setting.read(name if name in ("status", "noise_var") else prefix + name), 0))
    lacking = (trials.arrived & np.isnan(trials.bias)).any(axis=-1, keepdims=True)
    found = dict.fromkeys(names, np.nan) if lacking.all() else trials.statistics(trials.risk, names)
    return {name: np.where(lacking, np.nan, found[name]) for name in names} | {"trials": trials.count}
