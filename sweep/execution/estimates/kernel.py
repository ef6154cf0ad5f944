"""What an estimate needs to know of a kernel of any type."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import ceil

import numpy as np

from sweep.arrays import Array
from sweep.risk import costs

SAMPLED_SIZES = 48
SQUARE_MATRICES, DECOMPOSED_MATRICES, CHOLESKY_MATRICES = 3, 17, 12
"""How many M × M arrays every route holds, M × min(M, N) arrays the stable one adds, and M × M ones Cholesky's does."""
CHOLESKY_ALLOWANCE = 8
"""The solver never tries Cholesky factors where they cost this many times as much as the ridge path."""


class KernelCosts(ABC):
    """The time and memory that one kernel takes. `ranks` are rising values of M, and `sizes` rising values of N.

    Memory is counted in float64 values, and is an upper limit. Kernels that cost the same are equal.
    """

    rank_limit: float
    """No rank of the kernel is above this, whatever M is."""

    def modes(self, ranks: Array) -> Array:
        """The distinct ranks that the kernel can have at these values of M."""
        return np.unique(np.minimum(ranks, self.rank_limit)).astype(int)

    @abstractmethod
    def trial_seconds(self, ranks: Array, sizes: Array, ridges: Array, fluctuation: bool) -> float:
        """The time to solve one trial."""

    @abstractmethod
    def problem_seconds(self, ranks: Array, sizes: Array) -> float:
        """The time to find the certified limits."""

    @abstractmethod
    def build_seconds(self, ranks: Array) -> float:
        """The time for the driver to build the kernel."""

    @abstractmethod
    def packed_values(self, ranks: Array) -> float:
        """The size of the built kernel, without any table that it shares with others."""

    @abstractmethod
    def build_values(self, ranks: Array) -> float:
        """The driver's work space while it builds the kernel."""

    @abstractmethod
    def work_values(self, ranks: Array, sizes: Array, trials: int) -> float:
        """A worker's work space in a task of this many trials, without the task's results."""


def sum_over_sizes(seconds: Callable[[int], float], sizes: Array) -> float:
    """The sum of `seconds` over `sizes`, from a sample of them where they are many."""
    return len(sizes) * float(np.mean([seconds(size) for size in sizes[:: ceil(len(sizes) / SAMPLED_SIZES)]]))


def nested_seconds(ranks: Array, size: int, ridges: int, fluctuation: bool) -> float:
    """The time to solve one sample at ranks that share their modes."""
    solving = costs.nested_count(ranks, size, ridges)[1]
    return solving + costs.fluctuation_seconds(ranks, size) if fluctuation else solving


def solver_values(ranks: Array, size: int) -> float:
    """The matrices of the costliest route that the solver can take."""
    top = float(ranks[-1])
    by_path = np.cumsum(costs.path_seconds(ranks, size, 1))
    nested = ranks[costs.cholesky_seconds(ranks, 1) < CHOLESKY_ALLOWANCE * by_path].max(initial=0)
    return SQUARE_MATRICES * top**2 + max(DECOMPOSED_MATRICES * top * min(top, size), CHOLESKY_MATRICES * nested**2.0)
