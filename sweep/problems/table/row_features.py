"""The features of a table's rows, computed on demand from the one copy of its data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.features import FeatureMap
from sweep.features.scaling import Scaling
from sweep.features.tiles import by_tiles

REMEMBERED_VALUES = 2**25
"""A process keeps features for reuse up to this many values (256 MB), over all kernels."""
_REMEMBERED: WeakValueDictionary[int, Array] = WeakValueDictionary()
SENT_VALUES = 2**23
"""The driver sends workers at most this many values (64 MB) of features that they could compute, over all kernels."""
_SENT: WeakValueDictionary[int, Array] = WeakValueDictionary()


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


class RowValues(ABC):
    """`count` values for each of a table's `length` rows.

    Trials come back to the same rows, so while there is room all are computed at the first request, and kept.
    """

    length: int
    count: int
    width: int
    """How many values a row takes while it is computed."""
    _all: Array | None = None
    _is_sent = False

    @abstractmethod
    def _of_block(self, at: Array, count: int) -> Array: ...

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ if self._is_sent else self.__dict__ | {"_all": None}

    def forget(self) -> None:
        """Drop the kept values, so that the next request computes them again."""
        self._all = None

    def send_to_workers(self) -> None:
        """Tabulate the values and pickle them too, if there is room, so that every processor uses the same ones."""
        if self._fits(_SENT, SENT_VALUES):
            self._all = _SENT[id(self)] = self.tabulate() if self._all is None else self._all
            self._is_sent = True

    def __call__(self, at: Array, count: int) -> Array:
        """The first `count` values of the rows `at`, over (row, value)."""
        if self._all is None and self._is_worth_keeping():
            self._all = _REMEMBERED[id(self)] = self.tabulate()
        return self.read(at, count)

    def read(self, at: Array, count: int) -> Array:
        """The same as a call, except that it never starts to keep the values."""
        return self._compute(at, count) if self._all is None else self._all[at, :count]

    def _is_worth_keeping(self) -> bool:
        return self._fits(_REMEMBERED, REMEMBERED_VALUES)

    def _fits(self, held: WeakValueDictionary[int, Array], limit: int) -> bool:
        return sum(values.size for values in list(held.values())) + self.length * self.count <= limit

    def blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, self.width)

    def tabulate(self) -> Array:
        return self._compute(np.arange(self.length), self.count)

    def _compute(self, at: Array, count: int) -> Array:
        if len(blocks := self.blocks(len(at))) == 1:
            return self._of_block(at, count)
        values = np.empty((len(at), count))
        for block in blocks:
            values[block] = self._of_block(at[block], count)
        return values


class RowFeatures(RowValues):
    """φ_1, …, φ_count: those of a feature map, or else the columns themselves."""

    def __init__(self, rows: ScaledRows, feature_map: FeatureMap | None = None, count: int | None = None) -> None:
        self.rows, self.feature_map = rows, feature_map
        self.count = count or (rows.shape[1] if feature_map is None else feature_map.count)
        self.length, self.width = len(rows), max(self.count, rows.shape[1])

    def _of_block(self, at: Array, count: int) -> Array:
        rows = self.rows[at]
        return rows[:, :count] if self.feature_map is None else self.feature_map.reproducibly(rows, count)

    def _is_worth_keeping(self) -> bool:
        return self.feature_map is not None and super()._is_worth_keeping()


class RowModes(RowValues):
    """ψ = φ·rotation."""

    def __init__(self, features: RowFeatures, rotation: Array, is_ill_conditioned: bool) -> None:
        self.features, self.rotation, self.is_ill_conditioned = features, rotation, is_ill_conditioned
        self.length, self.count, self.width = features.length, rotation.shape[1], features.width

    def _of_block(self, at: Array, count: int) -> Array:
        features = self.features(at, len(self.rotation))
        if self.is_ill_conditioned:
            return by_tiles(lambda tile: tile @ self.rotation, features, count)
        return features @ self.rotation[:, :count]

    def _is_worth_keeping(self) -> bool:
        # Without kept features, each rank's table would be one more pass over all the data.
        return self.length * self.width <= REMEMBERED_VALUES / 2 and super()._is_worth_keeping()
