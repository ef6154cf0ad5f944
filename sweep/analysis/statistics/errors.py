"""The statistics over trials of the errors on labelled rows, such as the training rows or a table's holdout."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import xarray as xr

from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.selection.classes import in_words_of
from sweep.analysis.statistics.error_sources import RUN_AGAIN
from sweep.analysis.statistics.summaries import statistic_outputs
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.problems.spec import Classifier
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, NOISY_ERRORS

REMEDIES = {
    "holdout_error": "Sweep a table with holdout above 0",
    "group_error": 'Sweep a table with groups = "column"',
    "unseen_error": f"It needs a table. In an older store of one, {RUN_AGAIN}",
    "unseen_group_error": f'It needs a table with groups = "column". In an older store of one, {RUN_AGAIN}',
}
"""The remedy for each error that a cube may lack, which says how to get a cube that has it."""


def training(cube: Cube) -> xr.Dataset:
    """Summarise `train_error`, the mean squared error on the noisy training labels, over the trials of each setting.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `mean`, the `median`, the quartiles `q25` and `q75`, the standard
        deviation `std`, and the number of `trials` behind them.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> round(float(sweep.analysis.training(cube)["median"]), 3)
    0.049
    """
    return error_summary(as_cube(cube), "train_error")


def holdout(cube: Cube) -> xr.Dataset:
    """Summarise `holdout_error`, the mean squared error on a table's held-out rows, over the trials of each setting.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `mean`, the `median`, the quartiles `q25` and `q75`, the standard
        deviation `std`, and the number of `trials` behind them. The statistics are NaN for a kernel that has no
        holdout.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> x = np.linspace(0, 3, 100)
    >>> data = pd.DataFrame({"x": x, "y": x**4})
    >>> kernel = {"type": "table", "data": data, "target": "y", "kernel": "rbf", "holdout": 0.25}
    >>> workflow = {"grid": {"M": 4, "N": 40, "ridge": 1e-3, "noise_var": 0}, "kernels": {"rbf": kernel}}
    >>> cube = sweep.run(workflow, "results/holdout.zarr", workers=1, progress=False)
    >>> round(sweep.analysis.holdout(cube)["median"].item())
    10
    """
    return error_summary(as_cube(cube), "holdout_error")


def error_summary(cube: xr.Dataset, variable: str, statistics: Collection[str] = ALL_STATISTICS) -> xr.Dataset:
    """Return what `summary` gives for the risk, for another error that is a bias plus noise_var times a variance."""
    require_error(cube, variable)
    long_name = in_words_of(cube, NOISY_ERRORS[variable].long_name)
    return reduce_trials(
        cube, statistic_outputs(statistics, long_name), partial(stored_error_statistics, variable, list(statistics))
    )


def require_error(cube: xr.Dataset, variable: str) -> None:
    """Refuse a cube that has no values of this error."""
    if variable not in cube or not cube[variable].size:
        raise missing_error(variable)


def missing_error(variable: str) -> InputError:
    """Return the exception that says how to get a cube with this error."""
    return InputError(f"The cube has no {variable}. {REMEDIES.get(variable, 'Give what `sweep.open` returns')}.")


def stored_error_statistics(variable: str, names: Collection[str], setting: Setting) -> dict[str, Array]:
    """Return the named statistics of an error, from the two terms that the store holds for each trial."""
    error = NOISY_ERRORS[variable]
    terms = {"bias": error.bias, "variance_per_noise": error.variance_per_noise}
    return error_statistics(lambda name: setting.read(terms.get(name) or name), names, setting.classifier)


def error_statistics(
    read: Callable[[str], Array], names: Collection[str], classifier: Classifier | None = None
) -> dict[str, Array]:
    """Return the named statistics of the error whose `bias` and `variance_per_noise` are given by `read`.

    A trial that is done but has no such error is left out, as when it trained on all of a group's rows. Where no trial
    has the error, the statistics are NaN.
    """
    status = read("status")
    done = status == Status.DONE
    left_out = done & np.isnan(read("bias"))
    all_left_out = left_out.any(axis=-1, keepdims=True) & (left_out == done).all(axis=-1, keepdims=True)
    # `Trials` leaves out the pending trials, and no others.
    counted = np.where(left_out, Status.PENDING, status)
    trials = Trials(Setting(lambda name: counted if name == "status" else read(name), 0, classifier))
    found = dict.fromkeys(names, np.nan) if all_left_out.all() else trials.statistics(trials.risk, names)
    count = np.where(all_left_out, (status != Status.PENDING).sum(axis=-1, keepdims=True), trials.count)
    return {name: np.where(all_left_out, np.nan, found[name]) for name in names} | {"trials": count}
