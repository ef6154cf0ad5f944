"""Reading and writing regions of a store's arrays."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import zarr

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.store.faults import explained
from sweep.store.layout import FORMAT_VERSION, Layout
from sweep.store.location import Location
from sweep.store.variables import CELL, VARIABLES
from sweep.workflow.schema import Workflow

ROOT_KEY = "zarr.json"
FORMAT_NAME = "krr-sweep"

Region = Mapping[str, slice | int]
"""Positions along stored axes. An axis that is not named is taken whole, and one given by an integer is dropped."""


def read_attributes(location: Location) -> dict[str, Any] | None:
    """The attributes of the store at `location`, or None where there is no such store."""
    root = location.read(ROOT_KEY)
    try:
        attributes = json.loads(root or b"{}")["attributes"]
        if attributes["format"] != FORMAT_NAME:
            return None
        is_newer = attributes["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        return None
    if is_newer:
        raise InputError(
            f"{location} has format {attributes['format_version']}, from a newer krr-sweep than this one, which reads "
            f"up to format {FORMAT_VERSION}. Upgrade krr-sweep."
        )
    return attributes


def require_store(location: Location) -> None:
    if read_attributes(location) is None:
        fault = "is not a sweep store" if location.exists() else "does not exist"
        raise InputError(f"{location} {fault}. Give the path that `sweep run` wrote, such as results/paper.zarr.")


class Store:
    """A store as of the moment when it was opened."""

    def __init__(self, location: Location, writable: bool = False) -> None:
        require_store(location)
        self.location = location
        with explained(location):
            self.group = zarr.open_group(location.url, mode="r+" if writable else "r", zarr_format=3)
        self._arrays: dict[str, Any] = {}

    def array(self, name: str) -> Any:
        if name not in self._arrays:
            self._arrays[name] = self.group[name]
        return self._arrays[name]

    @cached_property
    def layout(self) -> Layout:
        if not self._is_copy:
            return self._declared
        # A saved cube has its store's attributes, and axes of its own.
        with explained(self.location):
            axes = {axis: tuple(self.array(axis)[:].tolist()) for axis in self._declared.axes if axis in self.group}
        return replace(self._declared, axes={**self._declared.axes, **axes})

    def require_original(self) -> None:
        if self._is_copy:
            raise InputError(f"{self.location} is an exported copy. Give a store that `sweep run` wrote.")

    @cached_property
    def _declared(self) -> Layout:
        workflow, stored = (json.loads(str(self.group.attrs[key])) for key in ("workflow", "layout"))
        axes = {axis: tuple(values) for axis, values in stored["axes"].items()}
        return Layout(Workflow.parse(workflow), axes, stored["chunks"])

    @cached_property
    def _is_copy(self) -> bool:
        members, declared = self.group.metadata.consolidated_metadata, self._declared
        names = members.metadata.keys() if members else set()
        return names != declared.array_names or self.array("status").shape != declared.shape(CELL)

    def read(self, name: str, region: Region) -> Array:
        with explained(self.location):
            return self.array(name)[_index(name, region)]

    def write(self, name: str, region: Region, values: Array | float) -> None:
        """The caller must be the only writer of every chunk that `region` touches."""
        with explained(self.location):
            self.array(name)[_index(name, region)] = values

    def chunks(self, name: str, region: Region) -> Iterator[tuple[str, Region]]:
        """The key and the region of each chunk of a variable that `region` touches."""
        dims, steps = VARIABLES[name].dims, self.array(name).chunks
        along = []
        for index, length, step in zip(_index(name, region), self.array(name).shape, steps, strict=True):
            span = range(length)[index if isinstance(index, slice) else slice(index, index + 1)]
            along.append(range(span.start // step, -(-span.stop // step)))
        for numbers in product(*along):
            spans = (slice(number * step, (number + 1) * step) for number, step in zip(numbers, steps, strict=True))
            yield "/".join([name, "c", *map(str, numbers)]), dict(zip(dims, spans, strict=True))


def _index(name: str, region: Region) -> tuple[slice | int, ...]:
    return tuple(region.get(dim, slice(None)) for dim in VARIABLES[name].dims)
