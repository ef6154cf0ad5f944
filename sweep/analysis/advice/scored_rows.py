"""How uncertain a table's error is, given that it is a mean over finitely many rows which the trials share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sweep.arrays import Array

FEW_ROWS = 30
"""A mean over fewer rows than this is too rough to choose between settings."""
NORMAL_DISPERSION, USUAL_DISPERSION, GREATEST_DISPERSION = 2.0, 4.0, 20.0


@dataclass(frozen=True)
class ScoredRows:
    """The rows on which a trial is scored: those held out, and those of the population that it did not train on."""

    held_out: int
    population: int
    """This is 0 where only the held-out rows are scored."""
    dispersion: float = USUAL_DISPERSION
    """The variance of one row's squared error over its squared mean. It is 2 for normal residuals."""

    def count(self, sizes: Array) -> Array:
        """The number of rows that one trial is scored on, at each N."""
        return self.held_out + self._untrained(sizes)

    def shared_covariance(self, sizes: Array) -> Array:
        """The relative covariance between the errors at each two N that remains however many trials there are."""
        untrained, count = self._untrained(sizes), np.maximum(self.count(sizes), 1)
        overlap = self.held_out + np.outer(untrained, untrained) / max(self.population, 1)
        return self.dispersion * overlap / np.outer(count, count)

    def trial_variance(self, sizes: Array) -> Array:
        """The relative variance of one trial's error that comes from which rows it happened to leave untrained."""
        untrained, count = self._untrained(sizes), np.maximum(self.count(sizes), 1)
        return self.dispersion * untrained * (1 - untrained / max(self.population, 1)) / count**2

    def fitted(self, sizes: Array, relative_std: Array) -> Self:
        """These rows, with the dispersion that the spread of the trials shows at the rising `sizes`.

        At a small N that spread comes mostly from the fit, so only an N of a third of the population or more is used.
        """
        telling = (3 * sizes >= self.population) & (self._untrained(sizes) >= FEW_ROWS) & np.isfinite(relative_std)
        if not telling.any():
            return self
        found = self.dispersion * relative_std[telling][-1] ** 2 / self.trial_variance(sizes)[telling][-1]
        return replace(self, dispersion=float(np.clip(found, NORMAL_DISPERSION, GREATEST_DISPERSION)))

    def _untrained(self, sizes: Array) -> Array:
        return np.maximum(self.population - np.asarray(sizes, float), 0)
