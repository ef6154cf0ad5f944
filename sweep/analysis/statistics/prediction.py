"""The prediction error, by which settings are ranked."""

from __future__ import annotations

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
from sweep.analysis.statistics.errors import error_statistics, stored_error_statistics
from sweep.analysis.statistics.summaries import statistic_outputs, summary
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS


def prediction_error(cube: Cube) -> xr.Dataset:
    """Summarise the error by which settings are ranked, over the trials of each setting.

    For a Mercer kernel that is the risk. For a table it is `unseen_error`, the error on the rows that a trial did not
    train on, because a table's risk rewards memorising the training rows.

    A table that was swept before stores held `unseen_error` is judged on its holdout. If it has no holdout, its unseen
    error is known only at noise_var = 0, and is NaN elsewhere.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `mean`, the `median`, the quartiles `q25` and `q75`, the standard
        deviation `std`, and the number of `trials` behind them. The attribute `error` names the error, and the
        attribute `note` says how to get any that an older store lacks.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> found = sweep.analysis.prediction_error(cube)
    >>> found.attrs["error"], round(float(found["median"]), 4)
    ('risk', 0.0013)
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
    """Return the summary of a component, or for None of the prediction error. The attribute `error` names it."""
    return prediction_error(cube) if component is None else summary(cube, component).assign_attrs(error=component)


def known_prediction_error(cube: xr.Dataset) -> xr.Dataset:
    """Return what `prediction_error` does, but give NaN where that would raise an error."""
    sources = error_sources(cube)
    kinds, name = set(sources.values()), error_name(cube)
    if kinds == {ErrorSource.RISK}:
        return summary(cube).assign_attrs(error=name)
    cube, outputs = _with_sources(cube, sources), statistic_outputs(ALL_STATISTICS, name)
    tables = reduce_trials(cube, outputs, _table_statistics)
    if ErrorSource.RISK not in kinds:
        return tables.assign_attrs(error=name)

    def risk_or_table_error(part: xr.Dataset) -> dict[str, Any]:
        return {key: part[f"risk_{key}"].where(part.source == ErrorSource.RISK, part[key]) for key in outputs}

    risk = summary(cube)
    both = tables.assign({f"risk_{key}": risk.variables[key] for key in outputs} | {"source": cube.variables["source"]})
    return derive(both, outputs, risk_or_table_error).assign_attrs(error=name)


def _with_sources(cube: xr.Dataset, sources: dict[str, ErrorSource]) -> xr.Dataset:
    """Add each kernel's `source` and `population_rows` to the cube as variables, where a `Setting` can read them."""
    rows = [spec.largest_sample for spec in kernel_specs(cube).values()]
    return cube.assign(source=per_kernel(cube, list(sources.values())), population_rows=per_kernel(cube, rows))


def _table_statistics(setting: Setting) -> dict[str, Array]:
    """Return the statistics of a table's prediction error. They are NaN for a Mercer kernel."""
    source = ErrorSource(setting.read("source").item())
    if source == ErrorSource.RISK:
        one_cell = (1, 1, 1, 1, 1)
        return dict.fromkeys(ALL_STATISTICS, np.full(one_cell, np.nan)) | {"trials": np.zeros(one_cell, int)}
    if source == ErrorSource.UNTRAINED:
        found = error_statistics(partial(_read_untrained, setting), ALL_STATISTICS)
        return found | {name: np.where(setting.noise_var == 0, found[name], np.nan) for name in ALL_STATISTICS}
    variable = "unseen_error" if source == ErrorSource.UNSEEN else "holdout_error"
    return stored_error_statistics(variable, ALL_STATISTICS, setting)


def _read_untrained(setting: Setting, name: str) -> Array:
    """Read a variable as `setting.read` does, but take the bias over the population rows that were not trained on.

    The risk is a mean over all P rows of the population. Without noise, the training error is the same mean over N of
    them, so the mean over the other P − N follows from the two.
    """
    if name != "bias":
        return setting.read(name)
    rows, trained = setting.read("population_rows"), setting.N
    total = rows * setting.read("bias") - trained * setting.read("train_bias")
    return np.maximum(total, 0) / np.where(trained < rows, rows - trained, np.nan)
