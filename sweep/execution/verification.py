"""Finding damaged and missing chunks, and marking their cells for the next run.

Zarr keeps no file for a chunk that is all NaN, so a chunk is missing where a stage's marker promises numbers in it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from sweep.arrays import Array, blocks
from sweep.cell_status import Status
from sweep.execution.summary_task import SummaryTask, summary_tasks
from sweep.problems.problem import VISIBLE_TAIL
from sweep.store.arrays import ROOT_KEY, Region, Store
from sweep.store.faults import DamagedChunkError, explained
from sweep.store.location import Location, StoreSource
from sweep.store.lock import require_unlocked, writing
from sweep.store.publishing import publish
from sweep.store.variables import CELL, PROBLEM_VARIABLES, SUMMARY_VARIABLES, TRIAL_VARIABLES, VARIABLES

FLUCTUATION = ("shift_norm", "filtered_shift_norm", "gram_min", "gram_max", "error_norm", "delta")
CERTIFIED_LIMITS = ("gram_floor", "gram_ceiling", "error_ceiling")

Values = Mapping[str, Array]


def verify(store: StoreSource) -> list[str]:
    """Read a whole store, and give the keys of its damaged or missing chunks.

    Their cells become pending and lose their summaries, so the next run recomputes them. A sound store is not touched.
    """
    location = Location.of(store)
    opened = Store(location)
    opened.require_original()
    require_unlocked(location)
    metadata = list(_damaged_metadata(opened))
    found = [(keys, names, region) for keys, names, region in _survey(opened) if keys]
    if metadata or found:
        with writing(location):
            current = Store(location)
            if metadata:
                publish(location, current.layout)
            for _, names, region in found:
                # Markers go first, so that a kill leaves nothing that claims to be complete.
                for name in (*reversed(SUMMARY_VARIABLES), *reversed(list(names))):
                    for key, _ in current.chunks(name, region) if name in current.layout.variables else ():
                        location.remove(key)
    return list(dict.fromkeys([*metadata, *(key for keys, _, _ in found for key in keys)]))


def _damaged_metadata(store: Store) -> Iterator[str]:
    for name in sorted(store.layout.array_names):
        if not (store.location.read(f"{name}/{ROOT_KEY}") or b"").rstrip().endswith(b"}"):
            yield f"{name}/{ROOT_KEY}"
    for axis, values in store.layout.coordinates.items():
        try:
            with explained(store.location):
                if store.array(axis)[:].tolist() == list(values):
                    continue
        except DamagedChunkError:
            pass
        yield f"{axis}/c"


def _survey(store: Store) -> Iterator[tuple[list[str], Iterable[str], Region]]:
    """Each block of each stage: its bad chunks, and the variables and region to clear if there are any."""
    layout = store.layout
    for kernel in range(layout.sizes["kernel"]):
        spoiled = set()
        for axes, names in ((("M",), PROBLEM_VARIABLES), (("M", "N", "trial"), TRIAL_VARIABLES)):
            for block in blocks(layout.shape(axes), layout.chunk_shape(axes)):
                region: Region = {"kernel": kernel, **dict(zip(axes, block, strict=True))}
                gaps = partial(_trial_gaps, store, kernel, region) if "trial" in axes else _problem_gaps
                keys = _bad_chunks(store, names, region, gaps)
                spoiled |= {tuple(span.start for span in block[:2])} if keys else set()
                yield keys, names, region
        for task in summary_tasks(layout, [kernel]):
            corner = (task.block["M"].start, task.block["N"].start)
            if not spoiled & {corner, corner[:1]}:
                keys = _bad_chunks(store, SUMMARY_VARIABLES, task.region, partial(_summary_gaps, store, task))
                # The summaries without a noise axis are shared by all the tasks along it.
                yield keys, (), {axis: span for axis, span in task.region.items() if axis != "noise_var"}


def _bad_chunks(store: Store, names: Iterable[str], region: Region, find_gaps: Callable[[Values], Values]) -> list[str]:
    values, damaged = {}, []
    for name in (name for name in names if name in store.layout.variables):
        try:
            values[name] = store.read(name, region)
        except DamagedChunkError:
            damaged += [key for key, chunk in store.chunks(name, region) if not _is_readable(store, name, chunk)]
    return damaged or [key for name, gaps in find_gaps(values).items() for key in _keys_of(store, name, region, gaps)]


def _is_readable(store: Store, name: str, chunk: Region) -> bool:
    try:
        store.read(name, chunk)
    except DamagedChunkError:
        return False
    return True


def _keys_of(store: Store, name: str, region: Region, gaps: Array) -> Iterator[str]:
    """The chunks that hold a gap. `gaps` is over the variable's part of `region`."""
    dims = [dim for dim in VARIABLES[name].dims if dim != "kernel"]
    starts = [getattr(region.get(dim), "start", 0) for dim in dims]
    for key, chunk in store.chunks(name, region) if gaps.any() else ():
        spans = zip((np.r_[chunk[dim]] for dim in dims), starts, strict=True)
        if gaps[tuple(slice(span[0] - start, span[-1] + 1 - start) for span, start in spans)].any():
            yield key


def _problem_gaps(values: Values) -> Values:
    marked = ~np.isnan(values["certified_tau"])
    ranks: Array = np.asarray(marked.any(axis=1))
    modes = ranks[:, None] & (np.arange(values["eigenvalue"].shape[1]) < values["rank"][:, None])
    limits = marked & np.any([~np.isnan(values[name]) for name in CERTIFIED_LIMITS], axis=0)
    promised = dict.fromkeys(("rank", "tail", "target_norm", "coherence", "kernel_sup"), ranks)
    promised |= dict.fromkeys(("eigenvalue", "coefficient"), modes) | dict.fromkeys(CERTIFIED_LIMITS, limits)
    return {name: where & np.isnan(values[name]) for name, where in promised.items()}


def _trial_gaps(store: Store, kernel: int, region: Region, values: Values) -> Values:
    spec = store.layout.workflow.kernels[store.layout.axes["kernel"][kernel]]
    done = values["status"] == Status.DONE
    promised = dict.fromkeys(("bias", "variance_per_noise", "train_bias", "train_variance_per_noise"), done)
    if spec.has_holdout:
        promised |= dict.fromkeys(("holdout_bias", "holdout_variance_per_noise"), done)
    if spec.has_groups:
        # The group axis is shared with other tables, so only the two arrays' agreement shows which are this one's.
        pair = ("group_bias", "group_variance_per_noise")
        promised |= dict.fromkeys(pair, done[..., None] & ~(np.isnan(values[pair[0]]) & np.isnan(values[pair[1]])))
    if "delta" in values:
        # Cells from before fluctuation was switched on have none of these, and the next run adds them anyway.
        measured = done & ~(np.isnan(values["delta"]) & np.isnan(values["gram_min"]))[:, :, None]
        promised |= {name: measured if VARIABLES[name].dims == CELL else measured.any(axis=2) for name in FLUCTUATION}
        # ‖E‖ is rightly NaN where the tail is near round-off.
        with suppress(DamagedChunkError):
            tail, norm = store.read("tail", region), store.read("target_norm", region)
            promised["error_norm"] &= ((tail == 0) | (tail > VISIBLE_TAIL * norm))[:, None, None]
    return {name: where & np.isnan(values[name]) for name, where in promised.items()}


def _summary_gaps(store: Store, task: SummaryTask, values: Values) -> Values:
    """Many summaries are rightly NaN, so they are worked out again and compared."""
    marked = values["summary_trials"] == store.layout.workflow.trials
    if not marked.any():
        return {}
    fresh = task.compute(store, {})
    gaps = {"summary_trials": marked & (fresh.pop("summary_trials") == 0)}
    for name, expected in fresh.items():
        where = marked if "noise_var" in VARIABLES[name].dims else marked[..., 0]
        gaps[name] = where & np.isnan(values[name]) & ~np.isnan(expected)
    return gaps
