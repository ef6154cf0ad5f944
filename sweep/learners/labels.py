"""Turns labels into the columns of numbers that a learner fits, and its scores back into labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.deployment.classes import scores_by_class


@dataclass(frozen=True, eq=False)
class LabelEncoding:
    """Encodes a number as one column, and a class as one column for each class: 1 for its own, and −1 for the others.

    Two classes have only the second one's column. The training rows' mean is then subtracted from each column. That is
    a model's only intercept.
    """

    class_count: int | None
    """The number of classes, or None where the labels are numbers."""
    mean: Array
    """What is subtracted from each column. It is 0 where labels are not centred."""

    @classmethod
    def fit(cls, labels: Array, centre: bool, class_count: int | None = None, weights: Array | None = None) -> Self:
        """Learn the encoding from the training rows' labels. Classes are numbered from 0."""
        columns = _as_columns(labels, class_count)
        return cls(class_count, np.average(columns, axis=0, weights=weights) if centre else np.zeros(columns.shape[1]))

    def encode(self, labels: Array) -> Array:
        """Return the values to fit, over (row, output)."""
        return _as_columns(labels, self.class_count) - self.mean

    def decode(self, scores: Array) -> Array:
        """Return the label that each row of `scores` predicts: a number, or the class with the highest score."""
        uncentred = scores + self.mean
        return uncentred[:, 0] if self.class_count is None else scores_by_class(uncentred).argmax(axis=1)


def _as_columns(labels: Array, class_count: int | None) -> Array:
    if class_count is None:
        return labels[:, None]
    return np.where(labels[:, None] == np.arange(1 if class_count == 2 else 0, class_count), 1.0, -1.0)
