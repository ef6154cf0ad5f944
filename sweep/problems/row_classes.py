"""The classes of a table's rows, and the columns of ±1 that a learner fits in their place."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array


@dataclass(frozen=True, eq=False)
class RowClasses:
    """The class of each row of a table, and the loss by which it is learned.

    Two classes have one output, which is 1 for the second class. More have an output for each, against the rest.
    """

    count: int
    labels: Array
    """The position of each row's class, for every row of the table."""
    loss: str

    @property
    def output_count(self) -> int:
        return output_count(self.count)

    @property
    def output_weight(self) -> float:
        """The weight of each output's squared error in the squared risk. A wrong class then costs at least 1."""
        return 1.0 if self.count == 2 else 0.5

    def signs(self, rows: Array) -> Array:
        """Return the labels of `rows` as ±1, over (row, output)."""
        positives = np.arange(self.count - self.output_count, self.count)
        return np.where(self.labels[rows, None] == positives, 1.0, -1.0)


def output_count(class_count: int) -> int:
    """Return how many columns of ±1 stand for this many classes."""
    return 1 if class_count == 2 else class_count
