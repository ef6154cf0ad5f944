"""The labels that the stable route fits, and how far they can be from the true ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.arrays import EPS, Array
from sweep.problems.basis import SeriesFunction
from sweep.problems.problem import Problem

SAFETY = 2.0
"""The factor by which the estimate of round-off is raised, so that it stays above the true error."""


@dataclass(frozen=True)
class Labels:
    """The labels of the target, less a part of it that the stable route fits without labels."""

    problem: Problem
    strong: Array
    """The part to subtract, as a coefficient for each of the kernel's first M modes."""
    precise: bool
    """Whether to compute in the platform's `longdouble` and keep even a tail as small as round-off, at more cost."""

    def rows(self, x: Array) -> Array:
        """Return a row for each input, with the modes and then the label, in float64."""
        problem, rank = self.problem, len(self.strong)
        x = x.astype(self._precision) if x.dtype == float else x
        features = problem.basis.features(x, rank)
        if self._is_in_span:
            labels = (problem.coefficients[:rank] - self.strong) @ features
        elif self._series is not None:
            labels = self._series(x)
        else:
            labels = problem.target(x) - self.strong.astype(self._precision) @ features
        return np.vstack([features, labels]).T.astype(float)

    def round_off(self) -> float:
        """Estimate the error in each label from subtracting the strong part."""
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
        return np.longdouble if self.precise else np.float64

    @property
    def _is_in_span(self) -> bool:
        """Whether the labels are taken from the kernel's own modes."""
        rank = len(self.strong)
        return not self.problem.tails[rank] and not (self.precise and self.problem.neglected_at(rank))

    @cached_property
    def _series(self) -> SeriesFunction | None:
        """The function that gives precise labels if the target is a series, whose coefficients subtract exactly."""
        target = self.problem.target
        if not (self.precise and isinstance(target, SeriesFunction)):
            return None
        rest = target.coefficients.copy()
        rest[: len(self.strong)] -= self.strong
        return SeriesFunction(target.basis, rest)
