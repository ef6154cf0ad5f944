"""The prediction error, by which settings are ranked."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.selection.kernels import kernel_specs, per_kernel
from sweep.analysis.statistics.error_sources import (
    RUN_AGAIN,
    ErrorSource,
    error_name,
    error_sources,
    lacks_unseen_error,
    needs_running_again,
)
from sweep.analysis.statistics.errors import error_statistics, statistic_outputs, stored_error_statistics
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS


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
    if kinds == {ErrorSource.RISK}:
        return summary(cube).assign_attrs(error=name)
    cube, outputs = _with_sources(cube, sources), statistic_outputs(ALL_STATISTICS, name)
    tables = reduce_trials(cube, outputs, _table_statistics)
    if ErrorSource.RISK not in kinds:
        return tables.assign_attrs(error=name)

    def either(part: xr.Dataset) -> dict[str, Any]:
        return {key: part[f"risk_{key}"].where(part.source == ErrorSource.RISK, part[key]) for key in outputs}

    risk = summary(cube)
    both = tables.assign({f"risk_{key}": risk.variables[key] for key in outputs} | {"source": cube.variables["source"]})
    return derive(both, outputs, either).assign_attrs(error=name)


def _with_sources(cube: xr.Dataset, sources: dict[str, ErrorSource]) -> xr.Dataset:
    """Add each kernel's `source` and `population_rows` to the cube as variables, where a `Setting` can read them."""
    rows = [spec.largest_sample for spec in kernel_specs(cube).values()]
    return cube.assign(source=per_kernel(cube, list(sources.values())), population_rows=per_kernel(cube, rows))


def _table_statistics(setting: Setting) -> dict[str, Array]:
    source = ErrorSource(setting.read("source").item())
    if source == ErrorSource.RISK:
        return dict.fromkeys(ALL_STATISTICS, np.full((1,) * 5, np.nan)) | {"trials": np.zeros((1,) * 5, int)}
    if source == ErrorSource.UNTRAINED:
        found = error_statistics(partial(_read_untrained, setting), ALL_STATISTICS)
        return found | {name: np.where(setting.noise_var == 0, found[name], np.nan) for name in ALL_STATISTICS}
    variable = "unseen_error" if source == ErrorSource.UNSEEN else "holdout_error"
    return stored_error_statistics(variable, ALL_STATISTICS, setting)


def _read_untrained(setting: Setting, name: str) -> Array:
    """`setting.read`, with the bias taken over the population rows that the trial did not train on.

    The risk averages over all P rows, and without noise the training error is the same average over N of them.
    """
    if name != "bias":
        return setting.read(name)
    rows, trained = setting.read("population_rows"), setting.N
    total = rows * setting.read("bias") - trained * setting.read("train_bias")
    return np.maximum(total, 0) / np.where(trained < rows, rows - trained, np.nan)
