"""The peak of double descent."""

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
"""A smaller bump is taken for the scatter of medians."""


def double_descent(cube: Cube, over: str = "N", component: str | None = None) -> xr.Dataset:
    """The peak of the median along N or M: its place, its height, and its `prominence`.

    That is the height over the higher of the lowest points on its two sides. All are NaN where no point reaches 1.5.
    The median is that of `prediction_error`, unless a `component` is named. Peaks of equal height end at `tied_to`.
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
        before = np.fmin.accumulate(height.values, axis=-1)
        after = np.fmin.accumulate(height.values[..., ::-1], axis=-1)[..., ::-1]
        # A point must stand clear of the accuracy of the cells, or round-off around a zero risk would count.
        prominence = (height / np.maximum(before, after)).where(height > 1e-12 * part.target_norm)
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
