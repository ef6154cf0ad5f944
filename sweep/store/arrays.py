"""Reading and writing regions of a store's arrays."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import zarr

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.store.layout import CHUNKED_AXES, FORMAT_VERSION, Layout
from sweep.store.location import Location
from sweep.store.variables import AXIS_NAMES, VARIABLES
from sweep.workflow.schema import Workflow

ROOT_KEY = "zarr.json"
FORMAT_NAME = "krr-sweep"

Region = Mapping[str, slice | int]
"""Positions along stored axes. An axis that is not named is taken whole, and one given by an integer is dropped."""


class DamagedChunkError(RuntimeError):
    """A chunk that fails its checksum."""


def read_attributes(location: Location) -> dict[str, Any] | None:
    """The attributes of the store at `location`, or None where there is no such store."""
    try:
        attributes = json.loads(location.read(ROOT_KEY) or b"{}")["attributes"]
        if attributes["format"] != FORMAT_NAME:
            return None
    except (ValueError, KeyError, TypeError):
        return None
    if attributes["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{location} has format {attributes['format_version']}, from a newer krr-sweep than this one, which reads "
            f"up to format {FORMAT_VERSION}. Upgrade krr-sweep."
        )
    return attributes


def require_store(location: Location) -> None:
    if read_attributes(location) is None:
        fault = "is not a sweep store" if location.files.exists(location.url) else "does not exist"
        raise InputError(f"{location} {fault}. Give the path that `sweep run` wrote, such as results/paper.zarr.")


class Store:
    """A store as of the moment when it was opened."""

    def __init__(self, location: Location, writable: bool = False) -> None:
        require_store(location)
        self.location = location
        self.group = zarr.open_group(location.url, mode="r+" if writable else "r", use_consolidated=True, zarr_format=3)
        self._arrays: dict[str, Any] = {}

    def array(self, name: str) -> Any:
        if name not in self._arrays:
            self._arrays[name] = self.group[name]
        return self._arrays[name]

    @cached_property
    def layout(self) -> Layout:
        workflow = Workflow.parse(json.loads(str(self.group.attrs["workflow"])))
        listed = [axis for axis in AXIS_NAMES if axis not in ("trial", "mode")]
        axes = {axis: tuple(self.array(axis)[:].tolist()) if axis in self.group else () for axis in listed}
        chunks = {
            dim: length
            for name in ("status", "risk_mean", "eigenvalue")
            for dim, length in zip(VARIABLES[name].dims, self.array(name).chunks, strict=True)
            if dim in (*CHUNKED_AXES, "mode")
        }
        return Layout(workflow, axes, chunks)

    def read(self, name: str, region: Region) -> Array:
        try:
            return self.array(name)[_index(name, region)]
        except (ValueError, RuntimeError) as error:
            raise DamagedChunkError(
                f"A chunk of {name} in {self.location} is damaged. Run `sweep status --verify`, then the sweep again."
            ) from error

    def write(self, name: str, region: Region, values: Array | float) -> None:
        """The caller must be the only writer of every chunk that `region` touches."""
        self.array(name)[_index(name, region)] = values


def _index(name: str, region: Region) -> tuple[slice | int, ...]:
    return tuple(region.get(dim, slice(None)) for dim in VARIABLES[name].dims)
