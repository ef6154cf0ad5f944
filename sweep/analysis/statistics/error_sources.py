"""Choosing the error by which each kernel of a cube is judged.

That is the risk for a Mercer kernel, and the error on unseen rows for a table, or on its held-out rows where only
those will do. An older store lacks the error on unseen rows, so it is judged by the nearest thing that it has.
"""

from enum import IntEnum

import xarray as xr

from sweep.analysis.selection.classes import has_only_classes
from sweep.analysis.selection.kernels import kernel_specs
from sweep.problems.table.spec import TableSpec
from sweep.store.reading.cube import layout_of

RUN_AGAIN = "run the sweep again with `sweep run`"


class ErrorSource(IntEnum):
    """The stored values that a kernel's prediction error comes from."""

    RISK = 0
    """The risk of a Mercer kernel."""
    UNSEEN = 1
    """A table's stored `unseen_error`."""
    HOLDOUT = 2
    """A table's `holdout_error`, where it has a test table or learned lengthscales, or in an older store."""
    UNTRAINED = 3
    """A table's risk less the share of its training rows, in an older store with no holdout."""


ERROR_NAMES = {
    ErrorSource.RISK: "risk",
    ErrorSource.UNSEEN: "unseen error",
    ErrorSource.HOLDOUT: "holdout error",
    ErrorSource.UNTRAINED: "unseen error",
}


def error_sources(cube: xr.Dataset) -> dict[str, ErrorSource]:
    """Return the source for each kernel. A kernel has one source for all its cells, so that they can be compared."""
    sources, prefers_holdout = {}, needs_holdout(cube)
    for label, spec in kernel_specs(cube).items():
        if not isinstance(spec, TableSpec):
            sources[label] = ErrorSource.RISK
        elif spec.test_rows or (spec.holdout and prefers_holdout):
            sources[label] = ErrorSource.HOLDOUT
        elif _is_stored(cube, label, "unseen_bias"):
            sources[label] = ErrorSource.UNSEEN
        elif spec.holdout:
            sources[label] = ErrorSource.HOLDOUT
        else:
            sources[label] = ErrorSource.UNTRAINED
    return sources


def needs_holdout(cube: xr.Dataset) -> bool:
    """Return whether some kernel has a test table, or lengthscales learned from every label that is not held out."""
    tables = [spec for spec in kernel_specs(cube).values() if isinstance(spec, TableSpec)]
    return any(spec.test_rows or (spec.holdout and spec.kernel.learns) for spec in tables)


def error_name(cube: xr.Dataset) -> str:
    """Return the name of the cube's prediction error, such as "risk", "unseen error" or "risk or unseen error"."""
    name = " or ".join(dict.fromkeys(ERROR_NAMES[source] for source in sorted(error_sources(cube).values())))
    return f"{name} rate" if has_only_classes(cube) else name


def needs_running_again(cube: xr.Dataset) -> bool:
    """Return whether some setting has no prediction error until the sweep is run again."""
    return bool((cube.noise_var > 0).any()) and ErrorSource.UNTRAINED in error_sources(cube).values()


def lacks_unseen_error(cube: xr.Dataset) -> bool:
    """Return whether no setting has a prediction error until the sweep is run again."""
    return not (cube.noise_var == 0).any() and set(error_sources(cube).values()) == {ErrorSource.UNTRAINED}


def default_group_rows(cube: xr.Dataset) -> str:
    """Return the rows on which groups are judged: "unseen", or "population" if the store has no errors on those."""
    grouped = [label for label, spec in kernel_specs(cube).items() if spec.has_groups]
    if grouped:
        has_unseen = any(_is_stored(cube, label, "unseen_group_bias") for label in grouped)
    else:
        has_unseen = "unseen_group_bias" in cube
    return "unseen" if has_unseen else "population"


def _is_stored(cube: xr.Dataset, label: str, name: str) -> bool:
    """Return whether all of a kernel's finished cells have this variable, which a growing store's may not."""
    return name in cube and name not in layout_of(cube).unfinished.get(label, ())
