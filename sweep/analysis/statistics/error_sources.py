"""Which error each kernel of a cube is judged by. An older store has no error on a table's unseen rows."""

from enum import IntEnum

import numpy as np
import xarray as xr

from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.problems.table.spec import TableSpec
from sweep.store.reading.cube import layout_of, workflow_of

RUN_AGAIN = "run the sweep again with `sweep run`"


class Source(IntEnum):
    """Where a kernel's prediction error comes from."""

    RISK = 0
    """The risk of a Mercer kernel."""
    UNSEEN = 1
    """A table's stored `unseen_error`."""
    HOLDOUT = 2
    """A table's `holdout_error`, in an older store."""
    UNTRAINED = 3
    """A table's risk less the share of its training rows, in an older store with no holdout."""


ERROR_NAMES = {
    Source.RISK: "risk",
    Source.UNSEEN: "unseen error",
    Source.HOLDOUT: "holdout error",
    Source.UNTRAINED: "unseen error",
}


def error_sources(cube: xr.Dataset) -> dict[str, Source]:
    """The source for each kernel of the cube. A kernel has one for all its cells, so that they can be compared."""
    specs, sources = workflow_of(cube).kernels, {}
    for label in np.atleast_1d(cube.kernel.values):
        if not isinstance(spec := specs[label], TableSpec):
            sources[label] = Source.RISK
        elif _is_stored(cube, label, "unseen_bias"):
            sources[label] = Source.UNSEEN
        else:
            sources[label] = Source.HOLDOUT if spec.holdout else Source.UNTRAINED
    return sources


def error_name(cube: xr.Dataset) -> str:
    """What `prediction_error` is for this cube, such as "risk", "unseen error" or "risk or unseen error"."""
    return " or ".join(dict.fromkeys(ERROR_NAMES[source] for source in sorted(error_sources(cube).values())))


def needs_running_again(cube: xr.Dataset) -> bool:
    """Whether some cell has no prediction error until the sweep is run again."""
    return bool((cube.noise_var > 0).any()) and Source.UNTRAINED in error_sources(cube).values()


def lacks_unseen_error(cube: xr.Dataset) -> bool:
    """Whether no cell has a prediction error until the sweep is run again."""
    return not (cube.noise_var == 0).any() and set(error_sources(cube).values()) == {Source.UNTRAINED}


def group_rows(cube: xr.Dataset) -> str:
    """The rows on which groups are judged: "unseen", or "population" where the store has no other errors for them."""
    specs = workflow_of(cube).kernels
    stored = [
        _is_stored(cube, label, "unseen_group_bias")
        for label in np.atleast_1d(cube.kernel.values)
        if isinstance(spec := specs[label], TableSpec) and spec.has_groups
    ]
    return "unseen" if "unseen_group_bias" in cube and (any(stored) or not stored) else "population"


def _is_stored(cube: xr.Dataset, label: str, name: str) -> bool:
    """Whether all of a table's finished cells have this variable. A store that is still gaining it does not count."""
    return name in cube and name not in layout_of(cube).unfinished.get(label, ())


def with_sources(cube: xr.Dataset, sources: dict[str, Source]) -> xr.Dataset:
    """The cube with each kernel's `source` and `population_rows` as variables, where a `Setting` can read them."""
    specs = workflow_of(cube).kernels
    dims, shape = cube.kernel.dims, cube.kernel.shape
    rows = [specs[label].largest_sample for label in sources]
    return cube.assign(
        source=(dims, np.reshape(list(sources.values()), shape)), population_rows=(dims, np.reshape(rows, shape))
    )


def read_untrained(setting: Setting, name: str) -> Array:
    """`setting.read`, with the bias taken over the population rows that the trial did not train on.

    The risk averages over all P rows, and without noise the training error is the same average over N of them.
    """
    if name != "bias":
        return setting.read(name)
    rows, trained = setting.read("population_rows"), setting.N
    total = rows * setting.read("bias") - trained * setting.read("train_bias")
    return np.maximum(total, 0) / np.where(trained < rows, rows - trained, np.nan)
