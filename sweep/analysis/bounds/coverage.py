"""The share of trials inside a bound, and the settings where that share is too low."""

from __future__ import annotations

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


def required_coverage(cube: xr.Dataset, level: float | None = None, name: str = "level") -> float:
    """Return the least coverage at which a bound holds: `level`, by default 1 − τ, less a margin for round-off.

    `name` is what the user calls the level.
    """
    if level is not None and not 0 < level <= 1:
        raise InputError(f"{name} = {level} is not a share of trials. Give one above 0 and at most 1.")
    return (1 - workflow_of(cube).tau if level is None else level) - 1e-12


def coverage(
    cube: Cube, bound: OneBound = "certified", component: str = "risk", confidence: float = 0.95
) -> xr.Dataset:
    """Return the share of trials inside a bound, with its exact (Clopper–Pearson) confidence interval.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    bound : str or callable, default "certified"
        The name of a built-in bound, or your own function of a `sweep.Setting`.
    component : {"risk", "bias", "variance"}, default "risk"
        The error that the bound is compared with.
    confidence : float, default 0.95
        The confidence level of the interval.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N, ridge, noise_var): the `coverage`, its interval from `low` to `high`, the number of trials
        `judged`, and whether the bound is `proven`.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> found = sweep.analysis.coverage(cube, "certified")
    >>> float(found.coverage), round(float(found.low), 2), int(found.judged)
    (1.0, 0.83, 20)
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence = {confidence} is not a probability. Give one between 0 and 1, such as 0.95.")

    def compute(part: xr.Dataset) -> dict[str, Any]:
        return {**{str(name): part[name] for name in part}, **_interval(part, confidence)}

    maps = tightness(cube, bound, component)[["coverage", "judged", "proven"]]
    return derive(maps, COVERAGE, compute).assign_attrs(confidence=confidence)


def _interval(maps: xr.Dataset, confidence: float) -> dict[str, xr.DataArray]:
    """Return the ends, `low` and `high`, of the Clopper–Pearson interval of each coverage."""
    inside = np.rint(maps.coverage * maps.judged)
    outside = np.rint((1 - maps.coverage) * maps.judged)
    tail_probability = (1 - confidence) / 2
    return {
        "low": xr.where(inside == 0, 0.0, betaincinv(inside, outside + 1, tail_probability)),
        "high": xr.where(outside == 0, 1.0, betaincinv(inside + 1, outside, 1 - tail_probability)),
    }


def failures(
    cube: Cube, bound: OneBound = "certified", component: str = "risk", level: float | None = None
) -> xr.Dataset:
    """List the settings where too few trials are inside a bound, worst first.

    It is not lazy: it computes the coverage of every setting that it is given.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    bound : str or callable, default "certified"
        The name of a built-in bound, or your own function of a `sweep.Setting`.
    component : {"risk", "bias", "variance"}, default "risk"
        The error that the bound is compared with.
    level : float, optional
        The share of trials that must be inside a bound for it to hold. The default is 1 − τ, where τ is the workflow's
        `tau`.

    Returns
    -------
    xarray.Dataset
        One entry along `cell` for each such setting, with its coordinates. It has `actual`, `lower`, `upper`,
        `coverage`, `judged` and `proven` as in `sweep.tightness`, and the coverage's 95% interval from `low` to `high`.
        `significant` marks the settings whose whole interval is below the level, so that chance does not explain the
        failure. The attribute `judged_cells` counts the settings that have a coverage.

    Examples
    --------
    >>> found = sweep.analysis.failures("results/workflow.zarr", "certified")
    >>> found.sizes["cell"], found.attrs["judged_cells"]
    (0, 756)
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
