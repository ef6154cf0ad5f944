"""The features of a table's rows, computed on demand from the one copy of its data."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sweep.arrays import Array
from sweep.problems.feature_maps import FeatureMap, Scaling, row_blocks

REMEMBERED_VALUES = 2**25
"""A process keeps features for reuse up to this many values (256 MB), over all kernels."""
_REMEMBERED: WeakValueDictionary[int, Array] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """Some rows of `data`, which act as a float64 matrix but are scaled only as they are read."""

    data: Array
    scaling: Scaling | None
    rows: Array
    dtype = np.dtype(float)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.data.shape[1]

    def __getitem__(self, at: slice | Array) -> Array:
        values = self.data.take(self.rows[at], axis=0)
        return self.scaling(values) if self.scaling else values.astype(float, copy=False)

    def astype(self, dtype: type) -> Array:
        return self[:].astype(dtype, copy=False)


class RowFeatures:
    """φ_1, …, φ_count of each of `rows`: those of a feature map, or else the columns themselves."""

    def __init__(self, rows: ScaledRows, feature_map: FeatureMap | None = None) -> None:
        self.rows, self.feature_map = rows, feature_map
        self.count = rows.shape[1] if feature_map is None else feature_map.count
        self._all: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_all": None}

    def __call__(self, at: Array, count: int) -> Array:
        """Over (row, feature). Trials come back to the same rows, so a small table's features are computed once."""
        if self._all is None and self.feature_map is not None:
            held = sum(values.size for values in list(_REMEMBERED.values()))
            if held + len(self.rows) * self.count <= REMEMBERED_VALUES:
                self._all = _REMEMBERED[id(self)] = self.tabulate()
        return self._compute(at, count) if self._all is None else self._all[at, :count]

    def blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, max(self.count, self.rows.shape[1]))

    def tabulate(self) -> Array:
        return self._compute(np.arange(len(self.rows)), self.count)

    def _compute(self, at: Array, count: int) -> Array:
        if self.feature_map is None:
            return self.rows[at][:, :count]
        values = np.empty((len(at), count))
        for block in self.blocks(len(at)):
            values[block] = self.feature_map(self.rows[at[block]], count)
        return values
