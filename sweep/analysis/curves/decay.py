"""How fast an error and its bounds approach their limits as N grows."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.availability import available_bounds
from sweep.analysis.bounds.comparison import Bounds, named_bounds, with_bounds
from sweep.analysis.bounds.tightness import usable_bound
from sweep.analysis.engine.derived import derive, stack
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
from sweep.analysis.selection.classes import DECAY_NOTE, has_classes
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.bounds.bound import Bound
from sweep.bounds.registry import find_bound
from sweep.bounds.setting import Setting
from sweep.bounds.trials import limits_of
from sweep.risk.accuracy import BIAS_FLOOR, RELATIVE
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import at_infinite_N

FEWEST_POINTS = 3
OUTPUTS: Outputs = {
    "exponent": (float, "a, where the curve less its limit is near c·N^(−a)"),
    "stderr": (float, "standard error of the fitted exponent"),
    "paper_exponent": (float, "the same fit to the rate in the paper's Table 1"),
    "limit": (float, "limit as N → ∞"),
    "points": (int, "values of N in the fit"),
}


def decay_exponents(
    cube: Cube, bounds: Bounds | None = None, component: str = "risk", min_N: float | None = None
) -> xr.Dataset:
    """Fit the power of N at which an error, and each upper bound on it, falls to its limit as N → ∞.

    Each curve less its limit is fitted by c·N^(−a), by least squares in logarithms. The exponent a is NaN where fewer
    than three points are above the limit.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    bounds : str, callable, list or dict, optional
        The bounds to fit: names of built-in bounds, or your own functions of a `sweep.Setting`. A dict gives each the
        name to show. The default is every built-in bound that the cube has the variables for.
    component : {"risk", "bias", "variance"}, default "risk"
        The error whose median and bounds are fitted.
    min_N : float, optional
        The least N in the fit. By default the fit takes the upper half of the axis, where N ≥ 2M.

    Returns
    -------
    xarray.Dataset
        Over (curve, kernel, M, ridge, noise_var), where `curve` is "actual" or the name of a bound: the `exponent` a,
        its `stderr`, the curve's `limit`, and the number of `points` fitted. `paper_exponent` is the same fit to
        `paper_rate`, the rate that Table 1 of Cheng et al. (2023) states for the bound.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, ridge=1e-3, noise_var=0.05)
    >>> fits = sweep.analysis.decay_exponents(cube, ["cheng"])
    >>> round(float(fits.exponent.sel(curve="actual")), 1)
    1.0
    """
    cube = as_cube(cube)
    maps = summary(cube, component)[["median"]].rename(median="actual_upper")
    named = named_bounds(available_bounds(cube, component) if bounds is None else bounds)
    curves = ["actual", *named]
    # The actual curve has no rate in the paper.
    rates = [None, *(find_bound(bound).paper_rate for bound in named.values())]
    # As N grows, the actual error tends to that of a fixed design, in which the sample represents the inputs exactly.
    # So does any statistic of the trials. For classes that prediction is undefined, and so are these limits.
    formulas = {
        name: bound for name, bound in named.items() if not (find_bound(bound).statistic or find_bound(bound).loss)
    }
    found = {name: usable_bound(cube, formulas.get(name, "fixed_design")) for name in curves}
    limits = reduce_trials(
        cube.isel(N=0, missing_dims="ignore"),
        {f"{name}_limit": (float, "limit") for name in curves},
        partial(_limits, found, component),
    )
    maps = with_bounds(maps, cube, named, component, ["upper"]).assign(
        {name: limits.variables[name] for name in limits}
        | {name: cube.variables[name] for name in ("rank", "target_norm")}
    )

    def compute(part: xr.Dataset) -> dict[str, Any]:
        value, limit = (stack(part, curves, suffix, "curve") for suffix in ("upper", "limit"))
        sizes = np.sort(part.N.values)
        middle = max(min(len(sizes) // 2, len(sizes) - FEWEST_POINTS), 0)
        start = np.maximum(2 * part["rank"], sizes[middle]) if min_N is None else min_N
        # A point that is within round-off of its limit says nothing about the rate.
        usable = np.isfinite(value) & (value - limit > RELATIVE * value + BIAS_FLOOR * part.target_norm)
        usable = usable & (start <= part.N)
        ones = xr.ones_like(part.N * part.ridge)
        stated = xr.concat([(rate.function(part.N, part.ridge) if rate else np.nan) * ones for rate in rates], "curve")
        slope, stderr = power_law((value - limit).where(usable), "N")
        return {
            "exponent": -slope,
            "stderr": stderr,
            "paper_exponent": -power_law(stated.where(usable), "N")[0],
            "limit": limit.isel(N=0, missing_dims="ignore"),
            "points": usable.sum("N"),
        }

    fits = derive(maps, OUTPUTS, compute, ["N"], {"curve": curves})
    if has_classes(cube):
        fits.attrs["note"] = DECAY_NOTE
    return fits.assign_coords(paper_rate=("curve", np.array([rate.formula if rate else "" for rate in rates], object)))


def _limits(bounds: dict[str, Bound], component: str, setting: Setting) -> dict[str, Array]:
    """Return the limit of each upper bound as N → ∞, named `<bound>_limit`."""
    limiting = at_infinite_N(setting)
    return {f"{name}_limit": limits_of(bound, limiting).side(component, "upper") for name, bound in bounds.items()}


def power_law(values: xr.DataArray, dim: str) -> tuple[xr.DataArray, xr.DataArray]:
    """Return the slope of log `values` against log `dim`, and its standard error, from the finite logarithms."""
    y = xr.ufuncs.log(values).where(np.isfinite)
    x = xr.ufuncs.log(values[dim]).where(np.isfinite(y))
    points = x.count(dim)
    x, y = x - x.sum(dim) / points, y - y.sum(dim) / points
    spread = (x**2).sum(dim).where(points >= FEWEST_POINTS)
    slope = (x * y).sum(dim) / spread
    return slope, (((y - slope * x) ** 2).sum(dim) / (points - 2) / spread) ** 0.5
