"""Small workflows and problems for tests."""

import numpy as np

from sweep.problems.building import build_problems
from sweep.workflow.schema import load_workflow


def workflow(kernel=None, **changes):
    """A valid workflow with one kernel, `k`. Keywords replace axes of the grid or top-level keys."""
    grid = {"M": [3, 7], "N": [5, 40], "ridge": [0, 1e-3], "noise_var": [0, 0.05]}
    grid |= {axis: changes.pop(axis) for axis in list(grid) if axis in changes}
    return {"trials": 4, "grid": grid, "kernels": {"k": kernel or {"type": "tntk", "target": "cos(x)"}}} | changes


def problem_of(kernel, rank):
    return build_problems("k", load_workflow(workflow(kernel, M=rank)).kernels["k"], [rank], 0)[rank]


def stacked_errors(results):
    """The four errors of `solve`'s results or of a route's cells, in one array in the order of `tests.oracle.exact`."""
    by_name = results if isinstance(results, dict) else vars(results)
    names = ("bias", "variance_per_noise", "train_bias", "train_variance_per_noise")
    return np.array([by_name[name] for name in names])


def fixed_draw(inputs):
    """A trial whose inputs are given."""

    def draw():
        remaining = iter(inputs)
        return lambda count: np.fromiter(remaining, float, count)

    return draw
