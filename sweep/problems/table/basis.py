"""A basis on a table's rows, and the one pass over them that the bounds need."""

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
    """What the rows of a population show at one rank, with k(x) = Σ ψ_k(x)² and r = f − f_{≤M}."""

    heaviest: Array
    """The rows of greatest k(x)."""
    leverages: Array
    """Their k(x)."""
    kernel_sup: float = 0.0
    error_mean: float = 0.0
    """The mean of k·r²."""
    error_peak: float = 0.0
    """The greatest k·r²."""

    def admit(self, rows: Array, leverages: Array, count: int) -> None:
        if len(self.leverages) >= count:
            heavy = leverages > self.leverages.min()
            rows, leverages = rows[heavy], leverages[heavy]
        self.heaviest, self.leverages = np.append(self.heaviest, rows), np.append(self.leverages, leverages)
        if len(self.leverages) > 2 * count:
            top = np.argpartition(self.leverages, -count)[-count:]
            self.heaviest, self.leverages = self.heaviest[top], self.leverages[top]


class RowScan:
    """The census at each rank of one kernel. The first to be asked for brings all of them, from shared features."""

    def __init__(self, features: RowFeatures, labels: Array, rows: Rows, ranks: Mapping[Modes, Sequence[int]]) -> None:
        self.features, self.labels, self.rows, self.ranks = features, labels, rows, ranks
        self._taken: dict[tuple[Modes, int], RowStatistics] = {}

    def row_statistics(self, modes: Modes, rank: int) -> RowStatistics:
        if (modes, rank) not in self._taken:
            self._taken |= self._take(self.ranks if rank in self.ranks[modes] else {modes: [rank]})
        return self._taken[modes, rank]

    def _take(self, wanted: Mapping[Modes, Sequence[int]]) -> dict[tuple[Modes, int], RowStatistics]:
        population = self.rows.population
        taken = {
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
                    errors, row_statistics = leverages * residuals**2, taken[modes, rank]
                    row_statistics.admit(rows, leverages, heaviest_count(rank))
                    row_statistics.kernel_sup = max(row_statistics.kernel_sup, diagonal.max())
                    row_statistics.error_mean += errors.sum() / len(population)
                    row_statistics.error_peak = max(row_statistics.error_peak, errors.max())
        return taken


@cache
def _thread_pools() -> ThreadpoolController:
    """The process's BLAS libraries, which take milliseconds to find."""
    return ThreadpoolController()


class RowBasis(Basis):
    """Modes that are orthonormal over a table's population."""

    def __init__(self, survey: RowScan, modes: Modes) -> None:
        self.inputs, self.survey, self.modes = survey.rows, survey, modes
        self.values = RowModes(survey.features, modes.rotation, modes.is_ill_conditioned)

    def features(self, x: Array, count: int) -> Array:
        return self.values(x, count).T

    def features_once(self, x: Array, count: int) -> Array:
        # The driver may have several threads, and must find the round-off that a worker does on its one.
        with _thread_pools().limit(limits=1):
            return self.values.read(x, count).T

    def row_statistics(self, rank: int) -> tuple[Array, float, float]:
        """As `Problem.census`."""
        row_statistics = self.survey.row_statistics(self.modes, int(rank))
        return row_statistics.heaviest, row_statistics.error_mean, row_statistics.error_peak

    def suprema(self, weights: Array, ranks: Array) -> Array:
        statistics_by_rank = [self.survey.row_statistics(self.modes, int(rank)) for rank in ranks]
        if (weights == 1).all():
            return np.array([row_statistics.leverages.max() for row_statistics in statistics_by_rank])
        # Exact for the eigenvalues, and an upper bound for any other weights.
        ratios = np.maximum.accumulate(weights[: ranks.max()] / self.modes.eigenvalues[: ranks.max()])
        return ratios[ranks - 1] * [row_statistics.kernel_sup for row_statistics in statistics_by_rank]
