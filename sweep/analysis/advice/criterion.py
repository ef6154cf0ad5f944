"""The error by which advice judges the kernels of one learning problem."""

from dataclasses import dataclass
from typing import Self

import xarray as xr

from sweep.analysis.advice.scored_rows import ScoredRows
from sweep.analysis.statistics.error_sources import Source, error_sources
from sweep.analysis.statistics.errors import error_summary
from sweep.analysis.statistics.prediction import prediction_error
from sweep.analysis.statistics.summaries import summary
from sweep.problems.table.spec import TableSpec
from sweep.store.reading.cube import workflow_of

MEASURES = ("unseen_error", "holdout_error", "risk")


@dataclass(frozen=True)
class Criterion:
    """One of `MEASURES`, for the kernels of one learning problem."""

    name: str
    is_table: bool
    rows: ScoredRows | None = None
    """The rows that the error is a mean over. The risk has none, since it is exact."""

    @classmethod
    def of(cls, cube: xr.Dataset, by: str) -> Self | None:
        """What `by` means for these kernels, or None where they have no such error."""
        sources = error_sources(cube)
        spec = workflow_of(cube).kernels[next(iter(sources))]
        if not isinstance(spec, TableSpec):
            return None if by == "holdout_error" else cls("risk", is_table=False)
        if by == "risk":
            return cls(by, is_table=True)
        held_out = len(spec.row_numbers()) - spec.largest_sample
        if by == "holdout_error" or Source.HOLDOUT in sources.values():
            return cls("holdout_error", True, ScoredRows(held_out, 0)) if held_out else None
        return cls(by, True, ScoredRows(held_out, spec.largest_sample))

    def summary(self, cube: xr.Dataset) -> xr.Dataset:
        """The error's `mean` and `std` over `trials`."""
        if self.name == "holdout_error":
            return error_summary(cube, self.name, ["mean", "std"])
        return (summary(cube) if self.name == "risk" else prediction_error(cube))[["mean", "std", "trials"]]
