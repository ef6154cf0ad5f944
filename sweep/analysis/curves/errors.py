"""Errors on labelled rows: the training rows, the rows that a trial did not train on, and a table's groups."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.curves.error_sources import (
    RUN_AGAIN,
    Source,
    error_name,
    error_sources,
    group_rows,
    lacks_unseen_error,
    needs_running_again,
    read_untrained,
    with_sources,
)
from sweep.analysis.engine.derived import derive, least, pick, stack
from sweep.analysis.engine.summaries import Outputs, reduce_trials, summary
from sweep.analysis.engine.ties import round_off, tied_names, ties_for_least
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.cell_status import Status
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import WITH_NOISE, Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, STATISTIC_NAMES

REMEDIES = {
    "holdout_error": "Sweep a table with holdout above 0",
    "group_error": 'Sweep a table with groups = "column"',
    "unseen_error": f"It needs a table. In an older store of one, {RUN_AGAIN}",
    "unseen_group_error": f'It needs a table with groups = "column". In an older store of one, {RUN_AGAIN}',
}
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


def training(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `train_error` over trials."""
    return error_summary(as_cube(cube), "train_error")


def holdout(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `holdout_error` over trials. NaN for a kernel with no holdout."""
    return error_summary(as_cube(cube), "holdout_error")


def prediction_error(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` over `trials` of the error by which to choose a setting.

    That is the risk for a Mercer kernel, and `unseen_error` for a table, whose risk rewards memorising the training
    rows. A table that was swept before stores held `unseen_error` is judged on its holdout. If it has none, its unseen
    error is known only at noise_var = 0, and is NaN elsewhere, with a `note`. The attribute `error` names the error.
    """
    cube = as_cube(cube)
    if lacks_unseen_error(cube):
        raise InputError(
            "This store has no error on unseen rows for a table with holdout = 0 and added noise, and its risk "
            f"includes the training rows. To compute that error, {RUN_AGAIN}."
        )
    errors = known_prediction_error(cube)
    if needs_running_again(cube):
        errors.attrs["note"] = f"for a table with holdout = 0 and noise_var above 0, {RUN_AGAIN}"
    return errors


def chosen_error(cube: xr.Dataset, component: str | None) -> xr.Dataset:
    """The summary of a component, or for None of the prediction error. The attribute `error` names it."""
    return prediction_error(cube) if component is None else summary(cube, component).assign_attrs(error=component)


def known_prediction_error(cube: xr.Dataset) -> xr.Dataset:
    """`prediction_error`, which is all NaN where that would refuse."""
    sources = error_sources(cube)
    kinds, name = set(sources.values()), error_name(cube)
    if kinds == {Source.RISK}:
        return summary(cube).assign_attrs(error=name)
    cube, outputs = with_sources(cube, sources), _outputs(ALL_STATISTICS, name)
    tables = reduce_trials(cube, outputs, _table_statistics)
    if Source.RISK not in kinds:
        return tables.assign_attrs(error=name)

    def either(part: xr.Dataset) -> dict[str, Any]:
        return {key: part[f"risk_{key}"].where(part.source == Source.RISK, part[key]) for key in outputs}

    risk = summary(cube)
    both = tables.assign({f"risk_{key}": risk.variables[key] for key in outputs} | {"source": cube.variables["source"]})
    return derive(both, outputs, either).assign_attrs(error=name)


def groups(cube: Cube, rows: str | None = None) -> xr.Dataset:
    """Each group's median `error`, the `worst` and `best` of them with their names, and the `gap` between those.

    `rows` is "unseen", for the rows that a trial did not train on, or "population", which includes its training rows.
    The default is "unseen", unless the store is too old to hold those errors. The attribute `rows` says which it was.
    Groups that are equal within the accuracy contract tie, and are named together, as in "north = south".
    A group that a kernel lacks is NaN and takes no part. With no group left, the names are "".
    """
    cube = as_cube(cube)
    rows = rows or group_rows(cube)
    if rows not in GROUP_ROWS:
        raise InputError(f"Unknown rows {rows!r}. {suggest(rows, GROUP_ROWS)}.")
    variable, words = GROUP_ROWS[rows]
    each, labels = _each_group(cube, variable, ["median"])

    def extremes(part: xr.Dataset) -> dict[str, Any]:
        error, results = stack(part, labels, "median", "group"), {}
        for name, sign in (("worst", -1), ("best", 1)):
            ranked = sign * error.where(np.isfinite(error))
            results[f"{name}_group"] = tied_names(ties_for_least(ranked, "group", part.floor), "group")
            results[name] = pick(error, "group", least(ranked, "group")).where(~(error == np.inf).any("group"), np.inf)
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
    _require(cube, variable)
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


def error_summary(cube: xr.Dataset, variable: str, statistics: Collection[str] = ALL_STATISTICS) -> xr.Dataset:
    """What `summary` gives for the risk, for another of the errors that are linear in σ²."""
    _require(cube, variable)
    prefix, long_name = WITH_NOISE[variable]
    return reduce_trials(cube, _outputs(statistics, long_name), partial(_stored_statistics, prefix, list(statistics)))


def _outputs(statistics: Collection[str], error: str) -> Outputs:
    outputs: Outputs = {name: (float, f"{ALL_STATISTICS[name]} of the {error}") for name in statistics}
    return {**outputs, "trials": (int, "trials that are not pending")}


def _require(cube: xr.Dataset, variable: str) -> None:
    if variable not in cube or not cube[variable].size:
        raise InputError(f"The cube has no {variable}. {REMEDIES.get(variable, 'Give what `sweep.open` returns')}.")


def _table_statistics(setting: Setting) -> dict[str, Array]:
    source = Source(setting.read("source").item())
    if source == Source.RISK:
        return dict.fromkeys(ALL_STATISTICS, np.full((1,) * 5, np.nan)) | {"trials": np.zeros((1,) * 5, int)}
    if source == Source.UNTRAINED:
        found = _statistics(partial(read_untrained, setting), ALL_STATISTICS)
        return found | {name: np.where(setting.noise_var == 0, found[name], np.nan) for name in ALL_STATISTICS}
    return _stored_statistics("unseen_" if source == Source.UNSEEN else "holdout_", ALL_STATISTICS, setting)


def _stored_statistics(prefix: str, names: Collection[str], setting: Setting) -> dict[str, Array]:
    return _statistics(lambda name: setting.read(name if name in ("status", "noise_var") else prefix + name), names)


def _statistics(read: Callable[[str], Array], names: Collection[str]) -> dict[str, Array]:
    """The statistics over the trials that have the error. One that trained on all of a group's rows has none for it."""
    status = read("status")
    done = status == Status.DONE
    without = done & np.isnan(read("bias"))
    lacking = without.any(axis=-1, keepdims=True) & (without == done).all(axis=-1, keepdims=True)
    counted = np.where(without, Status.PENDING, status)
    trials = Trials(Setting(lambda name: counted if name == "status" else read(name), 0))
    found = dict.fromkeys(names, np.nan) if lacking.all() else trials.statistics(trials.risk, names)
    count = np.where(lacking, (status != Status.PENDING).sum(axis=-1, keepdims=True), trials.count)
    return {name: np.where(lacking, np.nan, found[name]) for name in names} | {"trials": count}
