"""Computes the features and modes of a table's rows on demand, from the one copy of its inputs."""

from abc import ABC, abstractmethod
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.features import FeatureMap
from sweep.features.featurizer import Featurizer, column_count
from sweep.features.scaling import Scaling
from sweep.features.tiles import by_tiles

ROW_CACHE_VALUES = 2**25
"""The most values of features and modes (256 MB) that one process caches, over all kernels."""
_CACHED: WeakValueDictionary[int, Array] = WeakValueDictionary()
SENT_VALUES = 2**23
"""The most values (64 MB), over all kernels, that the driver sends although workers could compute them."""
_SENT: WeakValueDictionary[int, Array] = WeakValueDictionary()


class RowValues(ABC):
    """A source of `count` values for each of a table's `length` rows.

    Trials use the same rows again and again. So if there is room, the first request computes and caches every row.
    """

    length: int
    count: int
    width: int
    """How many values a row takes while it is computed."""
    _cache: Array | None = None
    _is_sent = False

    @abstractmethod
    def _of_block(self, at: Array, count: int) -> Array:
        """Compute the first `count` values of the rows `at`, which are few enough to compute together."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ if self._is_sent else self.__dict__ | {"_cache": None}

    def clear_cache(self) -> None:
        """Drop the cached values, so that the next request computes them again."""
        self._cache = None

    def send_to_workers(self) -> None:
        """Cache the values and include them in the pickle, if there is room, so that all workers use the same ones."""
        if self._fits(_SENT, SENT_VALUES):
            if self._cache is None:
                self._cache = self.tabulate()
            _SENT[id(self)] = self._cache
            self._is_sent = True

    def __call__(self, at: Array, count: int) -> Array:
        """Return the first `count` values of the rows `at`, over (row, value)."""
        if self._cache is None and self._is_worth_caching():
            self._cache = _CACHED[id(self)] = self.tabulate()
        return self.read(at, count)

    def read(self, at: Array, count: int) -> Array:
        """Return the first `count` values of the rows `at`, using the cache if there is one but never filling it."""
        return self._compute(at, count) if self._cache is None else self._cache[at, :count]

    def _is_worth_caching(self) -> bool:
        return self._fits(_CACHED, ROW_CACHE_VALUES)

    def _fits(self, held: WeakValueDictionary[int, Array], limit: int) -> bool:
        return sum(values.size for values in list(held.values())) + self.length * self.count <= limit

    def blocks(self, rows: int) -> list[slice]:
        """Cut `rows` rows into blocks that are small enough to compute together."""
        return row_blocks(rows, self.width)

    def tabulate(self) -> Array:
        """Compute every value of every row."""
        return self._compute(np.arange(self.length), self.count)

    def _compute(self, at: Array, count: int) -> Array:
        blocks = self.blocks(len(at))
        if len(blocks) == 1:
            return self._of_block(at, count)
        values = np.empty((len(at), count))
        for block in blocks:
            values[block] = self._of_block(at[block], count)
        return values


class Columns(FeatureMap):
    """The feature map whose features are the columns of its inputs."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self, X: Array, count: int) -> Array:
        return X[:, :count]


class RowFeatures(RowValues):
    """The first `count` features φ_k of each of a table's `inputs`. By default it has all those of the featurizer."""

    def __init__(self, inputs: Array, featurizer: Featurizer, count: int | None = None) -> None:
        self.inputs, self.featurizer = inputs, featurizer
        self.count = count or featurizer.count
        self.length, self.width = len(inputs), max(self.count, column_count(inputs))

    @classmethod
    def of_columns(cls, matrix: Array, scaling: Scaling | None = None) -> Self:
        """Use the columns of a matrix as the features."""
        return cls(matrix, Featurizer(scaling, Columns(matrix.shape[1])))

    @property
    def feature_map(self) -> FeatureMap:
        return self.featurizer.feature_map

    @property
    def are_columns(self) -> bool:
        """Whether the features are the columns of `inputs`, and so cost almost nothing to compute."""
        return isinstance(self.feature_map, Columns)

    def _of_block(self, at: Array, count: int) -> Array:
        return self.featurizer.reproducibly(self.inputs.take(at, axis=0), count)

    def _is_worth_caching(self) -> bool:
        return not self.are_columns and super()._is_worth_caching()


class RowModes(RowValues):
    """The modes ψ of each row, which are its features φ times the matrix `rotation`."""

    def __init__(self, features: RowFeatures, rotation: Array, is_ill_conditioned: bool) -> None:
        self.features, self.rotation, self.is_ill_conditioned = features, rotation, is_ill_conditioned
        self.length, self.count, self.width = features.length, rotation.shape[1], features.width

    def _of_block(self, at: Array, count: int) -> Array:
        features = self.features(at, len(self.rotation))
        if self.is_ill_conditioned:
            return by_tiles(lambda tile: tile @ self.rotation, features, count)
        return features @ self.rotation[:, :count]

    def _is_worth_caching(self) -> bool:
        # Unless the features can be cached too, filling each rank's cache would take another pass over the table.
        return self.length * self.width <= ROW_CACHE_VALUES / 2 and super()._is_worth_caching()
