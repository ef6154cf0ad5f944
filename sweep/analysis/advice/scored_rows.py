"""The uncertainty of a table's error, which is a mean over a limited number of rows that the trials share."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sweep.arrays import Array

FEW_ROWS = 30
"""A mean over fewer rows than this is too rough to choose between settings."""
NORMAL_DISPERSION, USUAL_DISPERSION, GREATEST_DISPERSION = 2.0, 4.0, 20.0
"""The least dispersion that is allowed, the one that is assumed until it is measured, and the greatest."""


@dataclass(frozen=True)
class ScoredRows:
    """The rows on which a trial is scored: those held out, and those of the population that it did not train on."""

    held_out: int
    """The number of held-out rows."""
    population: int
    """The number of rows that trials draw from, or 0 where only the held-out rows are scored."""
    dispersion: float = USUAL_DISPERSION
    """The variance of one row's squared error, divided by the square of its mean. It is 2 for normal residuals."""
    is_rate: bool = False
    """Whether each row's error is 0 or 1. The dispersion is then 1, and `scale` allows for the true one."""

    def scale(self, errors: Any, counts: Any) -> Any:
        """Return what the relative deviations of these `errors`, each a mean over `counts` rows, are multiplied by.

        That is the error itself, or for an error rate p the standard deviation √(p(1 − p)) of one row's error. A rate
        is first moved by half a row towards ½, since to find no wrong row does not show that there is none.
        """
        if not self.is_rate:
            return errors
        rates = (errors * counts + 0.5) / (counts + 1)
        return (rates * (1 - rates)) ** 0.5

    def count(self, sizes: Array) -> Array:
        """Return the number of rows that one trial is scored on, at each N in `sizes`."""
        return self.held_out + self._untrained(sizes)

    def shared_covariance(self, sizes: Array) -> Array:
        """Return the relative covariance between the errors at each two N, which more trials cannot reduce."""
        untrained, count = self._untrained(sizes), np.maximum(self.count(sizes), 1)
        overlap = self.held_out + np.outer(untrained, untrained) / max(self.population, 1)
        return self.dispersion * overlap / np.outer(count, count)

    def trial_variance(self, sizes: Array) -> Array:
        """Return the relative variance of one trial's error that comes from which rows it did not train on."""
        untrained, count = self._untrained(sizes), np.maximum(self.count(sizes), 1)
        return self.dispersion * untrained * (1 - untrained / max(self.population, 1)) / count**2

    def fitted(self, sizes: Array, relative_std: Array) -> Self:
        """Return these rows with the dispersion that the trials' spread shows at the rising `sizes`.

        At a small N that spread comes mostly from the fit, so only an N of a third of the population or more is used.
        """
        usable = (3 * sizes >= self.population) & (self._untrained(sizes) >= FEW_ROWS) & np.isfinite(relative_std)
        if self.is_rate or not usable.any():
            return self
        found = self.dispersion * relative_std[usable][-1] ** 2 / self.trial_variance(sizes)[usable][-1]
        return replace(self, dispersion=float(np.clip(found, NORMAL_DISPERSION, GREATEST_DISPERSION)))

    def _untrained(self, sizes: Array) -> Array:
        """Return the number of the population's rows that a trial does not train on, at each N."""
        return np.maximum(self.population - np.asarray(sizes, float), 0)
