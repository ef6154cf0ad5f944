"""The lowest point along the ridge, and the peak of double descent."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.comparison import OneBound, beside
from sweep.analysis.derived import derive, least, pick
from sweep.analysis.summaries import Outputs, summary
from sweep.errors import InputError, suggest
from sweep.store.cube import Cube, as_cube

LEAST_PROMINENCE = 1.5
"""A smaller bump is taken for the scatter of medians."""
BEST_RIDGE: Outputs = {
    "best_ridge": (float, "ridge with the least median"),
    "median": (float, "median over trials at the best ridge"),
    "q25": (float, "lower quartile at the best ridge"),
    "q75": (float, "upper quartile at the best ridge"),
    "edge": (int, "−1 or 1 where a ridge below or above the grid may be better, else 0"),
}
BOUND_RIDGE: Outputs = {
    "bound_ridge": (float, "ridge with the least upper bound"),
    "regret": (float, "median at that ridge / median at the best ridge"),
}


def best_ridge(cube: Cube, component: str = "risk", bound: OneBound | None = None) -> xr.Dataset:
    """The ridge with the least median in each (kernel, M, N, noise_var), or NaN where none has a finite one.

    With a `bound`, also the ridge that it would choose, and the `regret` of following it.
    """
    cube = as_cube(cube)

    def compute(part: xr.Dataset) -> dict[str, Any]:
        winner = least(part["median"], "ridge")
        results = {name: pick(part[name], "ridge", winner) for name in ("median", "q25", "q75")}
        results["best_ridge"] = ridge = pick(part.ridge, "ridge", winner)
        lowest, highest = part.ridge.values.min(), part.ridge.values.max()
        results["edge"] = 1 * (ridge == highest) - 1 * (ridge == lowest) * (lowest > 0 or lowest == highest)
        if bound is not None:
            choice = least(part.bound_upper, "ridge")
            results["bound_ridge"] = pick(part.ridge, "ridge", choice)
            results["regret"] = pick(part["median"], "ridge", choice) / results["median"]
        return results

    maps = summary(cube, component)[["median", "q25", "q75"]]
    if bound is None:
        return derive(maps, BEST_RIDGE, compute, ["ridge"])
    maps = beside(maps, cube, {"bound": bound}, component, ["upper"])
    return derive(maps, {**BEST_RIDGE, **BOUND_RIDGE}, compute, ["ridge"])


def double_descent(cube: Cube, over: str = "N", component: str = "risk") -> xr.Dataset:
    """The peak of the median along N or M: its place, its height, and its `prominence`.

    That is the height over the higher of the lowest points on its two sides. All are NaN where no point reaches 1.5.
    """
    if over not in ("N", "M"):
        raise InputError(f"Double descent is not along {over!r}. {suggest(over, ('N', 'M'))}.")
    outputs: Outputs = {
        f"peak_{over}": (float, f"{over} at the peak"),
        "N_over_M": (float, "N / M at the peak"),
        "peak": (float, f"median {component} at the peak"),
        "prominence": (float, "peak / the higher of the lowest points on its two sides"),
    }

    def compute(part: xr.Dataset) -> dict[str, Any]:
        height = part["median"].sortby(over).transpose(..., over)
        before = np.fmin.accumulate(height.values, axis=-1)
        after = np.fmin.accumulate(height.values[..., ::-1], axis=-1)[..., ::-1]
        # A point must stand clear of the accuracy of the cells, or round-off around a zero risk would count.
        prominence = (height / np.maximum(before, after)).where(height > 1e-12 * part.target_norm)
        rank = height.where(prominence >= LEAST_PROMINENCE).clip(max=np.finfo(float).max)
        winner = least(-rank, over)
        return {
            f"peak_{over}": pick(height[over].astype(float), over, winner),
            "N_over_M": pick((height.N / height.M).broadcast_like(height), over, winner),
            "peak": pick(height, over, winner),
            "prominence": pick(prominence, over, winner),
        }

    cube = as_cube(cube)
    maps = summary(cube, component)[["median"]].assign(target_norm=cube.target_norm.variable)
    return derive(maps, outputs, compute, [over])
