"""The ridge with the least error, and the ridge that a bound would choose."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.comparison import OneBound, with_bounds
from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.ranking import first_tied, round_off, tied_range, ties_for_least
from sweep.analysis.statistics.prediction import chosen_error
from sweep.arrays import Array
from sweep.store.reading.cube import Cube, as_cube

BEST_RIDGE: Outputs = {
    "best_ridge": (float, "ridge with the least median {error}, or the smallest of those that tie"),
    "tied_to": (float, "largest ridge that ties with the best, if any does"),
    "median": (float, "median {error} at the best ridge"),
    "q25": (float, "lower quartile of the {error} at the best ridge"),
    "q75": (float, "upper quartile of the {error} at the best ridge"),
    "edge": (int, "−1 or 1 where a ridge below or above the grid may be better, else 0"),
}
BOUND_RIDGE: Outputs = {
    "bound_ridge": (float, "ridge with the least upper bound, or the smallest of those that tie"),
    "bound_tied_to": (float, "largest ridge whose upper bound ties with the least, if any does"),
    "regret": (float, "median {error} at the bound's ridge, or the worst of those that tie / that at the best ridge"),
}


def best_ridge(cube: Cube, component: str | None = None, bound: OneBound | None = None) -> xr.Dataset:
    """Find the ridge with the least median error, for each kernel, M, N and noise level.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    component : {"risk", "bias", "variance"}, optional
        The error to use. The default is the prediction error: the risk for a Mercer kernel, and the unseen error on a
        table.
    bound : str or callable, optional
        A bound by which to choose a ridge too: the name of a built-in one, or your own function of a `sweep.Setting`.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, noise_var): the `best_ridge`, and the error's `median`, `q25` and `q75` there. They are NaN
        where no ridge has a finite median. Ridges that tie run from `best_ridge` to `tied_to`, which is otherwise NaN.
        `edge` is −1 or 1 where a ridge below or above the grid may be better, and otherwise 0.

        A bound adds the `bound_ridge` with the least upper bound, its `bound_tied_to`, and the `regret`: the median at
        that ridge divided by the least median.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="polynomials", M=15, N=64, noise_var=0.05)
    >>> found = sweep.analysis.best_ridge(cube)
    >>> float(found.best_ridge), int(found.edge)
    (0.01, 0)
    """
    cube = as_cube(cube)

    def compute(part: xr.Dataset) -> dict[str, Any]:
        best = ties_for_least(part["median"], "ridge", part.floor)
        ridge, tied_to = tied_range(best, "ridge")
        winner = first_tied(best, "ridge")
        results = {name: winner.pick(part[name]) for name in ("median", "q25", "q75")}
        edge = _edge(ridge, part.ridge.values)
        results |= {"best_ridge": ridge, "tied_to": tied_to, "edge": edge.where(tied_to.isnull(), 0)}
        if bound is not None:
            chosen = ties_for_least(part.bound_upper, "ridge", part.floor)
            results["bound_ridge"], results["bound_tied_to"] = tied_range(chosen, "ridge")
            regrets = (part["median"] / results["median"]).where(~best, 1)
            results["regret"] = regrets.where(chosen).reduce(np.fmax.reduce, "ridge")
        return results

    errors = chosen_error(cube, component)
    maps, outputs = errors[["median", "q25", "q75"]].assign(floor=round_off(cube, component)), BEST_RIDGE
    if bound is not None:
        maps = with_bounds(maps, cube, {"bound": bound}, component or "risk", ["upper"])
        outputs = {**BEST_RIDGE, **BOUND_RIDGE}
    named = {name: (dtype, words.format(error=errors.error)) for name, (dtype, words) in outputs.items()}
    return derive(maps, named, compute, ["ridge"])


def _edge(ridge: xr.DataArray, grid: Array) -> xr.DataArray:
    """Return 1 at the grid's largest ridge, −1 at its smallest unless that is 0, and 0 elsewhere or if it has one."""
    lowest, highest = grid.min(), grid.max()
    if lowest == highest:
        return xr.zeros_like(ridge, int)
    return xr.where(ridge == highest, 1, xr.where((ridge == lowest) & (lowest > 0), -1, 0))
