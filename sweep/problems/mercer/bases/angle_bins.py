"""Sums over very many angles in time independent of the bandwidth.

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
"""Points handled at once: their temporaries stay in the processor's cache."""
BIN_COST = 4
"""The work for one bin, in units of the work for one point."""


@dataclass(frozen=True)
class AngleBins:
    """`bins` equal bins and `terms` Taylor terms, exact for frequencies up to `bandwidth`."""

    bandwidth: int
    bins: int
    terms: int

    @classmethod
    def cheapest(cls, bandwidth: int, points: int) -> Self:
        fewest = (4 * bandwidth + 3).bit_length()
        options = []
        for bins in (2**power for power in range(fewest, max(fewest + 1, 15))):
            phase = np.pi * bandwidth / bins
            options.append(cls(bandwidth, bins, next(n for n in count(1) if phase**n / factorial(n) < 4 * EPS)))
        return min(options, key=lambda option: option.cost(points))

    def cost(self, points: int) -> int:
        return self.terms * (points + BIN_COST * self.bins)

    def moments(self, blocks: Iterable[tuple[Array, Array]]) -> Array:
        """Σ e^{−ijθ} and Σ y·e^{−ijθ} over blocks of (θ, y), for j up to the bandwidth: shape (2, bandwidth + 1)."""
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
        """Each bin's Taylor coefficients of the real function whose forward-normalised `rfft` is `amplitudes`."""
        return np.fft.irfft(amplitudes * self._taylor(), self.bins, norm="forward")

    def evaluate(self, table: Array, angles: Array) -> Array:
        values = np.zeros(len(angles))
        for block in spans(len(angles), CACHED_POINTS):
            index, offset = self._locate(angles[block])
            index %= self.bins
            for coefficients in table[::-1]:
                values[block] = values[block] * offset + coefficients[index]
        return values

    def _locate(self, angles: Array) -> tuple[Array, Array]:
        position = angles * (self.bins / (2 * np.pi))
        centre = np.rint(position)
        position -= centre
        return centre.astype(np.intp), position

    def _taylor(self) -> Array:
        phase = 2j * np.pi / self.bins * np.arange(self.bandwidth + 1)
        return np.array([phase**term / factorial(term) for term in range(self.terms)])
