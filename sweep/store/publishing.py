"""Creating and growing a store. Readers follow the root's consolidated metadata, so writing it last is the commit."""

import glob
import json
import platform
import shutil
import uuid
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.errors import ZarrUserWarning
from zarr.storage import MemoryStore

from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.store.arrays import FORMAT_NAME, ROOT_KEY, read_attributes
from sweep.store.faults import StoreError, explained
from sweep.store.layout import FORMAT_VERSION, Layout
from sweep.store.location import PARTIAL_SUFFIX, Location
from sweep.store.lock import CLAIM_NAME
from sweep.store.variables import AXIS_NAMES, SUMMARY_VARIABLES, TEXT_AXES, VARIABLES

LIBRARIES = ("krr-sweep", "numpy", "scipy", "dask", "distributed", "xarray", "zarr")
AXIS_CHUNK = 4096
UNFINISHED_KEY = "sweep.creating"
"""An object store cannot rename a folder into place, so this file claims the prefix until the root is written."""


def require_vacant(location: Location) -> None:
    """Refuse a path that holds anything but a store, claims on its lock, or the remains of an interrupted `create`."""
    names = location.names()
    if UNFINISHED_KEY in names or read_attributes(location) is not None:
        return
    if any(not CLAIM_NAME.match(name) for name in names):
        raise InputError(f"{location} holds something that is not a sweep store. Choose another path with --store.")


def create_folder(location: Location, layout: Layout) -> bytes | None:
    """Make an empty store appear whole at a new local path. Gives its root, or None if another run was quicker."""
    final = Path(location.url)
    staging = Location(str(final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")))
    try:
        root = publish(staging, layout)
        with explained(location):
            Path(staging.url).rename(final)
        return root
    except StoreError as error:
        if read_attributes(location) is None:
            raise StoreError(str(error).replace(staging.url, location.url)) from None
        return None
    finally:
        shutil.rmtree(staging.url, ignore_errors=True)


def create(location: Location, layout: Layout) -> None:
    """Write an empty store in place, under its lock: in an object store, or in a folder that is already there."""
    location.write(UNFINISHED_KEY, b"")
    publish(location, layout)
    location.remove(UNFINISHED_KEY)


def discard_if_empty(location: Location) -> None:
    """Undo the creation of a store that has no results, under its lock."""
    if any(Location(location.path(f"{marker}/c")).exists() for marker in ("status", "certified_tau")):
        return
    location.write(UNFINISHED_KEY, b"")
    for name in (ROOT_KEY, *VARIABLES, *AXIS_NAMES, UNFINISHED_KEY):
        location.remove(name)


def grow(location: Location, stored: Layout, layout: Layout) -> None:
    """Extend a store to `layout`. Until the last write it opens as before, and at worst lacks its summaries."""
    if layout.outdates_summaries_of(stored):
        for name in reversed(SUMMARY_VARIABLES):
            location.remove(f"{name}/c")
    if layout.differs_from(stored):
        publish(location, layout)


def remove_leftovers(location: Location) -> None:
    """Delete what killed writers left half-written, under the store's lock."""
    location.remove(UNFINISHED_KEY)
    if not location.is_local:
        return
    folder = Path(location.url)
    for path in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        if not CLAIM_NAME.match(path.name):
            path.unlink(missing_ok=True)
    for staging in folder.parent.glob(f".{glob.escape(folder.name)}.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}"):
        shutil.rmtree(staging, ignore_errors=True)


def publish(location: Location, layout: Layout) -> bytes:
    """Write a store's metadata and axes, and last its root, which is also returned."""
    files = {key: buffer.to_bytes() for key, buffer in _skeleton(layout).items()}
    for key in sorted(files, key=lambda key: key == ROOT_KEY):
        location.write(key, files[key])
    return files[ROOT_KEY]


def _skeleton(layout: Layout) -> dict[str, Any]:
    """The files of a store with this layout and no results."""
    files: dict[str, Any] = {}
    memory = MemoryStore(files)
    attributes = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "workflow": json.dumps(layout.workflow.resolved()),
        "layout": json.dumps({"axes": dict(layout.axes), "chunks": dict(layout.chunks)}),
        "versions": json.dumps({"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}),
    }
    group = zarr.create_group(memory, attributes=attributes)
    codecs = [BloscCodec(cname="lz4", clevel=1, shuffle="shuffle"), Crc32cCodec()]
    for name, variable in layout.variables.items():
        flags: Any = {"flag_values": list(map(int, Status)), "flag_meanings": " ".join(s.name.lower() for s in Status)}
        group.create_array(
            name,
            shape=layout.shape(variable.dims),
            chunks=layout.chunk_shape(variable.dims),
            dtype=variable.dtype,
            fill_value=variable.fill,
            compressors=codecs,
            dimension_names=variable.dims,
            attributes={"long_name": variable.long_name} | (flags if name == "status" else {}),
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
    return files
