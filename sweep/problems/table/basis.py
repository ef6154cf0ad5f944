"""A basis on a table's rows, and the statistics of those rows that the bounds need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.problem import heaviest_count
from sweep.problems.table.modes import Modes
from sweep.problems.table.row_features import RowFeatures, RowModes
from sweep.problems.table.rows import Rows


@dataclass
class RowStatistics:
    """Statistics of a population's rows at one rank M.

    The leverage of a row x is k(x) = Σ_{j≤M} ψ_j(x)². Its residual r(x) is the part of its label outside those modes.
    """

    heaviest: Array
    """The rows of greatest leverage."""
    leverages: Array
    """The leverage of each row in `heaviest`."""
    kernel_sup: float = 0.0
    """The greatest value K(x, x) of the kernel at this rank."""
    error_mean: float = 0.0
    """The mean of k·r²."""
    error_peak: float = 0.0
    """The greatest k·r²."""

    def keep_heaviest(self, rows: Array, leverages: Array, count: int) -> None:
        """Add more rows, and keep at least the `count` of greatest leverage."""
        if len(self.leverages) >= count:
            heavy = leverages > self.leverages.min()
            rows, leverages = rows[heavy], leverages[heavy]
        self.heaviest, self.leverages = np.append(self.heaviest, rows), np.append(self.leverages, leverages)
        if len(self.leverages) > 2 * count:
            top = np.argpartition(self.leverages, -count)[-count:]
            self.heaviest, self.leverages = self.heaviest[top], self.leverages[top]


class RowScan:
    """Finds the row statistics of one kernel. The first request computes those of every rank in one pass."""

    def __init__(self, features: RowFeatures, labels: Array, rows: Rows, ranks: Mapping[Modes, Sequence[int]]) -> None:
        self.features, self.labels, self.rows, self.ranks = features, labels, rows, ranks
        self._statistics: dict[tuple[Modes, int], RowStatistics] = {}

    def row_statistics(self, modes: Modes, rank: int) -> RowStatistics:
        if (modes, rank) not in self._statistics:
            self._statistics |= self._scan(self.ranks if rank in self.ranks[modes] else {modes: [rank]})
        return self._statistics[modes, rank]

    def _scan(self, wanted: Mapping[Modes, Sequence[int]]) -> dict[tuple[Modes, int], RowStatistics]:
        population = self.rows.population
        found = {
            (modes, rank): RowStatistics(population[:0], np.empty(0)) for modes in wanted for rank in wanted[modes]
        }
        for block in self.features.blocks(len(population)):
            rows = population[block]
            raw = self.features(rows, self.features.count)
            for modes, ranks in wanted.items():
                values = modes.rotation.T @ raw[:, : len(modes.rotation)].T
                leverages, diagonal, residuals = np.zeros(len(rows)), np.zeros(len(rows)), self.labels[rows]
                for start, rank in zip([0, *ranks], ranks, strict=False):
                    squares = np.square(values[start:rank])
                    leverages += squares.sum(axis=0)
                    diagonal += modes.eigenvalues[start:rank] @ squares
                    residuals -= modes.coefficients[start:rank] @ values[start:rank]
                    errors, statistics = leverages * residuals**2, found[modes, rank]
                    statistics.keep_heaviest(rows, leverages, heaviest_count(rank))
                    statistics.kernel_sup = max(statistics.kernel_sup, diagonal.max())
                    statistics.error_mean += errors.sum() / len(population)
                    statistics.error_peak = max(statistics.error_peak, errors.max())
        return found


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the process's BLAS libraries. This is cached because it takes milliseconds."""
    return ThreadpoolController()


class RowBasis(Basis):
    """A basis of modes that are orthonormal over a table's population."""

    def __init__(self, scan: RowScan, modes: Modes) -> None:
        self.inputs, self.scan, self.modes = scan.rows, scan, modes
        self.values = RowModes(scan.features, modes.rotation, modes.is_ill_conditioned)

    def features(self, x: Array, count: int) -> Array:
        return self.values(x, count).T

    def features_once(self, x: Array, count: int) -> Array:
        # Round-off depends on the number of threads, so the driver uses one, as each worker does.
        with _thread_pools().limit(limits=1):
            return self.values.read(x, count).T

    def row_statistics(self, rank: int) -> tuple[Array, float, float]:
        """Return the rows of greatest leverage at `rank`, and the mean and the maximum of k·r² over all rows."""
        statistics = self.scan.row_statistics(self.modes, int(rank))
        return statistics.heaviest, statistics.error_mean, statistics.error_peak

    def suprema(self, weights: Array, ranks: Array) -> Array:
        statistics_by_rank = [self.scan.row_statistics(self.modes, int(rank)) for rank in ranks]
        if (weights == 1).all():
            return np.array([statistics.leverages.max() for statistics in statistics_by_rank])
        # This is exact where the weights are the eigenvalues, and an upper bound for any other weights.
        ratios = np.maximum.accumulate(weights[: ranks.max()] / self.modes.eigenvalues[: ranks.max()])
        return ratios[ranks - 1] * [statistics.kernel_sup for statistics in statistics_by_rank]
