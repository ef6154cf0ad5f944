"""Telling finished values from unfinished and lost ones.

A task writes its marker last, and a chunk always gets a file. So a value counts only where its marker is set, and a
chunk that has no file under a set marker has been lost.
"""

from collections.abc import Iterable

import numpy as np

from sweep.arrays import Array
from sweep.cell_status import Status
from sweep.store.arrays import Region, Store
from sweep.store.storage.faults import MissingChunkError
from sweep.store.variables import MARKER_OF, VARIABLES


def read_finished(store: Store, name: str, region: Region) -> Array:
    """A variable's values, with NaN where they are not finished. Raises MissingChunkError where they are lost.

    `region` must keep every axis.
    """
    # The marker is read first, so that a running sweep cannot show a finished cell without its numbers.
    finished, values = is_finished(store, name, region), store.read(name, region)
    if name in store.layout.outdated:
        return np.full_like(values, np.nan)
    has_gaps = (np.isnan(values) & finished).any()
    if has_gaps and (VARIABLES[name].never_nan or lost_chunks(store, [name], region)):
        raise MissingChunkError(
            f"A chunk of {name} in {store.location} is missing. Run `sweep status --verify` on the store, and then "
            "the sweep again."
        )
    return values if finished.all() else np.where(finished, values, np.nan)


def read_exported(store: Store, name: str, region: Region) -> Array:
    """A variable of an exported copy. Raises MissingChunkError where a chunk is lost."""
    values = store.read(name, region)
    may_be_lost = np.isnan(values).any() if values.dtype.kind == "f" else not values.all()
    if may_be_lost and (lost := store.location.missing(key for key, _ in store.chunks(name, region))):
        raise MissingChunkError(f"The chunk {lost[0]} of the copy {store.location} is missing. Export it again.")
    return values


def is_finished(store: Store, name: str, region: Region) -> Array:
    """Where a variable's marker is set, in a shape that broadcasts against its values. `region` keeps every axis."""
    marker, dims, workflow = MARKER_OF[name], VARIABLES[name].dims, store.layout.workflow
    marker_dims = VARIABLES[marker].dims
    # Along an axis that the variable lacks, it was written with the axis's first stored value.
    marks = store.read(marker, {dim: region.get(dim, slice(None)) if dim in dims else 0 for dim in marker_dims})
    if marker == "certified_tau":
        finished = marks == workflow.tau
    elif marker == "summary_trials":
        finished = marks == workflow.trials
    elif "ridge" in dims:
        finished = marks == Status.DONE
    else:
        # A draw has its statistics even where its cells are unresolved.
        finished = (marks == Status.DONE) | (marks == Status.UNRESOLVED)
    return finished[tuple(slice(None) if dim in marker_dims else None for dim in dims)]


def lost_chunks(store: Store, names: Iterable[str], region: Region) -> list[str]:
    """The keys of the chunks in `region` that were written and are gone."""
    return _absent_chunks(store, names, region, count_unfinished=False)


def lacks_chunks(store: Store, names: Iterable[str], region: Region) -> bool:
    """Whether finished cells in `region` lack a chunk, because it is lost or the store gained its variable later."""
    return bool(_absent_chunks(store, names, region, count_unfinished=True))


def _absent_chunks(store: Store, names: Iterable[str], region: Region, count_unfinished: bool) -> list[str]:
    layout, names = store.layout, list(names)
    chunks: dict[str, tuple[str, Region]] = {}
    for kernel in np.unique(store.positions("kernel", region)).tolist():
        label, variables = layout.axes["kernel"][kernel], layout.variables_of(kernel)
        excused = () if count_unfinished else layout.unfinished.get(label, ())
        for name in names:
            if name in variables and name not in excused and MARKER_OF[name] != name:
                written = _written_part(store, name, {**region, "kernel": kernel}, label)
                chunks |= {key: (name, chunk) for key, chunk in store.chunks(name, written)}
    absent = [key for key in store.location.missing(chunks) if _should_exist(store, *chunks[key])]
    # A running task may have written the chunk and its marker since the first look.
    return store.location.missing(absent)


def _written_part(store: Store, name: str, region: Region, label: str) -> Region:
    """The part of `region` that tasks write: only the bounds that have this variable, and the kernel's own groups."""
    dims = VARIABLES[name].dims
    if "bound" in dims:
        return {**region, "bound": np.intersect1d(store.positions("bound", region), store.layout.bounds_in(name))}
    if "group" in dims:
        groups = store.positions("group", region)
        return {**region, "group": groups[groups < store.layout.group_counts.get(label, 0)]}
    return region


def _should_exist(store: Store, name: str, chunk: Region) -> bool:
    finished = is_finished(store, name, chunk)
    if "mode" in chunk:
        # The mode axis grows with the largest M, and the ranks that were finished earlier have no chunks there.
        ranks = np.array(store.layout.axes["M"])[store.positions("M", chunk)]
        finished = finished & (ranks[:, None] > store.positions("mode", chunk)[0])
    return bool(finished.any())
