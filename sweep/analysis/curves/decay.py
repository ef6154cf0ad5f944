"""How fast the risk and its bounds approach their limits, beside the rates in Table 1 of Cheng et al. (2023)."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.bounds.comparison import Bounds, available_bounds, named_bounds, with_bounds
from sweep.analysis.engine.derived import derive, stack
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.reduction import reduce_trials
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
    """For each `curve` (the actual median, and each upper bound), the power of N at which it falls to its limit.

    The fit is least squares in logarithms, over N ≥ `min_N`: by default the upper half of the axis, where N ≥ 2M. It is
    NaN with fewer than three points above the limit.
    """
    cube = as_cube(cube)
    maps = summary(cube, component)[["median"]].rename(median="actual_upper")
    named = named_bounds(available_bounds(cube, component) if bounds is None else bounds)
    curves, rates = ["actual", *named], [find_bound(bound).paper_rate for bound in named.values()]
    # The risk tends to that of a fixed design.
    found = {name: find_bound(bound) for name, bound in {"actual": "fixed_design", **named}.items()}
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
        start = np.maximum(2 * part["rank"], sizes[max(min(len(sizes) // 2, len(sizes) - FEWEST_POINTS), 0)])
        usable = np.isfinite(value) & (value - limit > RELATIVE * value + BIAS_FLOOR * part.target_norm)
        usable = usable & ((start if min_N is None else min_N) <= part.N)
        stated = xr.concat(
            [
                (rate.function(part.N, part.ridge) if rate else np.nan) * xr.ones_like(part.N * part.ridge)
                for rate in (None, *rates)
            ],
            "curve",
        )
        exponent, stderr = _fit((value - limit).where(usable))
        return {
            "exponent": exponent,
            "stderr": stderr,
            "paper_exponent": _fit(stated.where(usable))[0],
            "limit": limit.isel(N=0, missing_dims="ignore"),
            "points": usable.sum("N"),
        }

    fits = derive(maps, OUTPUTS, compute, ["N"], {"curve": curves})
    return fits.assign_coords(paper_rate=("curve", np.array([r.formula if r else "" for r in (None, *rates)], object)))


def _limits(bounds: dict[str, Bound], component: str, setting: Setting) -> dict[str, Array]:
    endless = at_infinite_N(setting)
    return {f"{name}_limit": limits_of(bound, endless).side(component, "upper") for name, bound in bounds.items()}


def _fit(excess: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Minus the slope of log excess on log N, and its standard error. NaNs are left out."""
    y: Any = np.log(excess)
    x = (np.log(excess.N) + 0 * y).where(np.isfinite(y))
    points = x.count("N")
    x, y = x - x.sum("N") / points, y - y.sum("N") / points
    spread = (x**2).sum("N").where(points >= FEWEST_POINTS)
    slope = (x * y).sum("N") / spread
    return -slope, (((y - slope * x) ** 2).sum("N") / (points - 2) / spread) ** 0.5
