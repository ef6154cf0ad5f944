"""Finding the tightest of several bounds in each setting."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.comparison import Bounds, available_bounds, named_bounds, with_bounds
from sweep.analysis.bounds.coverage import required_coverage
from sweep.analysis.engine.derived import derive, stack
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.ranking import least, names_of_least, round_off
from sweep.analysis.statistics.summaries import summary
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube

TIGHTEST: Outputs = {
    "actual": (float, "median over trials"),
    "holding": (object, "tightest bound that holds"),
    "holding_value": (float, "value of the tightest bound that holds"),
    "holding_ratio": (float, "tightest bound that holds / actual"),
    "proven": (object, "tightest proven bound"),
    "proven_value": (float, "value of the tightest proven bound"),
    "proven_ratio": (float, "tightest proven bound / actual"),
}


def tightest(
    cube: Cube, bounds: Bounds | None = None, component: str = "risk", side: str = "upper", level: float | None = None
) -> xr.Dataset:
    """Find, in each setting, the tightest bound that holds and the tightest that is proven.

    A trial for which a bound is undefined counts as outside it, and an infinite bound never wins. Bounds that are equal
    within the accuracy contract tie, and are named together, as in "bach = cheng".

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    bounds : str, callable, list or dict, optional
        The bounds to compare: names of built-in bounds, or your own functions of a `sweep.Setting`. A dict gives each
        the name to show. The default is every built-in bound that the cube has the variables for.
    component : {"risk", "bias", "variance"}, default "risk"
        The error that the bounds are compared with.
    side : {"upper", "lower"}, default "upper"
        The side of the bounds to compare.
    level : float, optional
        The share of trials that must be inside a bound for it to hold. The default is 1 − τ, where τ is the workflow's
        `tau`.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `actual` median over trials; `holding`, the name of the tightest
        bound that holds, with its `holding_value` and its `holding_ratio` to `actual`; and likewise `proven`,
        `proven_value` and `proven_ratio`. Where no bound qualifies, the name is "" and the numbers are NaN.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> sweep.analysis.tightest(cube, ["certified", "bach"]).proven.item()
    'certified'
    """
    cube = as_cube(cube)
    if side not in ("upper", "lower"):
        raise InputError(f"Unknown side {side!r}. {suggest(side, ('upper', 'lower'))}.")
    actual = summary(cube, component)[["median", "trials"]].assign(floor=round_off(cube, component))
    named, needed = named_bounds(bounds or available_bounds(cube, component)), required_coverage(cube, level)

    def compute(part: xr.Dataset) -> dict[str, Any]:
        value, share, judged, proven = (
            stack(part, list(named), suffix, "bound") for suffix in (side, "coverage", "judged", "proven")
        )
        results = {"actual": part["median"]}
        for kind, eligible in (("holding", share * judged / part.trials >= needed), ("proven", proven)):
            looseness = (value if side == "upper" else -value).where(eligible & np.isfinite(value))
            best = least(looseness, "bound").pick(value)
            results[kind] = names_of_least(looseness, "bound", part.floor)
            results[f"{kind}_value"] = best
            results[f"{kind}_ratio"] = best / part["median"]
        return results

    maps = with_bounds(actual, cube, named, component, (side, "coverage", "judged", "proven"))
    return derive(maps, TIGHTEST, compute).assign_attrs(bounds=list(named), side=side)
