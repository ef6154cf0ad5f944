"""Orders groups of rows so that dealing them out in turn gives each fold its share of each class."""

import numpy as np

from sweep.arrays import Array


def groups_of_each_class(labels: Array, groups: Array, class_count: int) -> Array:
    """Return how many of the `groups` have a row of each class."""
    return np.bincount(np.unique(groups * class_count + labels) % class_count, minlength=class_count)


def stratified_places(labels: Array, groups: Array, shuffled: Array, held_out: int) -> Array:
    """Return each group's place for `assign_folds`, given its place in a shuffle. Groups are numbered from 0.

    The groups are sorted by the rarest class that each has, and then by its share of their rows. The `held_out` ones
    are evenly spaced in that order.
    """
    count, class_count = len(shuffled), int(labels.max()) + 1
    rarity = np.argsort(np.argsort(groups_of_each_class(labels, groups, class_count), kind="stable"))[labels]
    rarest = np.full(count, class_count)
    np.minimum.at(rarest, groups, rarity)
    shares = np.bincount(groups, rarity == rarest[groups]) / np.bincount(groups)
    order = np.lexsort((shuffled, shares, rarest))
    is_held_out = np.isin(np.arange(count), ((np.arange(held_out) + 0.5) * count / max(held_out, 1)).astype(int))
    return np.argsort(np.concatenate([order[is_held_out], order[~is_held_out]]))
