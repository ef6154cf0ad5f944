"""How much of a large cube a quick summary can afford to read."""

from math import ceil, prod

import numpy as np
import xarray as xr

from sweep.analysis.selection.defaults import default_values
from sweep.analysis.selection.selecting import nearest, trial_count
from sweep.store.reading.caching import chunk_lengths
from sweep.store.variables import MAP

SAMPLE_VALUES, SAMPLE_CHUNKS = 2**19, 24
"""The limits of a sample, on which every bound is judged."""
SCAN_VALUES, SCAN_CHUNKS = 2**23, 512
"""The limits of a cube that is scanned whole for one extreme value."""


def thinned(cube: xr.Dataset) -> xr.Dataset:
    """Evenly spread values of each axis, few enough to bound both the chunks read and the values held."""
    sizes = {dim: cube.sizes[dim] for dim in MAP if dim in cube.dims}
    counts, chunks = dict(sizes), _chunk_counts(cube)
    depth = max(trial_count(cube), 16)
    while max(counts.values(), default=1) > 1:
        touched = {dim: min(counts[dim], chunks[dim]) for dim in counts}
        too_many_chunks = prod(touched.values()) > SAMPLE_CHUNKS
        if not too_many_chunks and prod(counts.values()) * depth <= SAMPLE_VALUES:
            break
        weights = touched if too_many_chunks else counts
        longest = max(weights, key=lambda dim: weights[dim] / (2 if dim == "N" else 1) * (weights[dim] > 1))
        counts[longest] = weights[longest] * 3 // 4
    defaults, index = default_values(cube), {}
    for dim, count in counts.items():
        if count < sizes[dim]:
            alone = 0 if dim == "kernel" else nearest(cube[dim].values, defaults[dim])
            index[dim] = np.linspace(0, sizes[dim] - 1, count).round().astype(int) if count > 1 else [alone]
    return cube.isel(index)


def can_scan(cube: xr.Dataset, needs_trials: bool = False) -> bool:
    """Whether every setting can be read quickly: from the stored summaries, unless they will not do or are not in."""
    settings, trials = cube.summary_trials.size, trial_count(cube)
    if settings > SCAN_VALUES or prod(_chunk_counts(cube).values()) > SCAN_CHUNKS:
        return False
    return settings * trials <= SCAN_VALUES or (not needs_trials and bool((cube.summary_trials == trials).all()))


def _chunk_counts(cube: xr.Dataset) -> dict[str, int]:
    lengths = chunk_lengths(cube.variables["summary_trials"])
    return {dim: ceil(cube.sizes[dim] / lengths[dim]) for dim in MAP if dim in cube.dims}
