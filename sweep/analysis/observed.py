"""Errors on labelled rows: the training rows, a table's holdout, and its groups."""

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
from sweep.store.variables import STATISTIC_NAMES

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
    cube = as_cube(cube)
    _require(cube, "group_error")
    labels = [str(label) for label in np.atleast_1d(cube.group.values)]
    each = [error_summary(cube.isel(group=g, missing_dims="ignore"), "group_error") for g in range(len(labels))]
    maps = each[0].drop_vars([*each[0].data_vars, "group"])
    maps = maps.assign({f"{label}_error": one.variables["median"] for label, one in zip(labels, each, strict=True)})

    def errors(part: xr.Dataset) -> dict[str, Any]:
        return {"error": stack(part, labels, "error", "group")}

    def extremes(part: xr.Dataset) -> dict[str, Any]:
        error, results = errors(part)["error"], {}
        for name, sign in (("worst", -1), ("best", 1)):
            winner = least(sign * error, "group")
            results[f"{name}_group"] = pick(error.group, "group", winner, "")
            results[name] = pick(error, "group", winner).where(~np.isinf(error).any("group"), np.inf)
        return results | {"gap": results["worst"] - results["best"]}

    by_group = derive(maps, {"error": (float, "median error on the group's rows")}, errors, new={"group": labels})
    return by_group.assign(derive(maps, GROUPS, extremes).data_vars)


def error_summary(cube: xr.Dataset, variable: str) -> xr.Dataset:
    """What `summary` gives for the risk, for another of the errors that are linear in σ²."""
    _require(cube, variable)
    prefix, long_name = WITH_NOISE[variable]
    words = STATISTIC_NAMES | {"std": "standard deviation"}
    outputs: dict[str, tuple[type, str]] = {name: (float, f"{word} of the {long_name}") for name, word in words.items()}
    outputs["trials"] = (int, "trials that are not pending")
    return reduce_trials(cube, outputs, partial(_statistics, prefix))


def _require(cube: xr.Dataset, variable: str) -> None:
    if variable not in cube:
        raise InputError(f"The cube has no {variable}. {REMEDIES.get(variable, 'Give what `sweep.open` returns')}.")


def _statistics(prefix: str, setting: Setting) -> dict[str, Array]:
    trials = Trials(Setting(lambda name: setting.read(name if name in ("status", "noise_var") else prefix + name), 0))
    lacking = (trials.arrived & np.isnan(trials.bias)).any(axis=-1, keepdims=True)
    results = {name: np.where(lacking, np.nan, values) for name, values in trials.statistics(trials.risk).items()}
    return results | {"trials": trials.count}
