"""Winners that are equal within the accuracy contract, so that neither order nor round-off picks one of them."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.risk.accuracy import BIAS_FLOOR, RELATIVE
from sweep.store.reading.cube import workflow_of

TIE = " = "
"""The text between the names of those that tie."""
TABLE_FLOOR = 1e-15
"""In an older store, an error on a table's rows may be off by this share of ‖f‖² beyond the relative tolerance."""


def round_off(cube: xr.Dataset, component: str | None) -> xr.Variable:
    """Over (kernel, M), the absolute error that a component may have. None stands for the prediction error."""
    norm = cube.variables["target_norm"].compute()
    if component is not None:
        return norm * (0 if component == "variance" else BIAS_FLOOR)
    specs = workflow_of(cube).kernels
    shares = [TABLE_FLOOR if specs[label].has_holdout else BIAS_FLOOR for label in np.atleast_1d(cube.kernel.values)]
    return norm * xr.Variable(cube.kernel.dims, np.reshape(shares, cube.kernel.shape))


def ties_for_least(values: xr.DataArray, dim: str | list[str], floor: xr.DataArray | float = 0.0) -> xr.DataArray:
    """Where a value is the least along `dim`, or within the relative tolerance and `floor` of it.

    Neither NaN nor +∞ is ever the least.
    """
    candidates = values.where(values < np.inf, np.inf)
    lowest = candidates.min(dim, skipna=False)
    slack = RELATIVE * abs(lowest.where(np.isfinite(lowest), 0)) + floor
    return (values < np.inf) & ((values == lowest) | (values <= lowest + slack))


def tied_names(tied: xr.DataArray, dim: str) -> xr.DataArray:
    """The labels along `dim` that are marked, in alphabetical order with TIE between them, or "" where none is."""
    tied = tied.sortby(dim).transpose(..., dim)
    labels = tied[dim].values
    packed = np.ascontiguousarray(np.packbits(tied.values.reshape(-1, len(labels)), axis=1))
    patterns, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    marks = np.unpackbits(patterns.view(np.uint8).reshape(len(patterns), -1), axis=1, count=len(labels))
    names = np.array([TIE.join(labels[row == 1]) for row in marks], object)
    return xr.DataArray(names[which].reshape(tied.shape[:-1]), dims=tied.dims[:-1])


def tied_range(tied: xr.DataArray, dim: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The least marked value of the axis `dim`, and the greatest where that is another. Each is otherwise NaN."""
    marked = tied[dim].astype(float).where(tied)
    first, last = (marked.reduce(extreme.reduce, dim) for extreme in (np.fmin, np.fmax))
    return first, last.where(last > first)


def least(values: xr.DataArray, dim: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The position along `dim` of the least finite value, and whether there is one. A NaN never wins."""
    finite = xr.DataArray(np.isfinite(values.variable))
    position = xr.DataArray(values.variable).where(finite, np.inf).argmin(dim)
    assert isinstance(position, xr.DataArray)
    return position, finite.any(dim)


def pick(values: xr.DataArray, dim: str, winner: tuple[xr.DataArray, xr.DataArray], otherwise: Any = np.nan) -> Any:
    """`values` at the position that `least` found."""
    position, found = winner
    return xr.DataArray(values.variable).isel({dim: position}).where(found, otherwise)


def place_of_least(values: xr.DataArray) -> dict[str, Any] | None:
    """The coordinates of the least finite value, if there is one."""
    finite = np.where(np.isfinite(values.values), values.values, np.inf)
    at = np.unravel_index(finite.argmin(), finite.shape)
    place = {str(dim): values[dim].values.tolist()[i] for dim, i in zip(values.dims, at, strict=True)}
    return place if np.isfinite(finite[at]) else None


def first_place(tied: xr.DataArray) -> tuple[dict[str, Any], str]:
    """The coordinates of the first marked setting, and the words to put after them if others tie with it."""
    at = np.unravel_index(tied.values.argmax(), tied.shape)
    place = {str(dim): tied[dim].values.tolist()[position] for dim, position in zip(tied.dims, at, strict=True)}
    others = int(tied.sum()) - 1
    if not others:
        return place, ""
    return place, f" (tied with {others:,} other {'setting' if others == 1 else 'settings'})"
