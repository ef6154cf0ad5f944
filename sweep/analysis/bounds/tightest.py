"""Which of several bounds is the tightest in each cell."""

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
    """In each cell, the name of the tightest bound that is `holding` and of the tightest that is `proven`, or "".

    A bound holds where at least `level` (by default 1 − τ) of all trials are inside it. An infinite one never wins.
    Bounds that are equal within the accuracy contract tie, and are named together, as in "bach = cheng".
    `bounds` are by default all the built-in ones, and may include users' functions.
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
