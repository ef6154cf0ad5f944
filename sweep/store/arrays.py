"""Reading and writing regions of a store's arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import zarr

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.store.layout import Layout
from sweep.store.metadata import EXPORTED, layout_from, require_store
from sweep.store.storage.faults import DamagedChunkError, explained
from sweep.store.storage.location import Location
from sweep.store.variables import CELL, VARIABLES

Region = Mapping[str, slice | int | Array]
"""Positions along stored axes. An axis that is not named is taken whole, and one given by an integer is dropped."""


class Store:
    """An open store. It keeps the layout that the store had when it was opened, and reads values afresh each time."""

    def __init__(self, location: Location, writable: bool = False) -> None:
        require_store(location)
        self.location = location
        with explained(location):
            self.group = zarr.open_group(location.url, mode="r+" if writable else "r", zarr_format=3)
        self._arrays: dict[str, Any] = {}

    def array(self, name: str) -> Any:
        """Return the Zarr array of a variable or an axis."""
        if name not in self._arrays:
            found: Any = self.group[name]
            # A chunk that is all NaN gets a file too, so that a missing file always means a lost chunk.
            configured = zarr.AsyncArray(found.metadata, found.store_path, config={"write_empty_chunks": True})
            self._arrays[name] = zarr.Array(configured)
        return self._arrays[name]

    @cached_property
    def layout(self) -> Layout:
        """What the store holds."""
        if not self.is_copy:
            return self._declared
        # A copy has the attributes of the store that it came from, but its axes may be sorted or selected from.
        axes = {axis: self._copied_axis(axis) for axis in self._declared.axes if axis in self._members}
        return replace(self._declared, axes={**self._declared.axes, **axes})

    def _copied_axis(self, axis: str) -> tuple[Any, ...]:
        """Read an axis of a copy, and check it against the axis of the store that the copy came from."""
        with explained(self.location):
            values = tuple(np.ravel(self.array(axis)[...]).tolist())
        is_lost = self.is_export and self.location.missing([f"{axis}/c/0"])
        if is_lost or len(set(values)) < len(values) or not set(values) <= set(self._declared.axes[axis]):
            raise DamagedChunkError(f"The {axis} axis of the copy {self.location} is damaged. Export it again.")
        return values

    @property
    def is_export(self) -> bool:
        """Whether this is a copy that `sweep export` wrote. Every chunk of such a copy has a file."""
        return EXPORTED in self.group.attrs

    @cached_property
    def is_copy(self) -> bool:
        """Whether this is an export, or a cube that was saved with xarray. Only a copy has `risk` as an array."""
        if self.is_export or "risk" in self._members or not {"status", "summary_trials"} <= self._members.keys():
            return True
        return self._members["status"].shape != self._declared.shape(CELL)

    def require_original(self) -> None:
        """Refuse a copy, which cannot be run into or verified."""
        if self.is_copy:
            raise InputError(f"{self.location} is an exported copy. Give a store that `sweep run` wrote.")

    @cached_property
    def _members(self) -> Mapping[str, Any]:
        """The metadata of each array, as the root file has it."""
        consolidated = self.group.metadata.consolidated_metadata
        return consolidated.metadata if consolidated else {}

    @cached_property
    def _declared(self) -> Layout:
        """The layout that the root attributes record."""
        return layout_from(self.group.attrs, self._members)

    def read(self, name: str, region: Region) -> Array:
        """Read a variable's stored values, whether or not they are finished. `read_finished` checks that too."""
        with explained(self.location):
            return self.array(name).oindex[_index(name, region)]

    def write(self, name: str, region: Region, values: Array | float) -> None:
        """Write a variable's values. The caller must be the only writer of every chunk that `region` touches."""
        with explained(self.location):
            self.array(name).oindex[_index(name, region)] = values

    def positions(self, axis: str, region: Region) -> Array:
        """Return the positions along one axis that `region` takes."""
        index = region.get(axis, slice(None))
        return np.arange(*index.indices(self.layout.sizes[axis])) if isinstance(index, slice) else np.atleast_1d(index)

    def chunks(self, name: str, region: Region) -> Iterator[tuple[str, Region]]:
        """Yield the key and the region of each chunk of a variable that `region` touches."""
        dims = VARIABLES[name].dims
        steps = self.layout.chunk_shape(dims)
        along = [np.unique(self.positions(dim, region) // step).tolist() for dim, step in zip(dims, steps, strict=True)]
        for numbers in product(*along):
            spans = (slice(number * step, (number + 1) * step) for number, step in zip(numbers, steps, strict=True))
            yield "/".join([name, "c", *map(str, numbers)]), dict(zip(dims, spans, strict=True))


def _index(name: str, region: Region) -> tuple[slice | int | Array, ...]:
    return tuple(region.get(dim, slice(None)) for dim in VARIABLES[name].dims)
