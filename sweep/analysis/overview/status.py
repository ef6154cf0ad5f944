"""What a store holds, and how far its sweep has come."""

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


def status(store: StoreSource) -> dict[str, Any]:
    """The number of cells in each state (`done`, `pending`, …), any `failures`, the workflow and library versions."""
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
