"""Which kernels learn the same target on the same inputs, so that their errors can be compared."""

from collections import defaultdict

import numpy as np
import xarray as xr

from sweep.store.reading.cube import workflow_of


def comparable_kernels(cube: xr.Dataset) -> list[list[str]]:
    """The cube's kernels, in one list for each learning problem."""
    specs, problems = workflow_of(cube).kernels, defaultdict(list)
    for label in np.atleast_1d(cube.kernel.values):
        problems[repr(specs[label].comparison_key())].append(str(label))
    return list(problems.values())
