"""Checks that an export never replaces a sweep's results or its input, even when it is told to overwrite."""

import os
from pathlib import Path, PureWindowsPath

import xarray as xr

from sweep.errors import InputError
from sweep.problems.table.spec import TableSpec
from sweep.store.arrays import Store
from sweep.store.metadata import BACKUP_KEY, read_attributes
from sweep.store.reading.cube import workflow_of
from sweep.store.storage.location import Location

CSV_START = b'"kernel",'
"""The first bytes of an exported CSV file."""


def require_replaceable(path: Path, given: Path, cube: xr.Dataset) -> None:
    """Refuse to export `cube` where that would destroy something. `path` is the real path behind the one `given`."""
    source = cube.encoding.get("source")
    if source and (path.is_relative_to(source) or Path(source).is_relative_to(path)):
        raise InputError(f"{given} would be written into or over the store itself. Give another path.")
    if any(folder.suffix == ".zarr" and read_attributes(Location(str(folder))) for folder in path.parents):
        raise InputError(f"{given} would be written into another store. Give another path.")
    # Path's own methods raise an error for a name that is too long, and these do not.
    if os.path.isdir(path):  # noqa: PTH112
        _require_export(Location(str(path)), given)
    elif os.path.isfile(path):  # noqa: PTH113
        _require_no_input(path, given, cube)


def _require_export(location: Location, given: Path) -> None:
    """Refuse a folder unless an earlier export to Zarr wrote it."""
    has_root = read_attributes(location) is not None
    if location.read(BACKUP_KEY) is not None or (has_root and not Store(location).is_copy):
        raise InputError(f"{given} holds the results of a sweep, which an export never replaces. Give another path.")
    if not has_root or given.suffix.lower() != ".zarr":
        raise InputError(f"{given} is a folder that no export wrote. Give another path.")


def _require_no_input(path: Path, given: Path, cube: xr.Dataset) -> None:
    """Refuse a file that is one of the sweep's tables.

    A store does not know where its tables are now, so a table is recognised by its name or by its contents.
    """
    tables = {
        (*spec.file_names, spec.data_hash): spec
        for spec in workflow_of(cube).kernels.values()
        if isinstance(spec, TableSpec)
    }
    names = {PureWindowsPath(name).name for spec in tables.values() for name in spec.file_names}
    is_named = bool(names & {path.name, given.name})
    # A table of the user's may begin as an export does, so its name counts first.
    if is_named or (tables and not _is_export(path) and any(spec.is_read_from(path) for spec in tables.values())):
        raise InputError(f"{given} is a table that this sweep reads, and would be lost. Give another path.")


def _is_export(path: Path) -> bool:
    """Return whether the file is plainly an earlier export, which spares reading all of it."""
    try:
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import read_schema

            return b"workflow" in (read_schema(path).metadata or {})
        with path.open("rb") as file:
            return path.suffix.lower() == ".nc" or file.read(len(CSV_START)) == CSV_START
    except (OSError, ValueError):
        return False
