"""The statistics of the risk, bias and variance over trials."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import xarray as xr

from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.selection.classes import risk_name
from sweep.arrays import Array
from sweep.bounds.setting import COMPONENTS, Setting
from sweep.bounds.trials import Trials
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, STATISTIC_NAMES


def check_component(component: str) -> None:
    """Refuse any name but risk, bias and variance."""
    if component not in COMPONENTS:
        raise InputError(f"Unknown component {component!r}. {suggest(component, COMPONENTS)}.")


def stored_statistic(setting: Setting, component: str, statistic: str) -> Array:
    """Return a statistic of a component from the stored summaries, which hold the variance per unit noise."""
    if component != "variance":
        return setting.read(f"{component}_{statistic}")
    per_noise = setting.read(f"variance_per_noise_{statistic}")
    # Without noise the variance is 0, even where an unresolved trial has made the mean per unit noise NaN.
    is_zero = (setting.noise_var == 0) & ~np.isnan(setting.read("variance_per_noise_median"))
    return np.where(is_zero, 0.0, setting.times_noise(per_noise))


def summary(cube: Cube, component: str = "risk") -> xr.Dataset:
    """Summarise the risk, bias or variance over the trials of each setting.

    Pending trials are left out. An unresolved trial counts as +∞ in the quartiles, and makes the mean NaN. A failed
    trial makes every statistic NaN. On a large cube the result is lazy: only the part that you select from it is
    computed.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    component : {"risk", "bias", "variance"}, default "risk"
        The error to summarise.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `mean`, the `median`, the quartiles `q25` and `q75`, and the number
        of `trials` behind them. The risk also has its standard deviation, `std`.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> found = sweep.summary(cube)
    >>> round(float(found["median"]), 4), int(found.trials)
    (0.0013, 20)
    """
    check_component(component)
    names = ALL_STATISTICS if component == "risk" else STATISTIC_NAMES

    def from_trials(setting: Setting) -> dict[str, Array]:
        trials = Trials(setting)
        return trials.statistics(getattr(trials, component)) | {"trials": trials.count}

    def from_summaries(setting: Setting) -> dict[str, Array]:
        statistics = {name: stored_statistic(setting, component, name) for name in names}
        return statistics | {"trials": setting.read("summary_trials")}

    cube = as_cube(cube)
    outputs = statistic_outputs(names, risk_name(cube, component))
    return reduce_trials(cube, outputs, from_trials, from_summaries).assign_attrs(component=component)


def quantity_summary(cube: xr.Dataset, quantity: str) -> xr.Dataset:
    """Return what `summary` gives for the risk, for another variable that a bound is about, such as `mistakes`."""

    def from_trials(setting: Setting) -> dict[str, Array]:
        trials = Trials(setting, quantity)
        return trials.statistics(trials.risk) | {"trials": trials.count}

    name = quantity.replace("_", " ")
    return reduce_trials(cube, statistic_outputs(ALL_STATISTICS, name), from_trials).assign_attrs(error=name)


def statistic_outputs(statistics: Collection[str], error: str) -> Outputs:
    """Declare these statistics of the named error as outputs, followed by the number of trials."""
    outputs: Outputs = {name: (float, f"{ALL_STATISTICS[name]} of the {error}") for name in statistics}
    return {**outputs, "trials": (int, "trials that are not pending")}
