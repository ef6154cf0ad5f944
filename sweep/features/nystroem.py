"""Nyström features, the first M of which do not depend on how many more there are.

Where landmarks are nearly dependent, L⁻¹ magnifies round-off up to a million times. So L is always built in whole
panels, and such features are computed in tiles.
"""

import numpy as np
from scipy.linalg import blas

from sweep.arrays import Array, spans
from sweep.features.base import FeatureMap
from sweep.features.tiles import PANEL, by_tiles, whole_panels
from sweep.kernels.base import Kernel
from sweep.kernels.matrices import kernel_matrix, require_psd

LEAST_PIVOT = 1e-10
"""A landmark adds nothing once the earlier ones explain all but this share of its K(x, x)."""
JITTER = 1e-13
"""Added to each landmark's K(x, x), as a share: a factor without pivoting would otherwise amplify round-off."""
HARMLESS_GAIN = 100
"""A feature that magnifies the round-off of kernel values by less than this may be computed in any order."""


class Nystroem(FeatureMap):
    """φ(x) = L⁻¹K(Z, x), for landmarks Z drawn from the rows and K(Z, Z) = LLᵀ."""

    def __init__(self, function: Kernel, rows: Array, count: int, seed: int) -> None:
        self.function, self.count = function, min(count, len(rows))
        order = np.random.default_rng(seed).permutation(len(rows))
        # More landmarks than `count`, so that the last panel is the same whatever that is.
        self._padded = rows[order[: whole_panels(count)]].astype(float)
        self.inverse_factor, diagonal, pivots = _inverse_factor(function, self._padded)
        require_psd(diagonal[: self.count])
        if pivots[: self.count].min() < -LEAST_PIVOT * diagonal[: self.count].max():
            require_psd(np.linalg.eigvalsh(kernel_matrix(function, self.landmarks, self.landmarks)))
        gains = np.sqrt(np.einsum("ij,ij,j->i", self.inverse_factor, self.inverse_factor, diagonal))
        self._harmless = int(np.argmax(np.append(gains > HARMLESS_GAIN, True)))
        self.magnifies_round_off = self.count > self._harmless

    @property
    def landmarks(self) -> Array:
        return self._padded[: self.count]

    def __call__(self, X: Array, count: int) -> Array:
        similarities = kernel_matrix(self.function, X, self.landmarks[:count])
        return blas.dtrmm(1.0, self.inverse_factor[:count, :count], similarities.T, lower=1, overwrite_b=1).T

    def reproducibly(self, X: Array, count: int) -> Array:
        if count <= self._harmless:
            return self(X, count)
        panels = spans(min(whole_panels(count), len(self._padded)), PANEL)

        def of_tile(tile: Array) -> Array:
            similarities = np.hstack([kernel_matrix(self.function, tile, self._padded[panel]) for panel in panels])
            return np.hstack([similarities[:, : at.stop] @ self.inverse_factor[at, : at.stop].T for at in panels])

        return by_tiles(of_tile, X, count)


@np.errstate(all="ignore")
def _inverse_factor(function: Kernel, landmarks: Array) -> tuple[Array, Array, Array]:
    """L⁻¹, with a zero row and column for each landmark that adds nothing; then each one's |K(z, z)|, and its pivot."""
    size = len(landmarks)
    upper, inverse = np.zeros((size, size), order="F"), np.zeros((size, size), order="F")
    diagonal, pivots, kept = np.empty(size), np.empty(size), np.zeros(size, bool)
    for panel in spans(size, PANEL):
        start, stop = panel.start, panel.stop
        values = kernel_matrix(function, landmarks[:stop], landmarks[panel])
        diagonal[panel] = abs(values[panel].diagonal())
        above = blas.dtrsm(1.0, upper[:start, :start], kept[:start] * values[:start].T, side=1).T
        square = np.triu(values[panel] + np.diag(JITTER * diagonal[panel]) - above.T @ above)
        for k, at in enumerate(range(start, stop)):
            row = square[k, k:]
            row -= square[:k, k] @ square[:k, k:]
            pivots[at], kept[at] = row[0], row[0] > LEAST_PIVOT * diagonal[at]
            row *= row[0] ** -0.5 if kept[at] else 0.0
        # A skipped landmark's column is the identity's, which keeps the factor invertible.
        units = np.eye(stop, stop - start, -start)
        upper[:stop, panel] = np.where(kept[panel], np.vstack([above, square]), units)
        inverse[panel, :stop] = blas.dtrsm(1.0, upper[:stop, :stop], (kept[panel] * units).T, side=1, trans_a=1)
    return inverse, diagonal, pivots
