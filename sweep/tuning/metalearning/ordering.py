"""Chooses the order in which a search tries its candidates."""

import numpy as np

from sweep.arrays import Array
from sweep.tuning.folds import SplitTable
from sweep.tuning.learned.candidates import Candidate, candidates_of
from sweep.tuning.metalearning.description import describe
from sweep.tuning.metalearning.record import EarlierTable, read_record
from sweep.tuning.options import Options

NEIGHBOURS = 8
"""An earlier table's weight falls with its distance, to 1/e² at the table that is this many places from the nearest."""


def ordered_candidates(split: SplitTable, options: Options) -> list[Candidate]:
    """Return the candidates that the options allow, in the order in which to try them."""
    candidates = candidates_of(options.kernels)
    # The record holds no tables of classes.
    if options.order == "fixed" or split.class_count or len(candidates) < 2:
        return candidates
    record = read_record()
    return best_order(candidates, record, similarities(describe(split, options.seed), record))


def similarities(features: dict[str, float], record: list[EarlierTable]) -> Array:
    """Return a weight for each earlier table, which is greater the closer its features are to these."""
    known = np.array([[table.features[name] for name in features] for table in record])
    # Each feature is replaced by its rank among the earlier tables, so that no unit or outlier dominates.
    signs = np.sign(np.vstack([list(features.values()), known])[:, None] - known)
    ranks = signs.mean(axis=1)
    distances = np.sum((ranks[1:] - ranks[0]) ** 2, axis=1)
    return np.exp(-2 * distances / (np.sort(distances)[:NEIGHBOURS].max() or 1))


def best_order(candidates: list[Candidate], record: list[EarlierTable], weights: Array) -> list[Candidate]:
    """Order the candidates so that each does the most to lower the earlier tables' least errors so far.

    A candidate that suits the tables which the first ones miss thus comes before one that is second best everywhere.
    """
    losses = {one: np.array([_loss(table.scores[one.name]) for table in record]) for one in candidates}
    order, least = [], np.full(len(record), np.inf)
    while losses:
        order.append(min(losses, key=lambda one: weights @ np.minimum(least, losses[one])))
        least = np.minimum(least, losses.pop(order[-1]))
    return order


def _loss(scores: dict[str, float]) -> float:
    """Return the mean of the two errors' logarithms, which is steadier than either and puts all tables on one scale."""
    return float(np.log([scores["cv_error"], scores["test_error"]]).mean())
