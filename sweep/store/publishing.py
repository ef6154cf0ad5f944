"""Creating and growing a store. Readers follow the root's consolidated metadata, so writing it last is the commit."""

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
from sweep.store.arrays import FORMAT_NAME, ROOT_KEY
from sweep.store.layout import FORMAT_VERSION, Layout
from sweep.store.location import Location
from sweep.store.variables import AXIS_NAMES, SUMMARY_VARIABLES, TEXT_AXES

LIBRARIES = ("krr-sweep", "numpy", "scipy", "dask", "distributed", "xarray", "zarr")
AXIS_CHUNK = 4096
UNFINISHED_KEY = "sweep.creating"
"""An object store cannot rename a folder into place, so this file claims the prefix until the root is written."""


def require_vacant(location: Location) -> None:
    """Refuse a path that holds anything but the remains of an interrupted `create`."""
    files = location.files
    if location.read(UNFINISHED_KEY) is not None or not files.exists(location.url):
        return
    if files.isfile(location.url) or files.ls(location.url):
        raise InputError(f"{location} holds something that is not a sweep store. Choose another path with --store.")


def create(location: Location, layout: Layout) -> None:
    """Write an empty store. It appears whole or not at all."""
    if not location.is_local:
        location.write(UNFINISHED_KEY, b"")
        _publish(location, layout)
        location.remove(UNFINISHED_KEY)
        return
    final = Path(location.url)
    staging = final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        _publish(Location(str(staging)), layout)
        staging.rename(final)
    except OSError as error:
        raise InputError(f"Cannot create {location}: {error.strerror}. Choose another path with --store.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def grow(location: Location, stored: Layout, layout: Layout) -> None:
    """Extend a store to `layout`. Until the last write it opens as before, and at worst lacks its summaries."""
    if layout.outdates_summaries_of(stored):
        for name in reversed(SUMMARY_VARIABLES):
            location.remove(f"{name}/c")
    _publish(location, layout)


def _publish(location: Location, layout: Layout) -> None:
    files = _skeleton(layout)
    for key in sorted(files, key=lambda key: key == ROOT_KEY):
        location.write(key, files[key].to_bytes())


def _skeleton(layout: Layout) -> dict[str, Any]:
    """The files of a store with this layout and no results."""
    files: dict[str, Any] = {}
    memory = MemoryStore(files)
    attributes = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "workflow": json.dumps(layout.workflow.resolved()),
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
    counted = {"trial": np.arange(layout.sizes["trial"]), "mode": np.arange(1, layout.sizes["mode"] + 1)}
    for axis in {dim: None for variable in layout.variables.values() for dim in variable.dims}:
        values = np.array(counted.get(axis, layout.axes.get(axis)), object if axis in TEXT_AXES else None)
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
