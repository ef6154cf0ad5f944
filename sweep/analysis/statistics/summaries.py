"""The statistics of the risk, bias and variance over trials."""

import numpy as np
import xarray as xr

from sweep.analysis.engine.reduction import reduce_trials
from sweep.arrays import Array
from sweep.bounds.setting import COMPONENTS, Setting
from sweep.bounds.trials import Trials
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import ALL_STATISTICS, STATISTIC_NAMES


def check_component(component: str) -> None:
    if component not in COMPONENTS:
        raise InputError(f"Unknown component {component!r}. {suggest(component, COMPONENTS)}.")


def stored_statistic(setting: Setting, component: str, statistic: str) -> Array:
    if component != "variance":
        return setting.read(f"{component}_{statistic}")
    per_noise = setting.read(f"variance_per_noise_{statistic}")
    # Without noise every trial that is in has no variance, although an unresolved one leaves no mean per unit noise.
    is_zero = (setting.noise_var == 0) & ~np.isnan(setting.read("variance_per_noise_median"))
    return np.where(is_zero, 0.0, setting.times_noise(per_noise))


def summary(cube: Cube, component: str = "risk") -> xr.Dataset:
    """The `mean`, `median`, `q25` and `q75` of a component over the `trials` that are in; for the risk, `std` too.

    An unresolved trial counts as +∞ in the quantiles and makes the mean NaN. A failed one makes them all NaN.
    """
    check_component(component)
    words = ALL_STATISTICS if component == "risk" else STATISTIC_NAMES

    def from_trials(setting: Setting) -> dict[str, Array]:
        trials = Trials(setting)
        return trials.statistics(getattr(trials, component)) | {"trials": trials.count}

    def from_summaries(setting: Setting) -> dict[str, Array]:
        return {name: stored_statistic(setting, component, name) for name in words} | {
            "trials": setting.read("summary_trials")
        }

    outputs: dict[str, tuple[type, str]] = {name: (float, f"{word} of the {component}") for name, word in words.items()}
    outputs["trials"] = (int, "trials that are not pending")
    return reduce_trials(as_cube(cube), outputs, from_trials, from_summaries).assign_attrs(component=component)
