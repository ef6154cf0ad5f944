"""Groups of modes with nearly equal eigenvalues, which make the search for a bound's parameters cheap at any rank."""

import numpy as np

from sweep.arrays import Array

GROUP_RATIO = 1.7
"""The eigenvalues in one group differ by at most this factor."""


class ModeGroups:
    """Consecutive modes whose eigenvalues are nearly equal. The first group holds only the greatest eigenvalue.

    The search treats a group's modes as equal. That affects which parameters it chooses, but never the bound's truth.
    """

    def __init__(self, eigenvalues: Array) -> None:
        logs = np.log(eigenvalues)
        numbers = np.ceil((logs[0] - logs) / np.log(GROUP_RATIO) - 1e-9)
        self.starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        self.sizes = np.diff(self.starts, append=len(logs))
        self.eigenvalues = np.exp(self.sums(logs) / self.sizes)
        """The geometric mean of each group's eigenvalues."""

    def sums(self, by_mode: Array, axis: int = -1) -> Array:
        """Add up each group's values along the axis of modes."""
        return np.add.reduceat(by_mode, self.starts, axis=axis)

    def by_mode(self, by_group: Array) -> Array:
        """Repeat each group's value for each of its modes, along the last axis."""
        return np.repeat(by_group, self.sizes, axis=-1)
