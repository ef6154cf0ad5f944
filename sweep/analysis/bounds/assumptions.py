"""What the bounds are made from: each problem's spectrum, and each draw's fluctuation."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.summaries import Outputs
from sweep.bounds.trials import QUANTILES, quantiles
from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.store.reading.cube import Cube, as_cube, as_dataset, workflow_of
from sweep.store.variables import STATISTIC_NAMES, TRIAL_VARIABLES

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
        results, trials = _quartiles(delta), delta.count("trial")
        return results | {
            "rate": rate,
            "ratio": results["median"] / rate,
            "below_rate": (delta <= rate).sum("trial") / trials,
            "below_half": (delta < 0.5).sum("trial") / trials,
            "trials": trials,
        }

    draws = cube[["delta"]].drop_vars(["ridge", "noise_var"], errors="ignore").drop_attrs(deep=False)
    return derive(draws, FLUCTUATION, compute, ["trial"])


def over_draws(cube: xr.Dataset, name: str) -> xr.Dataset:
    """The quartiles and mean over trials of a stored variable, with unresolved and failed trials as in `summary`."""

    def compute(part: xr.Dataset) -> dict[str, Any]:
        values = part[name]
        if "status" in part:
            values = values.where(part.status != Status.UNRESOLVED, np.inf)
            values = values.where(~(part.status == Status.FAILED).any("trial"))
        mean = values.sum("trial") / values.count("trial")
        return _quartiles(values) | {"mean": mean.where(np.isfinite(mean))}

    outputs = {key: (float, f"{word} over trials") for key, word in STATISTIC_NAMES.items()}
    by_cell = "ridge" in TRIAL_VARIABLES[name].dims
    groups = {"group": cube.group.values.tolist()} if "group" in cube[name].dims else None
    return derive(cube[[name, *["status"] * by_cell]], outputs, compute, ["trial"], groups)


def _quartiles(values: xr.DataArray) -> dict[str, Any]:
    values = values.transpose(..., "trial")
    found = quantiles(values.values, QUANTILES.values())
    return {name: xr.DataArray(q[..., 0], dims=values.dims[:-1]) for name, q in zip(QUANTILES, found, strict=True)}


def spectrum(cube: Cube) -> xr.Dataset:
    """Over (kernel, M, mode): each `eigenvalue`, the target's `coefficient` and `energy`, and what is left `beyond`.

    Modes past a problem's `rank` are NaN.
    """
    cube = as_dataset(cube)
    workflow_of(cube)
    problem = cube[["eigenvalue", "coefficient", "rank", "tail", "target_norm"]].drop_attrs(deep=False)
    problem = problem.sel(mode=slice(int(cube.M.max())))
    energy = problem.coefficient**2
    # Summed from the far end, so that a small remainder is not lost in the round-off of ‖f‖².
    backwards = {"mode": slice(None, None, -1)}
    later = energy.shift(mode=-1).fillna(0).variable[backwards].cumsum("mode")[backwards]
    beyond = (problem["tail"] + 0 * energy + later).transpose(*energy.dims)
    return problem.assign(
        energy=energy.assign_attrs(long_name="γ_k², the target's squared norm in mode k"),
        beyond=beyond.assign_attrs(long_name="the target's squared norm beyond mode k"),
    )
