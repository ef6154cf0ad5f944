"""Finds the class that each of many fits predicts for a block of rows.

Nearly all the time goes to the product of the fits' coefficients and the rows' modes, so it is first taken roughly: in
single precision, and through a few vectors that nearly span the fits at all the ridges. A prediction does not change
when a fit or a row is scaled, so both are scaled to length 1. That limits the error of every rough score, and the few
rows on which it could change a prediction are scored again in full.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array

ROUND_OFF = float(np.finfo(np.float32).eps) / 2
SPAN_TOLERANCE = 1e-4
"""The fits are spanned without the directions whose singular values are below this."""


@dataclass(frozen=True)
class Rows:
    """The modes of some rows, over (row, mode)."""

    exact: Array
    rough: Array
    """The modes in single precision, scaled to length 1."""

    @classmethod
    def of(cls, modes: Array) -> Self:
        rough = np.empty(modes.shape, np.float32)
        return cls(modes, np.multiply(modes, _scales(np.vecdot(modes, modes)), out=rough))


@dataclass(frozen=True)
class Fits:
    """The coefficients of some fits, over (output, fit, mode)."""

    exact: Array
    basis: Array
    """The vectors that nearly span the scaled fits, over (output, vector, mode)."""
    mixtures: Array
    """Each fit's weight on those vectors, over (fit, vector)."""
    error: float
    """The most by which a rough score can be wrong."""

    @classmethod
    def of(cls, coefficients: Array) -> Self:
        """Prepare the fits. One that is NaN is taken to be 0."""
        exact = np.ascontiguousarray(np.nan_to_num(coefficients))
        scaled = exact * _scales(np.vecdot(exact, exact).max(axis=0))
        _, singular, vectors = np.linalg.svd(np.linalg.qr(np.hstack(list(scaled)).T, mode="r"), full_matrices=False)
        mixtures = vectors[singular > SPAN_TOLERANCE].T
        basis = mixtures.T @ scaled
        left_out = np.linalg.norm(scaled - mixtures @ basis, axis=-1).max()
        spread = (np.linalg.norm(basis, axis=-1) @ np.abs(mixtures.T)).max()
        error = left_out + spread * (sum(basis.shape[1:]) + 8) * ROUND_OFF
        return cls(exact, basis.astype(np.float32), mixtures.astype(np.float32), float(error))

    def predicted_classes(self, rows: Rows) -> Array:
        """Return the predictions over (fit, row). A tie goes to the first class. One output stands for the second."""
        scores = self.mixtures @ _products(self.basis, rows.rough)
        if len(scores) == 1:
            found, is_unsure = (scores[0] > 0).view(np.uint8), np.abs(scores[0]) <= self.error
        else:
            # These passes over whole arrays are several times quicker than an argmax along a short axis.
            is_near_top = (scores >= scores.max(axis=0) - 2 * self.error).view(np.uint8)
            found = (is_near_top * np.arange(len(scores), dtype=np.uint8)[:, None, None]).sum(axis=0, dtype=np.uint8)
            is_unsure = is_near_top.sum(axis=0, dtype=np.uint8) > 1
        again = np.flatnonzero(is_unsure.any(axis=0))
        exact = _products(self.exact, rows.exact[again])
        found[:, again] = exact[0] > 0 if len(exact) == 1 else exact.argmax(axis=0)
        return found


def _scales(squared_lengths: Array) -> Array:
    """Return the column of factors that bring these lengths to 1."""
    return 1 / np.sqrt(np.maximum(squared_lengths, np.finfo(float).tiny))[:, None]


def _products(vectors: Array, modes: Array) -> Array:
    """Return the product of `vectors`, over (output, vector, mode), with each row's modes, as one matrix product."""
    return (vectors.reshape(-1, vectors.shape[-1]) @ modes.T).reshape(*vectors.shape[:-1], len(modes))
