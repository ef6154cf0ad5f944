"""Creating and growing a store.

To publish a layout is to write the metadata that describes it. Readers take all metadata from the root file, so they
see a change only once that file has been replaced, which is done last.
"""

import glob
import re
import shutil
import uuid
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.errors import ZarrUserWarning
from zarr.storage import MemoryStore

from sweep.errors import InputError
from sweep.store.growth import outdates_summaries
from sweep.store.layout import Layout
from sweep.store.metadata import BACKUP_KEY, CREATING_KEY, ROOT_KEY, attributes_of, has_lost_root, read_attributes
from sweep.store.storage.failures import FAILURES_KEY
from sweep.store.storage.faults import StoreError, explained
from sweep.store.storage.location import PARTIAL_SUFFIX, Location, sync_folder
from sweep.store.storage.lock import CLAIM_NAME, writing
from sweep.store.variables import AXIS_NAMES, MARKERS, SUMMARY_VARIABLES, TEXT_AXES, VARIABLES

AXIS_CHUNK = 4096
"""The chunk length of the arrays that hold the axes' values."""
CHUNK_KEY = re.compile(rf"c(/\d+)+(\.\w+{re.escape(PARTIAL_SUFFIX)})?")
"""The name of a chunk's file within its array's folder, also while it is being written."""


def require_vacant(location: Location) -> None:
    """Refuse a path that holds anything but a store, or what a run left of one that was unfinished or deleted."""
    names = location.names()
    if CREATING_KEY in names or read_attributes(location) is not None:
        return
    if not all(_is_left_by_a_run(location, name) for name in names):
        raise InputError(f"{location} holds something that is not a sweep store. Choose another path with --store.")


def _is_left_by_a_run(location: Location, name: str) -> bool:
    """Return whether a file or folder at the top of `location` is one that a run leaves in a deleted store.

    Tasks that are under way when their store is deleted write a few more chunks, which then have no metadata.
    """
    if name in VARIABLES:
        return all(CHUNK_KEY.fullmatch(key) for key in location.keys_under(name))
    return bool(CLAIM_NAME.match(name)) or name == FAILURES_KEY


def create_folder(location: Location, layout: Layout) -> bytes | None:
    """Make an empty store appear whole at a new local path. Returns its root file, or None if another run made one."""
    final = Path(location.url)
    staging = Location(str(final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")))
    try:
        root = publish(staging, layout)
        with explained(location):
            Path(staging.url).rename(final)
        sync_folder(final.parent)
        return root
    except StoreError as error:
        if read_attributes(location) is None:
            raise StoreError(str(error).replace(staging.url, location.url)) from None
        return None
    finally:
        shutil.rmtree(staging.url, ignore_errors=True)


def create(location: Location, layout: Layout) -> None:
    """Write an empty store in place, under its lock: in an object store, or in a folder that is already there."""
    _empty(location)
    publish(location, layout)
    location.remove(CREATING_KEY)


def discard_if_empty(location: Location) -> None:
    """Undo the creation of a store that has no results, under its lock."""
    if not any(location.keys_under(f"{marker}/c") for marker in MARKERS):
        _empty(location)
        location.remove(CREATING_KEY)


def _empty(location: Location) -> None:
    """Mark the place as a store that is being created, and delete every file of an earlier store there."""
    location.write(CREATING_KEY, b"")
    present = set(location.names())
    for name in (BACKUP_KEY, ROOT_KEY, FAILURES_KEY, *VARIABLES, *AXIS_NAMES):
        if name in present:
            location.remove(name)


def grow(location: Location, stored: Layout, layout: Layout) -> None:
    """Extend a store to `layout`, under its lock. Results that the new layout outdates are deleted first.

    Until the last write the store opens as before, and at worst lacks some results that a run recomputes.
    """
    outdated = list(SUMMARY_VARIABLES) if outdates_summaries(stored, layout) else []
    if layout.workflow.tau != stored.workflow.tau:
        outdated += [name for name, variable in VARIABLES.items() if variable.depends_on_tau]
    # Markers go first, so that a kill leaves nothing that claims to be complete.
    for name in sorted({*outdated, *stored.outdated}, key=lambda name: (name not in MARKERS, name)):
        location.remove(f"{name}/c")
    publish(location, layout)


def reset_kernels(location: Location, kernels: Iterable[int]) -> None:
    """Make every result of the kernels at these positions pending, under the store's lock."""
    for kernel in kernels:
        for marker in reversed(MARKERS):
            location.remove(f"{marker}/c/{kernel}")


def restore_root(location: Location) -> bool:
    """Replace a lost or damaged root file by its backup. Returns whether that was needed."""
    if not has_lost_root(location):
        return False
    with writing(location):
        if has_lost_root(location):
            location.write(ROOT_KEY, location.read(BACKUP_KEY) or b"", durable=True)
    return True


def remove_leftovers(location: Location) -> None:
    """Delete what killed writers left half-written, under the store's lock."""
    location.remove(CREATING_KEY)
    if not location.is_local:
        return
    folder = Path(location.url)
    for path in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        if not CLAIM_NAME.match(path.name):
            path.unlink(missing_ok=True)
    for staging in folder.parent.glob(f".{glob.escape(folder.name)}.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}"):
        shutil.rmtree(staging, ignore_errors=True)


def publish(location: Location, layout: Layout) -> bytes:
    """Write a store's metadata and axes, and last its root, which is also returned.

    The backup goes first. So it is never older than the root, and it differs from the root after an interruption.
    """
    files = metadata_files(layout)
    root = files.pop(ROOT_KEY)
    location.write(BACKUP_KEY, root, durable=True)
    for key, content in files.items():
        location.write(key, content)
    location.write(ROOT_KEY, root, durable=True)
    return root


def metadata_files(layout: Layout) -> dict[str, bytes]:
    """Return the contents, by key, of the files of a store that has this layout and no results."""
    files: dict[str, Any] = {}
    memory = MemoryStore(files)
    group = zarr.create_group(memory, attributes=attributes_of(layout))
    codecs = [BloscCodec(cname="lz4", clevel=1, shuffle="shuffle"), Crc32cCodec()]
    for name, variable in layout.variables.items():
        group.create_array(
            name,
            shape=layout.shape(variable.dims),
            chunks=layout.chunk_shape(variable.dims),
            dtype=variable.dtype,
            fill_value=variable.fill,
            compressors=codecs,
            dimension_names=variable.dims,
            attributes={"long_name": variable.long_name, **variable.attributes},
        )
    for axis, listed in layout.coordinates.items():
        values = np.array(listed, object if axis in TEXT_AXES else None)
        group.create_array(
            axis,
            shape=values.shape,
            chunks=(AXIS_CHUNK,),
            dtype=str if axis in TEXT_AXES else values.dtype,
            compressors=codecs,
            dimension_names=(axis,),
            attributes={"long_name": AXIS_NAMES[axis]},
            config={"write_empty_chunks": True},
        )[:] = values
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part", ZarrUserWarning)
        zarr.consolidate_metadata(memory)
    return {key: buffer.to_bytes() for key, buffer in files.items()}
