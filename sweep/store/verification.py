"""Finding the damaged and missing files of a store, and marking their cells for the next run."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sweep.arrays import blocks
from sweep.cell_status import Status
from sweep.store.arrays import Region, Store
from sweep.store.integrity import is_finished, lost_chunks
from sweep.store.metadata import BACKUP_KEY, ROOT_KEY, read_attributes
from sweep.store.publishing import metadata_files, restore_root
from sweep.store.storage.faults import DamagedChunkError, explained
from sweep.store.storage.location import Location, StoreSource
from sweep.store.storage.lock import require_unlocked, writing
from sweep.store.variables import MARKER_OF, STAGES, VARIABLES

BLOCK_AXES = {
    "certified_tau": ("kernel", "M"),
    "status": ("kernel", "M", "N", "trial"),
    "summary_trials": ("kernel", "M", "N", "ridge"),
}
"""For each stage's marker, the axes along which its variables are checked one chunk at a time."""


@dataclass(frozen=True)
class Damage:
    """A chunk that is unreadable, missing, or older than the marker that vouches for it."""

    key: str
    name: str
    region: Region
    """The block of cells that has to be computed again."""


def verify(store: StoreSource) -> list[str]:
    """Read a whole store, and give the keys of its damaged or missing files.

    Metadata is restored at once. The cells of a bad chunk become pending, so that the next run recomputes them. No
    sound result is deleted, and a sound store is not touched.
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
    """The axes, the arrays' own metadata and the root's backup, where they are missing or damaged."""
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
    for key, content in metadata_files(store.layout).items() if damaged else ():
        if key in damaged or key.rpartition("/")[0] in damaged:
            store.location.write(key, content)
    if BACKUP_KEY in damaged:
        store.location.write(BACKUP_KEY, store.location.read(ROOT_KEY) or b"", durable=True)


def _damaged_chunks(store: Store) -> Iterator[Damage]:
    layout = store.layout
    for marker, axes in BLOCK_AXES.items():
        for block in blocks(layout.shape(axes), layout.chunk_shape(axes)):
            region: Region = dict(zip(axes, block, strict=True))
            for key in _bad_keys(store, marker, region):
                yield Damage(key, key.partition("/")[0], region)


def _bad_keys(store: Store, marker: str, region: Region) -> list[str]:
    """The bad chunks of one stage's variables in a block."""
    values = [name for name in STAGES[marker] if name in store.layout.variables and name != marker]
    if bad_markers := _unreadable(store, [marker], region):
        return bad_markers + _unreadable(store, values, region)
    bad = lost_chunks(store, values, region) + _unreadable(store, values, region)
    return bad + _lost_status(store, region) if marker == "status" else bad


def _unreadable(store: Store, names: Iterable[str], region: Region) -> list[str]:
    """The chunks that fail their checksums, or lack a number that their marker vouches for."""
    return [
        key
        for name in names
        if not _is_sound(store, name, region)
        for key, chunk in store.chunks(name, region)
        if not _is_sound(store, name, chunk)
    ]


def _is_sound(store: Store, name: str, region: Region) -> bool:
    try:
        values = store.read(name, region)
    except DamagedChunkError:
        return False
    if not VARIABLES[name].never_nan or name in store.layout.outdated or not np.isnan(values).any():
        return True
    try:
        return not (np.isnan(values) & is_finished(store, name, region)).any()
    except DamagedChunkError:
        # The marker itself is damaged, and is reported as such.
        return True


def _lost_status(store: Store, region: Region) -> list[str]:
    """A lost status chunk reads as pending. It shows only where the summaries say that those trials were in."""
    lost = []
    for key, chunk in store.chunks("status", region):
        pending = (store.read("status", chunk) == Status.PENDING).any(axis=-1)
        if pending.any() and _is_sound(store, "summary_trials", chunk):
            summarised = (store.read("summary_trials", chunk) == store.layout.workflow.trials).any(axis=-1)
            if (pending & summarised).any():
                lost.append(key)
    return lost


def _make_pending(store: Store, damage: Damage) -> None:
    # Markers go first, so that a kill leaves nothing that claims to be complete.
    for marker in dict.fromkeys(("summary_trials", MARKER_OF[damage.name])):
        for key, _ in store.chunks(marker, damage.region):
            store.location.remove(key)
    store.location.remove(damage.key)
