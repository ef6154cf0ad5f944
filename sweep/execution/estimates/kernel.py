"""The interface of one label's costs, and the solver's costs, which are the same for every type."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import ceil

import numpy as np

from sweep.arrays import Array
from sweep.risk import costs

SAMPLED_SIZES = 48
"""The most values of N at which a time is estimated."""
SQUARE_MATRICES = 3
"""The number of M × M arrays that every route of the solver holds."""
DECOMPOSED_MATRICES = 17
"""The number of M × min(M, N) arrays that the stable route adds."""
CHOLESKY_MATRICES = 12
"""The number of M × M arrays that the Cholesky route adds."""
CHOLESKY_ALLOWANCE = 8
"""The solver never tries Cholesky factors where they cost this many times as much as the ridge path."""


class KernelCosts(ABC):
    """The time and memory that one kernel takes. `ranks` are rising values of M, and `sizes` rising values of N.

    Memory is counted in float64 values, and is an upper limit. Equal costs compare equal, and are estimated once.
    """

    rank_limit: float
    """The highest rank that the kernel can have, whatever M is."""

    def modes(self, ranks: Array) -> Array:
        """Return the distinct ranks that the kernel can have at these values of M."""
        return np.unique(np.minimum(ranks, self.rank_limit)).astype(int)

    @abstractmethod
    def trial_seconds(self, ranks: Array, sizes: Array, ridges: Array, fluctuation: bool) -> float:
        """Return the time to solve one trial."""

    @abstractmethod
    def problem_seconds(self, ranks: Array, sizes: Array) -> float:
        """Return the time to find the certified limits."""

    @abstractmethod
    def build_seconds(self, ranks: Array) -> float:
        """Return the time for the driver to build the kernel."""

    @abstractmethod
    def packed_values(self, ranks: Array) -> float:
        """Return the size of the built kernel, without any table that it shares with others."""

    @abstractmethod
    def build_values(self, ranks: Array) -> float:
        """Return the driver's work space while it builds the kernel."""

    @abstractmethod
    def work_values(self, ranks: Array, sizes: Array, trials: int) -> float:
        """Return a worker's work space in a task of this many trials, without the task's results."""

    def ridge_values(self, ranks: Array, sizes: Array, ridge_count: int) -> float:
        """Return the further work space that grows with the ridges, beyond what the solver of regression needs."""
        return 0.0


def sum_over_sizes(seconds: Callable[[int], float], sizes: Array) -> float:
    """Return the sum of `seconds` over `sizes`, from a sample of them where they are many."""
    return len(sizes) * float(np.mean([seconds(size) for size in sizes[:: ceil(len(sizes) / SAMPLED_SIZES)]]))


def nested_seconds(ranks: Array, size: int, ridges: int, fluctuation: bool) -> float:
    """Return the time to solve one sample at ranks that share their modes."""
    solving = costs.nested_count(ranks, size, ridges)[1]
    return solving + costs.fluctuation_seconds(ranks, size) if fluctuation else solving


def solver_values(ranks: Array, size: int) -> float:
    """Return the size of the matrices of the solver's route that needs the most memory."""
    top = float(ranks[-1])
    by_path = np.cumsum(costs.path_seconds(ranks, size, 1))
    nested = ranks[costs.cholesky_seconds(ranks, 1) < CHOLESKY_ALLOWANCE * by_path].max(initial=0)
    return SQUARE_MATRICES * top**2 + max(DECOMPOSED_MATRICES * top * min(top, size), CHOLESKY_MATRICES * nested**2.0)
