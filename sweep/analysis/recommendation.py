"""The best kernel, rank and ridge at each N and noise level."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.derived import derive, least, pick
from sweep.analysis.maps import family_name
from sweep.analysis.observed import error_summary, groups
from sweep.analysis.selection import parameters_of, with_axes
from sweep.analysis.summaries import Outputs, summary
from sweep.risk.accuracy import BIAS_FLOOR, RELATIVE
from sweep.store.cube import workflow_of

CHOICE = ("kernel", "M", "ridge")
BEST: Outputs = {
    "kernel": (object, "best kernel"),
    "M": (float, "best rank"),
    "ridge": (float, "best ridge"),
    "risk": (float, "mean risk of the best setting"),
    "stderr": (float, "standard error of the mean that was minimised"),
    "trials": (int, "trials behind that mean"),
    "smallest_M": (float, "smallest rank within one standard error of the best"),
    "smallest_kernel": (object, "best kernel at that rank"),
    "smallest_ridge": (float, "best ridge at that rank"),
    "smallest_risk": (float, "mean risk at that rank"),
    "waiting": (int, "settings that still wait for trials"),
}
HOLDOUT: Outputs = {"holdout_error": (float, "mean holdout error of the best setting")}
GROUPS: Outputs = {
    "worst_group": (object, "worst group under the best setting"),
    "worst_error": (float, "median error of that group"),
    "worst_gap": (float, "that error less the best group's"),
    "minimax_kernel": (object, "kernel whose worst group does best"),
    "minimax_M": (float, "rank whose worst group does best"),
    "minimax_ridge": (float, "ridge whose worst group does best"),
    "minimax_error": (float, "median error of the worst group there"),
}


def best_settings(cube: xr.Dataset, by: str) -> xr.Dataset:
    """Over (N, noise_var), the setting with the least mean of `by`. Where no mean is finite it is "" and NaN."""
    risk = summary(cube)
    observed = (
        error_summary(cube, "holdout_error", ["mean", "std"]) if "holdout_error" in cube or by != "risk" else None
    )
    scored = risk if observed is None or by == "risk" else observed
    maps = scored[["mean", "std", "trials"]].assign(risk=risk.variables["mean"], norm=cube.variables["target_norm"])
    outputs = dict(BEST)
    if observed is not None:
        maps, outputs = maps.assign(holdout_error=observed.variables["mean"]), outputs | dict(HOLDOUT)
    if "group_error" in cube:
        each = groups(cube).variables
        maps = maps.assign(worst_group=each["worst_group"], worst_error=each["worst"], worst_gap=each["gap"])
        outputs |= GROUPS

    def compute(part: xr.Dataset) -> dict[str, Any]:
        part = part.stack(setting=CHOICE, create_index=False)
        lowest = least(part["mean"], "setting")
        # Means that differ by less than their accuracy are equal, and the smaller rank wins.
        slack = RELATIVE * part["mean"] + BIAS_FLOOR * part.norm
        best = _smallest(part, part["mean"] - slack <= pick(part["mean"], "setting", lowest))
        stderr = pick(part["std"] / part.trials**0.5, "setting", best)
        smallest = _smallest(part, part["mean"] - slack <= pick(part["mean"], "setting", best) + stderr.fillna(0))
        results = _at(part, best, [*CHOICE, "risk", *(name for name in (*HOLDOUT, *GROUPS) if name in part)])
        results |= _at(part, smallest, [*CHOICE, "risk"], "smallest_")
        if "worst_error" in part:
            minimax = least(part.worst_error, "setting")
            results |= _at(part.rename(worst_error="error"), minimax, [*CHOICE, "error"], "minimax_")
        waiting = (part.trials < cube.sizes.get("trial", 1)).sum("setting")
        return results | {"stderr": stderr, "trials": pick(part.trials, "setting", best, 0), "waiting": waiting}

    maps = maps.drop_vars(parameters_of(cube))
    return with_axes(derive(maps, outputs, compute, CHOICE).load(), "N", "noise_var")


def _smallest(part: xr.Dataset, eligible: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Among the eligible settings of the smallest rank, the one with the least mean."""
    rank = pick(part.M, "setting", least(part.M.where(eligible), "setting"))
    return least(part["mean"].where(eligible & (rank == part.M)), "setting")


def _at(part: xr.Dataset, winner: Any, names: list[str], prefix: str = "") -> dict[str, Any]:
    return {
        prefix + name: pick(part[name], "setting", winner, "" if part[name].dtype.kind in "OU" else np.nan)
        for name in names
    }


class Edges:
    """Which way to grow the grid, where a setting lies on its edge."""

    def __init__(self, cube: xr.Dataset) -> None:
        self.problems = with_axes(cube[["rank", "tail"]].compute(), "kernel", "M")
        self.ridges = np.atleast_1d(cube.ridge.values)
        self.specs = workflow_of(cube).kernels

    def __call__(self, kernel: str, M: int, ridge: float) -> dict[str, str]:
        """For each such axis or swept parameter: "up", "down", or "both" where it has one value."""
        problem = self.problems.sel(kernel=kernel, M=M)
        # More modes cannot help a target that is in the span already, or a kernel that has none left.
        gains = bool(problem["rank"] == M) and bool(problem["tail"] > 0)
        ways = {
            "M": _way(M, self.problems.M.values, M > 1, gains),
            "ridge": _way(ridge, self.ridges, ridge > 0, True),
        }
        family = [label for label in self.problems.kernel.values if family_name(label) == family_name(kernel)]
        for name, value in self.specs[kernel].swept.items():
            if name.startswith("target_"):
                continue
            ways[name] = _way(value, [self.specs[label].swept.get(name, value) for label in family], value != 0, True)
        return {axis: way for axis, way in ways.items() if way}

    def beyond_the_ranks(self) -> dict[str, str]:
        """To grow M, unless every kernel has run out of modes."""
        largest = self.problems.M.values.max()
        return {"M": "up"} if (self.problems["rank"] == largest).any() else {}


def _way(value: float, axis: Any, may_fall: bool, may_rise: bool) -> str:
    down, up = may_fall and value == min(axis), may_rise and value == max(axis)
    return "both" if down and up else "down" if down else "up" if up else ""
