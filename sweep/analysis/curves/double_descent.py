"""The peak of double descent."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.engine.derived import derive
from sweep.analysis.engine.lazy import Outputs
from sweep.analysis.engine.ranking import first_tied, tied_range, ties_for_least
from sweep.analysis.statistics.prediction import chosen_error
from sweep.errors import InputError, suggest
from sweep.store.reading.cube import Cube, as_cube

LEAST_PROMINENCE = 1.5
"""The least prominence of a peak. A lower bump may be only the scatter of the medians."""
LEAST_HEIGHT = 1e-12
"""The least height of a peak, as a share of the target's squared norm. Round-off around a zero risk is lower."""


def double_descent(cube: Cube, over: str = "N", component: str | None = None) -> xr.Dataset:
    """Find the peak of the median error along N or M.

    The prominence of a point is its height divided by the higher of the lowest points on its two sides. The peak is the
    highest point whose prominence is at least 1.5.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.
    over : {"N", "M"}, default "N"
        The axis along which to look.
    component : {"risk", "bias", "variance"}, optional
        The error to use. The default is the prediction error: the risk for a Mercer kernel, and the unseen error on a
        table.

    Returns
    -------
    xarray.Dataset
        Over the other axes: the peak's place `peak_N` or `peak_M`, the ratio `N_over_M` there, its height `peak`, and
        its `prominence`. All are NaN where there is no peak. Points of equal height run from that place to `tied_to`,
        which is otherwise NaN.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="ntk", M=31, ridge=1e-6, noise_var=0.05)
    >>> float(sweep.analysis.double_descent(cube).peak_N)
    32.0
    """
    if over not in ("N", "M"):
        raise InputError(f"Double descent is not along {over!r}. {suggest(over, ('N', 'M'))}.")
    cube = as_cube(cube)
    errors = chosen_error(cube, component)
    outputs: Outputs = {
        f"peak_{over}": (float, f"{over} at the peak"),
        "tied_to": (float, f"largest {over} that ties with the peak, if any does"),
        "N_over_M": (float, "N / M at the peak"),
        "peak": (float, f"median {errors.error} at the peak"),
        "prominence": (float, "peak / the higher of the lowest points on its two sides"),
    }

    def compute(part: xr.Dataset) -> dict[str, Any]:
        height = part["median"].sortby(over).transpose(..., over)
        lowest_before = np.fmin.accumulate(height.values, axis=-1)
        lowest_after = np.fmin.accumulate(height.values[..., ::-1], axis=-1)[..., ::-1]
        prominence = (height / np.maximum(lowest_before, lowest_after)).where(height > LEAST_HEIGHT * part.target_norm)
        highest = ties_for_least(-height.where(prominence >= LEAST_PROMINENCE), over)
        place, tied_to = tied_range(highest, over)
        winner = first_tied(highest, over)
        return {
            f"peak_{over}": place,
            "tied_to": tied_to,
            "N_over_M": winner.pick((height.N / height.M).broadcast_like(height)),
            "peak": winner.pick(height),
            "prominence": winner.pick(prominence),
        }

    maps = errors[["median"]].assign(target_norm=cube.target_norm.variable)
    return derive(maps, outputs, compute, [over])
