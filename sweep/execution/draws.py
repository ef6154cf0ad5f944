"""Recovering the training inputs of any cell."""

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.problems.catalogue import build_kernel
from sweep.store.arrays import Store
from sweep.store.location import Location, StoreSource


def draw(store: StoreSource, kernel: str, trial: int, N: int) -> Array:
    """The first `N` inputs of a trial, as the sweep drew them. For a table they are 0-based data rows."""
    workflow = Store(Location.of(store)).layout.workflow
    if kernel not in workflow.kernels:
        raise InputError(f"Unknown kernel {kernel!r}. {suggest(kernel, workflow.kernels)}.")
    if trial not in range(workflow.trials):
        raise InputError(f"trial = {trial} is not in the store. Use 0 to {workflow.trials - 1}.")
    rank = workflow.grid.M[-1]
    inputs = build_kernel(kernel, workflow.kernels[kernel], [rank], workflow.seed)[rank].basis.inputs
    if not 1 <= N <= inputs.limit:
        raise InputError(f"N = {N} cannot be drawn. Use 1 to {inputs.limit:g}.")
    return inputs.stream(workflow.seed, int(trial))(int(N))
