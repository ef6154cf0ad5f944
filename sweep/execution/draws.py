"""Recovering the training inputs of any cell, from the store alone."""

from numbers import Integral

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.store.arrays import Store
from sweep.store.storage.location import Location, StoreSource


def draw(store: StoreSource, kernel: str, trial: int, N: int) -> Array:
    """The first `N` inputs of a trial, as the sweep drew them. For a table they are 0-based data rows."""
    workflow = Store(Location.of(store)).layout.workflow
    if kernel not in workflow.kernels:
        raise InputError(f"Unknown kernel {kernel!r}. {suggest(kernel, workflow.kernels)}.")
    if trial not in range(workflow.trials):
        raise InputError(f"trial = {trial} is not in the store. Use 0 to {workflow.trials - 1}.")
    inputs = workflow.kernels[kernel].stored_inputs(kernel, workflow.grid.M[-1], workflow.seed)
    if not (isinstance(N, Integral | float) and 1 <= N <= inputs.limit and N % 1 == 0):
        raise InputError(f"N = {N} cannot be drawn. Use a whole number from 1 to {inputs.limit:,}.")
    return inputs.stream(workflow.seed, int(trial))(int(N))
