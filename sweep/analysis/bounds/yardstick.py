"""The statistic of the trials that a bound is divided by: their median, or their 1 − τ quantile."""

from collections.abc import Iterable

import xarray as xr

from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.selection.classes import risk_name
from sweep.analysis.statistics.summaries import check_component, stored_statistic
from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.trials import Trials
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import workflow_of

YARDSTICKS = ("median", "quantile")
"""The values of `against`."""


def yardstick_name(cube: xr.Dataset, against: str, component: str, quantity: str | None = None) -> str:
    """Return the words for a yardstick, such as "median risk" or "95% quantile of the risk". Refuse an unknown one."""
    check_component(component)
    if against not in YARDSTICKS:
        raise InputError(f"Cannot take ratios against {against!r}. {suggest(against, YARDSTICKS)}.")
    name = quantity.replace("_", " ") if quantity else risk_name(cube, component)
    if against == "median":
        return f"median {name}"
    return f"{100 * (1 - workflow_of(cube).tau):.10g}% quantile of the {name}"


def stores_statistics(cube: xr.Dataset, statistics: Iterable[str]) -> bool:
    """Return whether the cube's summaries include these statistics, which those of an older store may not."""
    return all(f"risk_{statistic}" in cube for statistic in statistics)


def yardstick(cube: xr.Dataset, component: str, against: str, quantity: str | None = None) -> xr.Dataset:
    """Return the yardstick as `actual`, with the number of `trials` behind it, as lazy maps."""

    def from_trials(setting: Setting) -> dict[str, Array]:
        trials = Trials(setting, quantity)
        return {"actual": trials.statistics(getattr(trials, component), [against])[against], "trials": trials.count}

    def from_summaries(setting: Setting) -> dict[str, Array]:
        return {"actual": stored_statistic(setting, component, against), "trials": setting.read("summary_trials")}

    outputs: Outputs = {
        "actual": (float, yardstick_name(cube, against, component, quantity)),
        "trials": (int, "trials that are not pending"),
    }
    is_stored = stores_statistics(cube, [against]) and not quantity
    return reduce_trials(cube, outputs, from_trials, from_summaries if is_stored else None)
