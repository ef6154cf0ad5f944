"""Assigns a table's rows to the folds and the test: at random, by subject or by time."""

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.learners.classes.stratifying import stratified_places
from sweep.learners.splitting import HOLDOUT, assign_folds, holdout_count

UNSCORED = -2
"""The fold of the rows that only ever train: the earliest in a split by time, and those that have no weight."""
FEWEST_TEST_GROUPS = 2
"""A standard error needs this many independent observations."""


def rows_needed(folds: int, holdout: float) -> int:
    """Return the fewest rows that give each fold and any test two."""
    return int(np.ceil(max(FEWEST_TEST_GROUPS / holdout if holdout else 0, (2 * folds + 1) / (1 - holdout))))


def at_random(groups: Array, folds: int, holdout: float, seed: int, classes: Array | None = None) -> Array:
    """Return each row's fold, keeping a share `holdout` of the `groups` for the test. They are numbered from 0.

    Given each row's class, every fold and the test get their share of each.
    """
    count = int(groups.max()) + 1
    tested = max(holdout_count(holdout, count), FEWEST_TEST_GROUPS) if holdout else 0
    if count < tested + folds:
        raise InputError(
            f"The split_by column has {count} distinct value(s), which is too few: {folds} folds and the test need "
            f"{tested + folds}. Give fewer folds, or name a column with more."
        )
    places = np.random.default_rng([seed, count]).permutation(count)
    if classes is not None:
        places = stratified_places(classes, groups, places, tested)
    return assign_folds(places, tested, folds)[groups]


def by_time(times: Array, subjects: Array | None, folds: int, holdout: float) -> Array:
    """Return each row's fold, where the test is the latest share `holdout`, and the folds follow each other in time.

    They divide the later half of the other rows, and are fewer where there are too few distinct times. Rows of one time
    stay together. So do those of a subject, which all take the time of its first row.
    """
    if subjects is not None:
        firsts = np.full(subjects.max() + 1, np.inf)
        np.minimum.at(firsts, subjects, times)
        times = firsts[subjects]
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    needed = 3 if holdout else 2
    if len(counts) < needed:
        found = "has" if subjects is None else "gives the subjects' first rows"
        remedy = "Name a finer column" if subjects is None else "Use only one of split_by and time"
        raise InputError(f"The time column {found} {len(counts)} distinct value(s), and {needed} are needed. {remedy}.")
    earlier_rows = np.append(0, counts.cumsum())

    def cut(rows: float, least: int, most: int) -> int:
        return int(np.clip(abs(earlier_rows - rows).argmin(), least, most))

    latest = len(counts) - 1 if counts[-1] >= FEWEST_TEST_GROUPS else len(counts) - 2
    end = cut((1 - holdout) * len(times), 2, max(latest, 2)) if holdout else len(counts)
    shares = (1 + np.arange(folds) / folds) / 2
    starts = np.unique([cut(share * earlier_rows[end], 1, end - 1) for share in shares])
    assigned = np.searchsorted(starts, moments, side="right") - 1
    return np.select([moments >= end, assigned < 0], [HOLDOUT, UNSCORED], assigned)
