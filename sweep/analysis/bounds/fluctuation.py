"""How far each draw's Gram matrix G is from the identity I, which the paper's bounds assume to be not far."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.statistics.variables import quartiles
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube, workflow_of
from sweep.store.variables import STATISTIC_NAMES
from sweep.store.variables.declaration import WITH_FLUCTUATION

FLUCTUATION: Outputs = {
    **{name: (float, f"{STATISTIC_NAMES[name]} of δ = ‖G − I‖") for name in ("median", "q25", "q75")},
    "rate": (float, "√(log N / N)"),
    "ratio": (float, "median δ / √(log N / N)"),
    "below_rate": (float, "share of draws with δ ≤ √(log N / N)"),
    "below_half": (float, "share of draws with δ < ½"),
    "trials": (int, "draws that have a δ"),
}


def fluctuation(cube: Cube) -> xr.Dataset:
    """Compare each draw's δ with √(log N / N), which the paper's proof takes it to be below.

    δ = ‖G − I‖ measures how far the Gram matrix G of the modes at the training inputs is from the identity. It needs a
    sweep with ``fluctuation = true``.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, N): the `median`, `q25` and `q75` of δ; the `rate` √(log N / N) and the `ratio` of the median
        to it; the shares of draws `below_rate` and `below_half`; and the number of `trials` that have a δ.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05)
    >>> found = sweep.analysis.fluctuation(cube)
    >>> round(float(found["median"]), 2), round(float(found.rate), 2)
    (0.24, 0.15)
    """
    cube = as_cube(cube)
    workflow = workflow_of(cube)
    if "delta" not in cube:
        raise InputError(f"The cube has no δ. {WITH_FLUCTUATION.remedy_in(workflow)}.")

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
