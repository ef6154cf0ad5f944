"""Which kernels learn the same target on the same inputs, so that their errors can be compared."""

from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr

from sweep.kernels.base import Kernel
from sweep.problems.spec import ProblemSpec
from sweep.store.reading.cube import workflow_of

ON_THE_CIRCLE = ("tntk", "fourier", "circle")
FALLING_BY_DEGREE = ("rbf", "laplace", "matern")
"""Mixtures of Gaussian kernels. On a circle, sphere or hypercube their modes come in the order of their degrees."""


def comparable_kernels(cube: xr.Dataset) -> list[list[str]]:
    """The cube's kernels, in one list for each learning problem."""
    specs, problems = workflow_of(cube).kernels, defaultdict(list)
    for label in np.atleast_1d(cube.kernel.values):
        problems[repr(_problem(specs[label]))].append(str(label))
    return list(problems.values())


def _problem(spec: ProblemSpec) -> tuple[Any, ...]:
    fields = spec.identity()
    if spec.type == "table":
        return fields["data_hash"], fields["holdout"]
    inputs = fields.get("dim"), fields.get("basis")
    if isinstance(target := fields["target"], str):
        return "circle" if spec.type in ON_THE_CIRCLE else spec.type, *inputs, "".join(target.split())
    # Coefficients refer to the kernel's own modes, so they give one target only where the modes are the same.
    modes = "circle" if spec.type == "fourier" else spec.type
    kernel = fields.get("kernel")
    if kernel is None or spec.type == "gaussian" or (kernel in FALLING_BY_DEGREE and spec.type != "hermite"):
        return modes, *inputs, target
    return modes, *inputs, target, {key: fields.get(key) for key in Kernel.model_fields if key != "scale"}
