"""Where bounds hold, where they fail, and which is tightest."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import betaincinv

from sweep.analysis.bounds.comparison import OneBound
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.engine.derived import derive, in_blocks
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.selection.selecting import with_axes
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube, workflow_of
from sweep.store.variables import MAP

COVERAGE: Outputs = {
    "coverage": (float, "share of trials inside the bound"),
    "low": (float, "lower confidence limit of the coverage"),
    "high": (float, "upper confidence limit of the coverage"),
    "judged": (int, "trials behind the coverage"),
    "proven": (bool, "whether the bound is proven here"),
}


def required_coverage(cube: xr.Dataset, level: float | None = None) -> float:
    """The least coverage at which a bound holds: `level`, by default 1 − τ, less the round-off of a share."""
    if level is not None and not 0 < level <= 1:
        raise InputError(f"level = {level} is not a share of trials. Give one above 0 and at most 1.")
    return (1 - workflow_of(cube).tau if level is None else level) - 1e-12


def coverage(
    cube: Cube, bound: OneBound = "certified", component: str = "risk", confidence: float = 0.95
) -> xr.Dataset:
    """The share of trials inside a bound, with its exact (Clopper–Pearson) interval from `low` to `high`."""
    if not 0 < confidence < 1:
        raise InputError(f"confidence = {confidence} is not a probability. Give one between 0 and 1, such as 0.95.")

    def compute(part: xr.Dataset) -> dict[str, Any]:
        return {**{str(name): part[name] for name in part}, **_interval(part, confidence)}

    maps = tightness(cube, bound, component)[["coverage", "judged", "proven"]]
    return derive(maps, COVERAGE, compute).assign_attrs(confidence=confidence)


def _interval(maps: xr.Dataset, confidence: float) -> dict[str, xr.DataArray]:
    inside, outside, risk = (
        np.rint(maps.coverage * maps.judged),
        np.rint((1 - maps.coverage) * maps.judged),
        (1 - confidence) / 2,
    )
    return {
        "low": xr.where(inside == 0, 0.0, betaincinv(inside, outside + 1, risk)),
        "high": xr.where(outside == 0, 1.0, betaincinv(inside + 1, outside, 1 - risk)),
    }


def failures(
    cube: Cube, bound: OneBound = "certified", component: str = "risk", level: float | None = None
) -> xr.Dataset:
    """The cells where a bound covers less than `level` (by default 1 − τ) of the trials, worst first, along `cell`.

    `significant` marks those whose whole 95% interval is below the level, so that few trials do not explain it.
    """
    cube = as_cube(cube)
    needed, maps = required_coverage(cube, level), tightness(cube, bound, component)
    found, judged_cells = [], 0
    for block in in_blocks(maps):
        part = with_axes(block[["actual", "lower", "upper", "coverage", "judged", "proven"]].compute(), *MAP)
        judged_cells += int(part.coverage.count())
        at = np.nonzero(part.coverage.values < needed)
        cells = part.isel({dim: xr.Variable("cell", index) for dim, index in zip(part.coverage.dims, at, strict=True)})
        found.append(cells)
    cells = xr.concat(found, "cell", coords="minimal", compat="override")
    cells = cells.assign(_interval(cells, 0.95)).isel(cell=np.argsort(cells.coverage.values, kind="stable"))
    cells["significant"] = (cells.high < needed).assign_attrs(long_name="whether the whole interval is too low")
    for name in ("low", "high"):
        cells[name].attrs = {"long_name": COVERAGE[name][1]}
    return cells.assign_attrs(level=round(needed, 10), judged_cells=judged_cells)
