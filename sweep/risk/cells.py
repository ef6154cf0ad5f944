"""The result of a route: the errors of the fits in some cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sweep.arrays import Array

ERROR_NAMES = ("bias", "variance_per_noise", "train_bias", "train_variance_per_noise")
"""The fields of `Cells` that every problem has. The store's variables have the same names."""


@dataclass(frozen=True)
class Cells:
    """The errors of some fits, over axes that the function which returns them names. An unsolved cell is NaN in all.

    Each error is linear in the noise variance σ², and is held as its two terms: bias + σ²·variance_per_noise. Indexing
    selects or assigns the same cells in every field.
    """

    bias: Array
    """The test error of the fit to noiseless labels."""
    variance_per_noise: Array
    """What each unit of σ² adds to the test error."""
    train_bias: Array
    """The training error of the fit to noiseless labels."""
    train_variance_per_noise: Array
    """What each unit of σ² adds to the training error."""
    row_set_bias: Array
    """The noiseless fit's sum of squared errors on each of a table's row sets, which add a first axis."""
    row_set_variance_per_noise: Array
    """What each unit of σ² adds to those sums."""

    @classmethod
    def unsolved(cls, shape: tuple[int, ...], row_sets: int) -> Self:
        """Return cells of this shape that are all NaN, with room for that many row sets."""
        errors = {name: np.full(shape, np.nan) for name in ERROR_NAMES}
        set_shape = (row_sets, *shape)
        return cls(
            **errors, row_set_bias=np.full(set_shape, np.nan), row_set_variance_per_noise=np.full(set_shape, np.nan)
        )

    @property
    def is_solved(self) -> Array:
        return ~np.isnan(self.bias)

    def map(self, function: Callable[[Array], Array]) -> Self:
        """Apply a function to every field. It must count axes from the end, since the row sets add one in front."""
        return type(self)(**{name: function(values) for name, values in vars(self).items()})

    def where(self, keep: Array, other: Self) -> Self:
        """Return these cells where `keep` is true, and those of `other` elsewhere."""
        return type(self)(**{name: np.where(keep, own, getattr(other, name)) for name, own in vars(self).items()})

    def __getitem__(self, index: tuple[Any, ...]) -> Self:
        return self.map(lambda values: values[..., *index])

    def __setitem__(self, index: tuple[Any, ...], other: Self) -> None:
        for name, values in vars(self).items():
            if values.size:
                values[..., *index] = getattr(other, name)


def stack_sets(values: Sequence[Array], shape: tuple[int, ...]) -> Array:
    """Stack one array of this shape for each row set, of which there may be none."""
    return np.array(values, float).reshape(len(values), *shape)
