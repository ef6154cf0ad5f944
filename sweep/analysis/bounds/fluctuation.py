"""What the bounds are made from: each problem's spectrum, and each draw's fluctuation."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.statistics.variables import quartiles
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube, workflow_of
from sweep.store.variables import STATISTIC_NAMES

FLUCTUATION: Outputs = {
    **{name: (float, f"{STATISTIC_NAMES[name]} of δ = ‖G − I‖") for name in ("median", "q25", "q75")},
    "rate": (float, "√(log N / N)"),
    "ratio": (float, "median δ / √(log N / N)"),
    "below_rate": (float, "share of draws with δ ≤ √(log N / N)"),
    "below_half": (float, "share of draws with δ < ½"),
    "trials": (int, "draws that have a δ"),
}


def fluctuation(cube: Cube) -> xr.Dataset:
    """δ = ‖G − I‖ over (kernel, M, N), against the √(log N / N) that the paper's proof takes it to be below."""
    cube = as_cube(cube)
    workflow_of(cube)
    if "delta" not in cube:
        raise InputError("The cube has no δ. Set fluctuation = true and run the sweep again.")

    def compute(part: xr.Dataset) -> dict[str, Any]:
        delta, rate = part.delta, (np.log(part.N) / part.N) ** 0.5
        results, trials = quartiles(delta), delta.count("trial")
        return results | {
            "rate": rate,
            "ratio": results["median"] / rate,
            "below_rate": (delta <= rate).sum("trial") / trials,
            "below_half": (delta < 0.5).sum("trial") / trials,
            "trials": trials,
        }

    draws = cube[["delta"]].drop_vars(["ridge", "noise_var"], errors="ignore").drop_attrs(deep=False)
    return derive(draws, FLUCTUATION, compute, ["trial"])
