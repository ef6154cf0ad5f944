"""The statistics over trials of any variable of a cube."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.bounds.trials import QUANTILES, quantiles
from sweep.cell_status import Status
from sweep.store.variables import STATISTIC_NAMES, TRIAL_VARIABLES


def over_draws(cube: xr.Dataset, name: str) -> xr.Dataset:
    """The quartiles and mean over trials of a stored variable, with unresolved and failed trials as in `summary`."""

    def compute(part: xr.Dataset) -> dict[str, Any]:
        values = part[name]
        if "status" in part:
            values = values.where(part.status != Status.UNRESOLVED, np.inf)
            values = values.where(~(part.status == Status.FAILED).any("trial"))
        mean = values.sum("trial") / values.count("trial")
        return quartiles(values) | {"mean": mean.where(np.isfinite(mean))}

    outputs = {key: (float, f"{word} over trials") for key, word in STATISTIC_NAMES.items()}
    by_cell = "ridge" in TRIAL_VARIABLES[name].dims
    groups = {"group": cube.group.values.tolist()} if "group" in cube[name].dims else None
    return derive(cube[[name, *["status"] * by_cell]], outputs, compute, ["trial"], groups)


def quartiles(values: xr.DataArray) -> dict[str, Any]:
    values = values.transpose(..., "trial")
    found = quantiles(values.values, QUANTILES.values())
    return {name: xr.DataArray(q[..., 0], dims=values.dims[:-1]) for name, q in zip(QUANTILES, found, strict=True)}
