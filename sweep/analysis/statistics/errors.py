"""Errors on labelled rows: the training rows, the rows that a trial did not train on, and a table's groups."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import xarray as xr

from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.statistics.error_sources import (
    RUN_AGAIN,
)
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, NOISY_ERRORS

REMEDIES = {
    "holdout_error": "Sweep a table with holdout above 0",
    "group_error": 'Sweep a table with groups = "column"',
    "unseen_error": f"It needs a table. In an older store of one, {RUN_AGAIN}",
    "unseen_group_error": f'It needs a table with groups = "column". In an older store of one, {RUN_AGAIN}',
}


def training(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `train_error` over trials."""
    return error_summary(as_cube(cube), "train_error")


def holdout(cube: Cube) -> xr.Dataset:
    """The `mean`, `median`, `q25`, `q75` and `std` of `holdout_error` over trials. NaN for a kernel with no holdout."""
    return error_summary(as_cube(cube), "holdout_error")


def error_summary(cube: xr.Dataset, variable: str, statistics: Collection[str] = ALL_STATISTICS) -> xr.Dataset:
    """What `summary` gives for the risk, for another of the errors that are linear in σ²."""
    require_error(cube, variable)
    long_name = NOISY_ERRORS[variable].long_name
    return reduce_trials(
        cube, statistic_outputs(statistics, long_name), partial(stored_error_statistics, variable, list(statistics))
    )


def statistic_outputs(statistics: Collection[str], error: str) -> Outputs:
    outputs: Outputs = {name: (float, f"{ALL_STATISTICS[name]} of the {error}") for name in statistics}
    return {**outputs, "trials": (int, "trials that are not pending")}


def require_error(cube: xr.Dataset, variable: str) -> None:
    """Refuse a cube that has no values of this error."""
    if variable not in cube or not cube[variable].size:
        raise missing_error(variable)


def missing_error(variable: str) -> InputError:
    """Return the exception that says how to get a cube with this error."""
    return InputError(f"The cube has no {variable}. {REMEDIES.get(variable, 'Give what `sweep.open` returns')}.")


def stored_error_statistics(variable: str, names: Collection[str], setting: Setting) -> dict[str, Array]:
    error = NOISY_ERRORS[variable]
    terms = {"bias": error.bias, "variance_per_noise": error.variance_per_noise}
    return error_statistics(lambda name: setting.read(terms.get(name) or name), names)


def error_statistics(read: Callable[[str], Array], names: Collection[str]) -> dict[str, Array]:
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
