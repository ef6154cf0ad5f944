"""Splits a table's rows into a holdout and folds. A split is an array that gives each row's fold, or HOLDOUT."""

import numpy as np

from sweep.arrays import Array

HOLDOUT = -1
"""The fold of the rows that are set aside for the test."""


def holdout_count(share: float, rows: int) -> int:
    """Return how many of `rows` rows to hold out. Any share above 0 holds out at least one."""
    return max(round(share * rows), 1) if share > 0 else 0


def assign_folds(places: Array, held_out: int, folds: int = 1) -> Array:
    """Return each row's fold, given its place in a shuffle of the rows.

    The first `held_out` places are the holdout, and the later ones go to the folds in turn.
    """
    return np.where(places < held_out, HOLDOUT, (places - held_out) % folds)


def training_rows(split: Array, fold: int = HOLDOUT) -> Array:
    """Return the rising positions of the rows that are neither in `fold` nor in the holdout."""
    return np.flatnonzero((split != fold) & (split != HOLDOUT))


def held_out_rows(split: Array, fold: int = HOLDOUT) -> Array:
    """Return the rising positions of the rows in `fold`."""
    return np.flatnonzero(split == fold)
