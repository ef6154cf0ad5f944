"""The error by which advice judges the kernels of one learning problem."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import xarray as xr

from sweep.analysis.advice.scored_rows import ScoredRows
from sweep.analysis.selection.kernels import has_groups, kernel_specs
from sweep.analysis.statistics.error_sources import ErrorSource, default_group_rows, error_sources
from sweep.analysis.statistics.errors import error_summary
from sweep.analysis.statistics.prediction import chosen_error
from sweep.problems.table.spec import TableSpec

MEASURES = ("unseen_error", "holdout_error", "risk")
"""The errors that advice can minimise."""


@dataclass(frozen=True)
class Criterion:
    """The error that is minimised for the kernels of one learning problem."""

    name: str
    """The name of the error, which is one of `MEASURES`."""
    is_table: bool
    rows: ScoredRows | None = None
    """The rows that the error is a mean over. The risk has none, since it is exact."""
    group_rows: str | None = None
    """The rows on which a table's groups are judged, as in `analysis.groups`, or None to leave groups out."""

    @classmethod
    def of(cls, cube: xr.Dataset, by: str) -> Self | None:
        """Return what `by` means for the cube's kernels, or None if they have no such error."""
        spec = next(iter(kernel_specs(cube).values()))
        if not isinstance(spec, TableSpec):
            return None if by == "holdout_error" else cls("risk", is_table=False)
        group_rows = _group_rows(cube, by)
        if by == "risk":
            return cls(by, is_table=True, group_rows=group_rows)
        held_out = len(spec.row_numbers()) - spec.largest_sample
        rows = partial(ScoredRows, dispersion=1, is_rate=True) if spec.classifier else ScoredRows
        if by == "holdout_error" or ErrorSource.HOLDOUT in error_sources(cube).values():
            if not held_out:
                return None
            return cls("holdout_error", is_table=True, rows=rows(held_out, 0), group_rows=group_rows)
        return cls(by, is_table=True, rows=rows(held_out, spec.largest_sample), group_rows=group_rows)

    def summary(self, cube: xr.Dataset) -> xr.Dataset:
        """Return the error's `mean` and `std` over trials, and the number of those `trials`."""
        if self.name == "holdout_error":
            return error_summary(cube, self.name, ["mean", "std"])
        component = "risk" if self.name == "risk" else None
        return chosen_error(cube, component)[["mean", "std", "trials"]]


def _group_rows(cube: xr.Dataset, by: str) -> str | None:
    """Choose the rows on which groups are judged. They include the training rows only if the risk was asked for."""
    if not has_groups(cube):
        return None
    if by == "risk":
        return "population"
    return "unseen" if default_group_rows(cube) == "unseen" else None
