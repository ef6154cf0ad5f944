"""The best kernel, rank and ridge of one learning problem, at each N and noise level."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.advice.criterion import Criterion
from sweep.analysis.advice.grid_edges import Edges
from sweep.analysis.advice.scored_rows import ScoredRows
from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.ranking import least, pick, round_off, ties_for_least
from sweep.analysis.selection.selecting import parameters_of, with_axes
from sweep.analysis.statistics.errors import error_summary
from sweep.analysis.statistics.groups import groups
from sweep.analysis.statistics.summaries import summary

CHOICE = ("kernel", "M", "ridge")
BEST: Outputs = {
    "kernel": (object, "best kernel"),
    "M": (float, "best rank"),
    "ridge": (float, "best ridge"),
    "error": (float, "mean that was minimised"),
    "stderr": (float, "standard error of that mean"),
    "risk": (float, "mean risk of the best setting"),
    "trials": (int, "trials behind that mean"),
    "ties": (int, "other settings whose mean is the same"),
    "close": (int, "other settings whose mean is within one standard error"),
    "smallest_M": (float, "smallest rank within one standard error of the best"),
    "smallest_kernel": (object, "best kernel at that rank"),
    "smallest_ridge": (float, "best ridge at that rank"),
    "smallest_error": (float, "mean that was minimised, at that rank"),
    "smallest_risk": (float, "mean risk at that rank"),
    "waiting": (int, "settings that still wait for trials"),
    "grow": (object, "ways to extend the grid"),
}
TABLE_ERRORS: Outputs = {
    "unseen_error": (float, "mean unseen error of the best setting"),
    "holdout_error": (float, "mean holdout error of the best setting"),
}
GROUPS: Outputs = {
    "worst_group": (object, "worst group under the best setting"),
    "worst_error": (float, "median error of that group"),
    "worst_gap": (float, "that error less the best group's"),
    "minimax_kernel": (object, "kernel whose worst group does best"),
    "minimax_M": (float, "rank whose worst group does best"),
    "minimax_ridge": (float, "ridge whose worst group does best"),
    "minimax_error": (float, "median error of the worst group there"),
    "minimax_ties": (int, "other settings whose worst group does as well"),
}


class Recommendation:
    """Over (N, noise_var), `best` is the setting with the least mean error. Where none is finite it is "" and NaN.

    `group_rows` names the rows on which groups are judged, or is None to leave groups out.
    """

    def __init__(self, cube: xr.Dataset, criterion: Criterion, group_rows: str | None) -> None:
        self.cube, self.criterion, self.edges = cube, criterion, Edges(cube)
        maps = criterion.summary(cube).drop_vars(parameters_of(cube)).rename(mean="error")
        self.rows = criterion.rows
        if self.rows:
            maps = maps.load()
            self.rows = _fitted(self.rows, maps)
        maps = maps.assign(self._other_maps(maps.variables["error"], group_rows))
        self.outputs = {**BEST, **{name: output for name, output in TABLE_ERRORS.items() if name in maps}}
        if group_rows:
            self.outputs |= GROUPS
        self.best = with_axes(derive(maps, self.outputs, self._choose, CHOICE).load(), "N", "noise_var")
        if self.rows:
            counts = self.rows.count(self.best.N.values).astype(int)
            self.best["scored_rows"] = ("N", counts, {"long_name": "rows that each trial is scored on"})

    def _other_maps(self, error: xr.Variable, group_rows: str | None) -> dict[str, xr.Variable]:
        cube = self.cube
        maps = {"round_off": round_off(cube, None if self.rows else "risk"), self.criterion.name: error}
        if "risk" not in maps:
            maps["risk"] = summary(cube).variables["mean"]
        if self.criterion.is_table and "holdout_error" not in maps:
            maps["holdout_error"] = error_summary(cube, "holdout_error", ["mean"]).variables["mean"]
        if group_rows:
            each = groups(cube, group_rows).variables
            maps |= {"worst_group": each["worst_group"], "worst_error": each["worst"], "worst_gap": each["gap"]}
        return maps

    def _choose(self, part: xr.Dataset) -> dict[str, Any]:
        part = part.stack(setting=CHOICE, create_index=False)
        tied = ties_for_least(part.error, "setting", part.round_off)
        best = _smallest(part, tied)
        stderr = pick(self._stderr(part), "setting", best)
        close = ties_for_least(part.error, "setting", part.round_off + stderr.fillna(0))
        results = _at(part, best, [name for name in self.outputs if name in part and name != "trials"])
        results |= _at(part, _smallest(part, close), [*CHOICE, "error", "risk"], "smallest_")
        if "worst_error" in part:
            fairest = ties_for_least(part.worst_error, "setting", part.round_off)
            minimax = _smallest(part, fairest)
            results |= _at(part, minimax, list(CHOICE), "minimax_")
            results |= {"minimax_error": pick(part.worst_error, "setting", minimax), "minimax_ties": _others(fairest)}
        settings = (part[axis].variable for axis in CHOICE)
        grow = xr.apply_ufunc(
            self.edges.shared, tied, *settings, input_core_dims=[["setting"]] * 4, vectorize=True, output_dtypes=["O"]
        )
        return results | {
            "stderr": stderr,
            "trials": pick(part.trials, "setting", best, 0),
            "ties": _others(tied),
            "close": _others(close),
            "waiting": (part.trials < self.cube.sizes.get("trial", 1)).sum("setting"),
            "grow": grow,
        }

    def _stderr(self, part: xr.Dataset) -> xr.DataArray:
        """Trials share a table's rows, so the luck of those rows adds an error that their spread does not show."""
        if not self.rows:
            return part["std"] / part.trials**0.5
        sizes = np.atleast_1d(part.N.values)
        own, shared = (
            part.error**2 * xr.Variable(part.N.dims, relative.reshape(part.N.shape))
            for relative in (self.rows.trial_variance(sizes), self.rows.shared_covariance(sizes).diagonal())
        )
        return (xr.ufuncs.fmax(part["std"] ** 2, own) / part.trials + shared) ** 0.5


def _fitted(rows: ScoredRows, maps: xr.Dataset) -> ScoredRows:
    """`rows`, with the dispersion that the best settings show at the least noise level."""
    quiet = with_axes(maps, *CHOICE, "N", "noise_var").isel(noise_var=0).stack(setting=CHOICE, create_index=False)
    relative_std = pick(quiet["std"] / quiet.error, "setting", least(quiet.error, "setting"))
    return rows.fitted(quiet.N.values, relative_std.values)


def _others(eligible: xr.DataArray) -> xr.DataArray:
    return (eligible.sum("setting") - 1).clip(min=0)


def _smallest(part: xr.Dataset, eligible: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Among the eligible settings of the smallest rank, the one with the least mean."""
    rank = pick(part.M, "setting", least(part.M.where(eligible), "setting"))
    return least(part.error.where(eligible & (rank == part.M)), "setting")


def _at(part: xr.Dataset, winner: Any, names: list[str], prefix: str = "") -> dict[str, Any]:
    return {
        prefix + name: pick(part[name], "setting", winner, "" if part[name].dtype.kind in "OU" else np.nan)
        for name in names
    }
