"""What a store holds, and how far its sweep has come."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from sweep.arrays import blocks
from sweep.cell_status import Status
from sweep.store.arrays import Store
from sweep.store.storage.failures import read_failures
from sweep.store.storage.location import Location, StoreSource
from sweep.store.variables import CELL

CHUNKS_AT_ONCE = 64
"""The most chunks of the status that are read at once."""


def status(store: StoreSource) -> dict[str, Any]:
    """Report how far a store's sweep has come. It may still be running.

    Parameters
    ----------
    store : str or path
        The path or URL of a store.

    Returns
    -------
    dict
        The `store`'s location; its number of `cells`, and how many are `done`, `pending`, `unresolved`, `undefined` and
        `failed`; the `failures`, each with its `task` and `reason`; the store's `format_version`; the resolved
        `workflow`; and the `versions` of the libraries that ran it.

    Examples
    --------
    >>> progress = sweep.status("results/workflow.zarr")
    >>> progress["cells"], progress["pending"], progress["failures"]
    (7560, 0, [])
    """
    opened = Store(Location.of(store))
    layout = opened.layout
    *steps, trial_chunk = layout.chunk_shape(CELL)
    counts = np.zeros(len(Status), int)
    for block in blocks(layout.shape(CELL), (*steps, trial_chunk * CHUNKS_AT_ONCE)):
        codes = opened.read("status", dict(zip(CELL, block, strict=True)))
        counts += [np.count_nonzero(codes == code.value) for code in Status]
    return {
        "store": str(opened.location),
        "cells": layout.workflow.cells,
        **{code.name.lower(): int(counts[code]) for code in Status},
        "failures": [{"task": task, "reason": reason} for task, reason in read_failures(opened.location).items()],
        "format_version": opened.group.attrs["format_version"],
        "workflow": layout.workflow.resolved(),
        "versions": json.loads(str(opened.group.attrs["versions"])),
    }
