"""Finds the class that each of many fits predicts for a block of rows.

Nearly all the time goes to the product of the fits' coefficients and the rows' modes, which is twice as quick in single
precision. A prediction does not change when a fit or a row is scaled, so both are scaled to length 1. That limits the
round-off of every score, and the few rows on which it could change a prediction are scored again in double precision.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array

SINGLE_EPS = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Operand:
    """One side of the product, over (…, mode)."""

    exact: Array
    rough: Array
    """The values in single precision, scaled to a length of at most 1."""

    @classmethod
    def of_rows(cls, modes: Array) -> Self:
        """Take the modes over (row, mode)."""
        return cls._scaled(modes, np.vecdot(modes, modes))

    @classmethod
    def of_fits(cls, coefficients: Array) -> Self:
        """Take the coefficients over (output, fit, mode). The outputs of one fit share a scale."""
        return cls._scaled(np.ascontiguousarray(coefficients), np.vecdot(coefficients, coefficients).max(axis=0))

    @classmethod
    def _scaled(cls, values: Array, squared_lengths: Array) -> Self:
        scales = 1 / np.sqrt(np.maximum(squared_lengths, np.finfo(float).tiny))
        return cls(values, np.multiply(values, scales[..., None], out=np.empty(values.shape, np.float32)))


def predicted_classes(fits: Operand, rows: Operand) -> Array:
    """Return the predictions over (fit, row). A tie goes to the first class, and one output stands for the second."""
    outputs, count, rank = fits.exact.shape
    scores = (fits.rough.reshape(-1, rank) @ rows.rough.T).reshape(outputs, count, -1)
    # This is twice the greatest round-off of a score, and so covers the difference of two.
    round_off = (rank + 4) * SINGLE_EPS
    if outputs == 1:
        found, is_unsure = (scores[0] > 0).view(np.uint8), np.abs(scores[0]) <= round_off
    else:
        # These passes over whole arrays are several times quicker than an argmax along a short axis.
        is_near_top = (scores >= scores.max(axis=0) - round_off).view(np.uint8)
        found = (is_near_top * np.arange(outputs, dtype=np.uint8)[:, None, None]).sum(axis=0, dtype=np.uint8)
        is_unsure = is_near_top.sum(axis=0, dtype=np.uint8) > 1
    again = np.flatnonzero(is_unsure.any(axis=0))
    exact = (fits.exact.reshape(-1, rank) @ rows.exact[again].T).reshape(outputs, count, len(again))
    found[:, again] = exact[0] > 0 if outputs == 1 else exact.argmax(axis=0)
    return found
