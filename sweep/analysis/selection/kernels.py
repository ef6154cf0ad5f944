"""The kernels of a cube."""

from collections.abc import Collection

import numpy as np
import xarray as xr

from sweep.problems.table.spec import TableSpec
from sweep.store.reading.cube import workflow_of


def family_name(label: str) -> str:
    """A swept kernel's label without its parameters."""
    return label.rpartition("[")[0]


def siblings(cube: xr.Dataset, kernel: str, parameters: Collection[str]) -> list[str]:
    """The labels that differ from `kernel` in `parameters` alone."""
    specs = workflow_of(cube).kernels

    def shared(label: str) -> tuple[str, dict[str, float | None]]:
        return family_name(label), {key: None if key in parameters else v for key, v in specs[label].swept.items()}

    return [label for label in np.atleast_1d(cube.kernel.values) if shared(label) == shared(kernel)]


def has_tables(cube: xr.Dataset) -> bool:
    """Whether any kernel of the cube is on a table, so that its risk includes the training rows."""
    specs = workflow_of(cube).kernels
    return any(isinstance(specs[label], TableSpec) for label in np.atleast_1d(cube.kernel.values))
