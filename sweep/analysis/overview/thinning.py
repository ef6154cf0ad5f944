"""Limiting how much of a large cube the findings read."""

from math import ceil, prod
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.selection.defaults import default_values
from sweep.analysis.selection.selecting import nearest, trial_count
from sweep.store.reading.caching import chunk_lengths
from sweep.store.variables import MAP

SAMPLE_VALUES, SAMPLE_CHUNKS = 2**19, 24
"""The most values and stored chunks in the sample of the grid on which every bound is judged."""
SCAN_VALUES, SCAN_CHUNKS = 2**23, 512
"""The most values and stored chunks in a cube that is read whole to find one extreme value."""


def thinned(cube: xr.Dataset) -> xr.Dataset:
    """Return the cube at evenly spread values of each axis, few enough to keep within the limits of a sample."""
    defaults = default_values(cube)
    index: dict[str, Any] = {}
    for dim, count in _sample_counts(cube).items():
        if count == cube.sizes[dim]:
            continue
        if count > 1:
            index[dim] = np.linspace(0, cube.sizes[dim] - 1, count).round().astype(int)
        elif dim == "kernel":
            index[dim] = [0]
        else:
            index[dim] = [nearest(cube[dim].values, defaults[dim])]
    return cube.isel(index)


def _sample_counts(cube: xr.Dataset) -> dict[str, int]:
    """Return how many values of each axis to keep. The longest axis loses a quarter until the sample is small."""
    counts, chunks = {dim: cube.sizes[dim] for dim in MAP if dim in cube.dims}, _chunk_counts(cube)
    values_per_setting = max(trial_count(cube), 16)
    while max(counts.values(), default=1) > 1:
        chunks_read = {dim: min(counts[dim], chunks[dim]) for dim in counts}
        too_many_chunks = prod(chunks_read.values()) > SAMPLE_CHUNKS
        if not too_many_chunks and prod(counts.values()) * values_per_setting <= SAMPLE_VALUES:
            break
        lengths = chunks_read if too_many_chunks else counts
        # N counts as half as long as it is, so that it keeps more of its values.
        weights = {dim: length / 2 if dim == "N" else length for dim, length in lengths.items() if length > 1}
        longest = max(weights, key=lambda dim: weights[dim])
        counts[longest] = lengths[longest] * 3 // 4
    return counts


def can_scan(cube: xr.Dataset, needs_trials: bool = False) -> bool:
    """Return whether every setting can be read quickly.

    That is from the stored summaries, unless they are incomplete or the caller `needs_trials`.
    """
    settings, trials = cube.summary_trials.size, trial_count(cube)
    if settings > SCAN_VALUES or prod(_chunk_counts(cube).values()) > SCAN_CHUNKS:
        return False
    if settings * trials <= SCAN_VALUES:
        return True
    return not needs_trials and bool((cube.summary_trials == trials).all())


def _chunk_counts(cube: xr.Dataset) -> dict[str, int]:
    """Return the number of stored chunks along each axis."""
    lengths = chunk_lengths(cube.variables["summary_trials"])
    return {dim: ceil(cube.sizes[dim] / lengths[dim]) for dim in MAP if dim in cube.dims}
