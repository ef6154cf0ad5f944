"""Fourier sums over very many angles θ, in a time for each angle that does not depend on the highest frequency j.

The circle is cut into bins so narrow that e^{ijθ} equals a short Taylor series in the offset from a bin's centre, to
round-off. Only powers of the offsets then touch the points, and an FFT over the bins does the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from math import factorial
from typing import Self

import numpy as np

from sweep.arrays import EPS, Array, spans

CACHED_POINTS = 2**14
"""The number of points that are handled at once, so that temporary arrays stay in the processor's cache."""
BIN_COST = 4
"""The work for one bin, in units of the work for one point."""


@dataclass(frozen=True)
class AngleBins:
    """A division of the circle into equal bins, with enough Taylor terms for the frequencies up to `bandwidth`."""

    bandwidth: int
    bins: int
    terms: int

    @classmethod
    def cheapest(cls, bandwidth: int, points: int) -> Self:
        """Return the numbers of bins and terms that are exact to round-off with the least work for so many points."""
        fewest = (4 * bandwidth + 3).bit_length()
        options = []
        for bins in (2**power for power in range(fewest, max(fewest + 1, 15))):
            phase = np.pi * bandwidth / bins
            options.append(cls(bandwidth, bins, next(n for n in count(1) if phase**n / factorial(n) < 4 * EPS)))
        return min(options, key=lambda option: option.cost(points))

    def cost(self, points: int) -> int:
        """Return the work for this many points, in units of one term at one point."""
        return self.terms * (points + BIN_COST * self.bins)

    def moments(self, blocks: Iterable[tuple[Array, Array]]) -> Array:
        """Return Σ e^{−ijθ} and Σ y·e^{−ijθ} over blocks of angles θ and labels y, with shape (2, bandwidth + 1)."""
        sums = np.zeros((self.terms, self.bins + 1), complex)
        for angles, labels in blocks:
            index, offset = self._locate(angles)
            offset = np.repeat(offset, 2)
            # One complex scatter carries both weights, 1 and y.
            weights = np.ones(len(angles), complex)
            weights.imag = labels
            pairs = weights.view(float)
            np.add.at(sums[0], index, weights)
            for power_sums in sums[1:]:
                pairs *= offset
                np.add.at(power_sums, index, weights)
        sums[:, 0] += sums[:, -1]
        spectra = np.fft.rfft([sums.real[:, :-1], sums.imag[:, :-1]])[..., : self.bandwidth + 1]
        return (spectra * self._taylor().conj()).sum(axis=1)

    def table(self, amplitudes: Array) -> Array:
        """Return each bin's Taylor coefficients of the function whose forward-normalised `rfft` is `amplitudes`."""
        return np.fft.irfft(amplitudes * self._taylor(), self.bins, norm="forward")

    def evaluate(self, table: Array, angles: Array) -> Array:
        """Evaluate at `angles` the function whose Taylor coefficients are in `table`."""
        values = np.zeros(len(angles))
        for block in spans(len(angles), CACHED_POINTS):
            index, offset = self._locate(angles[block])
            index %= self.bins
            for coefficients in table[::-1]:
                values[block] = values[block] * offset + coefficients[index]
        return values

    def _locate(self, angles: Array) -> tuple[Array, Array]:
        """Return each angle's bin, and its offset from the bin's centre in bin widths."""
        position = angles * (self.bins / (2 * np.pi))
        centre = np.rint(position)
        position -= centre
        return centre.astype(np.intp), position

    def _taylor(self) -> Array:
        """Return the Taylor coefficients of e^{ijθ} in that offset, with shape (terms, bandwidth + 1)."""
        phase = 2j * np.pi / self.bins * np.arange(self.bandwidth + 1)
        return np.array([phase**term / factorial(term) for term in range(self.terms)])
