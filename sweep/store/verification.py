"""Finding the damaged and missing files of a store, and marking their cells for the next run."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sweep.arrays import blocks
from sweep.cell_status import Status
from sweep.store.arrays import Region, Store
from sweep.store.integrity import is_finished, lost_chunks, must_be_number
from sweep.store.metadata import BACKUP_KEY, ROOT_KEY, read_attributes
from sweep.store.publishing import metadata_files, restore_root
from sweep.store.storage.faults import DamagedChunkError, explained
from sweep.store.storage.location import Location, StoreSource
from sweep.store.storage.lock import require_unlocked, writing
from sweep.store.variables import STAGE_OF, VARIABLES
from sweep.store.variables.stages import TRIAL_STAGE, Stage


@dataclass(frozen=True)
class Damage:
    """A chunk that is unreadable, missing, or lacks values that its marker records as finished."""

    key: str
    """The path of the chunk's file within the store."""
    stage: Stage
    region: Region
    """The block of cells that has to be computed again."""


def verify(store: StoreSource) -> list[str]:
    """Read a whole store to find its damaged and missing files, and prepare it for repair.

    Damaged metadata is restored at once. The block of cells around each bad chunk becomes pending, so that the next
    run of the sweep computes it again. A sound store is not touched.

    Parameters
    ----------
    store : str or path
        The folder or ``s3://`` URL of a store that `sweep.run` wrote.

    Returns
    -------
    list of str
        The paths, within the store, of the files that were damaged or missing. It is empty for a sound store.

    Raises
    ------
    InputError
        If `store` is not a sweep's store, is an exported copy, or is being written by a run.

    Examples
    --------
    >>> sweep.verify("results/workflow.zarr")
    []
    """
    location = Location.of(store)
    restored = [ROOT_KEY] if restore_root(location) else []
    opened = Store(location)
    opened.require_original()
    require_unlocked(location)
    if not (damaged_metadata(opened) or any(_damaged_chunks(opened))):
        return restored
    with writing(location):
        # A run may have changed the store since the first look, which took no lock.
        opened = Store(location)
        metadata, chunks = damaged_metadata(opened), list(_damaged_chunks(opened))
        _restore_metadata(opened, metadata)
        for damage in chunks:
            _make_pending(opened, damage)
    return list(dict.fromkeys([*restored, *metadata, *(damage.key for damage in chunks)]))


def damaged_metadata(store: Store) -> list[str]:
    """Return the keys of the axes, the arrays' own metadata and the root's backup that are missing or damaged."""
    location, layout = store.location, store.layout
    documents = location.read_many(f"{name}/{ROOT_KEY}" for name in sorted(layout.array_names))
    damaged = [key for key, content in documents.items() if not _is_json(content)]
    damaged += [f"{axis}/c" for axis in layout.coordinates if not _has_sound_axis(store, axis)]
    if layout.format_version > 1 and read_attributes(location, BACKUP_KEY) is None:
        damaged.append(BACKUP_KEY)
    return damaged


def _is_json(content: bytes | None) -> bool:
    try:
        json.loads(content or b"")
    except ValueError:
        return False
    return True


def _has_sound_axis(store: Store, axis: str) -> bool:
    try:
        with explained(store.location):
            values = store.array(axis)[:].tolist()
    except DamagedChunkError:
        return False
    return values == list(store.layout.coordinates[axis]) and not store.location.missing([f"{axis}/c/0"])


def _restore_metadata(store: Store, damaged: list[str]) -> None:
    if not damaged:
        return
    for key, content in metadata_files(store.layout).items():
        if key in damaged or key.rpartition("/")[0] in damaged:
            store.location.write(key, content)
    if BACKUP_KEY in damaged:
        store.location.write(BACKUP_KEY, store.location.read(ROOT_KEY) or b"", durable=True)


def _damaged_chunks(store: Store) -> Iterator[Damage]:
    layout = store.layout
    for stage in layout.stages:
        axes = stage.block_axes
        for block in blocks(layout.shape(axes), layout.chunk_shape(axes)):
            region: Region = dict(zip(axes, block, strict=True))
            for key in _bad_keys(store, stage, region):
                yield Damage(key, stage, region)


def _bad_keys(store: Store, stage: Stage, region: Region) -> list[str]:
    """Return the keys of the bad chunks of one stage's variables in a block."""
    marker = stage.marker.name
    values = [name for name in store.layout.variables if STAGE_OF[name] is stage and name != marker]
    if bad_markers := _unreadable(store, [marker], region):
        return bad_markers + _unreadable(store, values, region)
    bad = lost_chunks(store, values, region) + _unreadable(store, values, region)
    if stage is TRIAL_STAGE:
        bad += _lost_status(store, region)
    return bad


def _unreadable(store: Store, names: Iterable[str], region: Region) -> list[str]:
    """Return the keys of the chunks that fail their checksums, or lack a number that is recorded as finished."""
    return [
        key
        for name in names
        if not _is_sound(store, name, region)
        for key, chunk in store.chunks(name, region)
        if not _is_sound(store, name, chunk)
    ]


def _is_sound(store: Store, name: str, region: Region) -> bool:
    """Return whether a variable can be read in `region`, and has a number wherever it must."""
    try:
        values = store.read(name, region)
    except DamagedChunkError:
        return False
    if not VARIABLES[name].never_nan or name in store.layout.outdated or not np.isnan(values).any():
        return True
    try:
        return not (np.isnan(values) & is_finished(store, name, region) & must_be_number(store, name, region)).any()
    except DamagedChunkError:
        # The marker itself is damaged, and is reported as such.
        return True


def _lost_status(store: Store, region: Region) -> list[str]:
    """Return the keys of the lost chunks of `status`.

    Such a chunk reads as pending, so it can be recognised only where the summaries say that its trials were finished.
    """
    lost = []
    for key, chunk in store.chunks("status", region):
        pending = (store.read("status", chunk) == Status.PENDING).any(axis=-1)
        if pending.any() and _is_sound(store, "summary_trials", chunk):
            summarised = (store.read("summary_trials", chunk) == store.layout.workflow.trials).any(axis=-1)
            if (pending & summarised).any():
                lost.append(key)
    return lost


def _make_pending(store: Store, damage: Damage) -> None:
    """Delete a bad chunk, and the markers of its block in its own stage and in each stage that reads that one."""
    # Markers go first, from the last stage back, so that a kill leaves nothing that claims to be complete.
    for stage in reversed(store.layout.stages):
        if stage is damage.stage or damage.stage in stage.reads:
            for key, _ in store.chunks(stage.marker.name, damage.region):
                store.location.remove(key)
    store.location.remove(damage.key)
