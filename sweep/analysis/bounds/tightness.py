"""How tight a bound is, and where it holds."""

from functools import partial

import numpy as np
import xarray as xr

from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.statistics.summaries import check_component, stored_statistic
from sweep.arrays import Array
from sweep.bounds.bound import Bound
from sweep.bounds.registry import find_bound
from sweep.bounds.setting import BoundFunction, Setting
from sweep.bounds.trials import Trials, limits_of
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube, layout_of
from sweep.store.variables import VARIABLES

OUTPUTS: Outputs = {
    "actual": (float, "median over trials"),
    "upper": (float, "upper bound"),
    "lower": (float, "lower bound"),
    "upper_ratio": (float, "upper bound / actual"),
    "lower_ratio": (float, "lower bound / actual"),
    "coverage": (float, "share of trials inside the bound"),
    "proven": (bool, "whether the bound is proven here"),
    "trials": (int, "trials that are not pending"),
    "judged": (int, "trials behind the coverage: those for which the bound is defined"),
}


def tightness(cube: Cube, bound: str | BoundFunction = "certified", component: str = "risk") -> xr.Dataset:
    """A bound beside the actual risk, bias or variance, over (kernel, M, N, ridge, noise_var).

    `bound` is a built-in name, or a function of a `Setting`. One that differs by draw is shown by its median and
    covered draw by draw. Where a bound, or a side of it, is undefined it is NaN. On a large cube the result is lazy:
    select a map from it, and only that map is computed.
    """
    found, cube = find_bound(bound), as_cube(cube)
    check_component(component)
    for needed in found.needs:
        if needed not in cube:
            raise InputError(f"The bound {bound} needs the variable {needed}. {VARIABLES[needed].presence.remedy}.")
    from_summaries = None
    if isinstance(bound, str) and component in found.components:
        if found.prediction:
            from_summaries = partial(_from_summaries, found, component)
        elif _has_current_summaries(cube, found, component):
            from_summaries = partial(_from_summaries, found, component)
            cube = cube.sel(bound=found.name, component=component, drop=True)
    maps = reduce_trials(cube, OUTPUTS, partial(_from_trials, found, component), from_summaries)
    maps.actual.attrs["long_name"] = f"median {component}"
    return maps.assign_attrs(bound=found.name, component=component)


def _has_current_summaries(cube: xr.Dataset, bound: Bound, component: str) -> bool:
    """Return whether the cube holds this bound's summaries for the component, made with its present formula."""
    is_selected = bound.name in cube.indexes.get("bound", ()) and component in cube.indexes.get("component", ())
    return is_selected and layout_of(cube).bound_versions.get(bound.name) == bound.version


def _from_trials(bound: Bound, component: str, setting: Setting) -> dict[str, Array]:
    trials = Trials(setting)
    verdict = trials.judge(limits_of(bound, setting), component)
    return _complete(bound, verdict, trials.statistics(getattr(trials, component), ["median"])["median"], trials.count)


def _from_summaries(bound: Bound, component: str, setting: Setting) -> dict[str, Array]:
    count = setting.read("summary_trials")
    if bound.by_draw:
        parts = ("upper", "lower", "judged", "proven")
        verdict = {part: setting.read(f"bound_{part}") for part in parts}
    else:
        limits = limits_of(bound, setting)
        verdict = {side: limits.side(component, side) for side in ("upper", "lower")}
        verdict |= {"judged": count * limits.is_defined(component), "proven": np.array(limits.proven, ndmin=5)}
    if not bound.prediction:
        verdict["coverage"] = setting.read("bound_coverage")
    return _complete(bound, verdict, stored_statistic(setting, component, "median"), count)


def _complete(bound: Bound, verdict: dict[str, Array], actual: Array, count: Array) -> dict[str, Array]:
    if bound.prediction:
        verdict = verdict | {"coverage": np.full(count.shape, np.nan), "judged": 0 * count}
    with np.errstate(all="ignore"):
        ratios = {f"{side}_ratio": verdict[side] / actual for side in ("upper", "lower")}
    return verdict | ratios | {"actual": actual, "trials": count}
