"""Finding the kernels that learn the same target on the same inputs, so that their errors can be compared."""

from collections import defaultdict

import xarray as xr

from sweep.analysis.selection.kernels import kernel_specs


def comparable_kernels(cube: xr.Dataset) -> list[list[str]]:
    """Return the labels of the cube's kernels, in one list for each learning problem: one target on the same inputs."""
    problems = defaultdict(list)
    for label, spec in kernel_specs(cube).items():
        problems[repr(spec.comparison_key())].append(label)
    return list(problems.values())
