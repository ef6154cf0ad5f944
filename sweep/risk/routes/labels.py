"""The labels that the stable route fits, and how far they can be from the true ones."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import EPS, Array
from sweep.problems.basis import SeriesFunction
from sweep.problems.problem import Problem

SAFETY = 2.0


@dataclass(frozen=True)
class Labels:
    """The target less its part `strong`, which holds coefficients of the kernel's first modes.

    The `careful` labels cost more. They leave nothing of the target out, and use the platform's `longdouble`.
    """

    problem: Problem
    strong: Array
    careful: bool

    def rows(self, x: Array) -> Array:
        """For each input, the modes and then the label, in float64."""
        problem, rank = self.problem, len(self.strong)
        x = x.astype(self._precision) if x.dtype == float else x
        features = problem.basis.features(x, rank)
        if self._is_in_span:
            labels = (problem.coefficients[:rank] - self.strong) @ features
        elif (series := self._series) is not None:
            labels = series(x)
        else:
            labels = problem.target(x) - self.strong.astype(self._precision) @ features
        return np.vstack([features, labels]).T.astype(float)

    def round_off(self) -> float:
        """The error in each label from subtracting the strong part."""
        if self._is_in_span or self._series is not None:
            return 0.0
        problem, rank = self.problem, len(self.strong)
        eps = float(np.finfo(self._precision).eps) if problem.basis.follows_precision else EPS
        # The round-off of a mode grows with its frequency or degree.
        weighted = np.arange(1, rank + 1) * problem.coefficients[:rank]
        return SAFETY * eps * np.sqrt(weighted @ weighted + problem.tails[rank])

    @property
    def omitted(self) -> float:
        """The greatest size of the part of the target that the labels leave out."""
        return float(self.problem.neglected_at(len(self.strong))) if self._is_in_span else 0.0

    @property
    def _precision(self) -> type[np.floating]:
        return np.longdouble if self.careful else np.float64

    @property
    def _is_in_span(self) -> bool:
        """Whether the labels are taken from the kernel's own modes."""
        rank = len(self.strong)
        return not self.problem.tails[rank] and not (self.careful and self.problem.neglected_at(rank))

    @property
    def _series(self) -> SeriesFunction | None:
        """The careful labels of a target that is a series. Subtracting coefficients cancels no digits."""
        target = self.problem.target
        if not (self.careful and isinstance(target, SeriesFunction)):
            return None
        rest = target.coefficients.copy()
        rest[: len(self.strong)] -= self.strong
        return SeriesFunction(target.basis, rest)
