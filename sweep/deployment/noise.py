"""Estimates how the size of a model's errors varies, as a product of step functions of single columns.

It boosts single steps on the likelihood of Laplace noise. One estimate is grown for each part of the rows, from
other parts, and all stop at the round where they fit their own parts best. So noise that is even stays even.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from sweep.arrays import Array

FEWEST_ROWS = 50
"""With fewer rows the noise is taken to be even, since steps would fit chance and narrow the intervals."""
BINS = 32
"""The steps of a column lie at up to this many quantiles."""
RATE, MOST_ROUNDS, PATIENCE = 0.3, 400, 25
"""The share of each step that is taken, the most rounds, and how many may pass with no gain."""
PRIOR_ROWS = 20
"""A step is shrunk as if each of its sides had this many more rows that ask for no change."""
GREATEST_RATIO = 5
"""A residual counts as at most this many times the noise at its row, so that one outlier cannot decide a step."""
LEAST_SIZE = 0.01
"""A residual counts as at least this share of the mean one, so that rows which are fitted exactly keep some noise."""


class ColumnSteps(NamedTuple):
    """A step function of one column, with one more value than it has edges."""

    column: int
    edges: Array
    values: Array


class CrossFit(NamedTuple):
    """Which rows each estimate of the noise is grown from, and which it is judged on."""

    parts: Array
    """The number of the estimate that is judged on each row."""
    trains: Array
    """1 where a row trains an estimate and otherwise 0, over (row, estimate)."""
    shares: Array
    """Each estimate's share in the result."""

    @classmethod
    def of(cls, parts: Array, is_in_time_order: bool) -> Self:
        """Grow each part's estimate from the other parts, and average them. The parts are numbered from 0.

        In time order an estimate has only the earlier parts, and the result is one more that has them all.
        """
        count = int(parts.max()) + 1
        if is_in_time_order:
            return cls(parts, (parts[:, None] < np.arange(count + 1)).astype(float), np.eye(count + 1)[-1])
        return cls(parts, (parts[:, None] != np.arange(count)).astype(float), np.full(count, 1 / count))


def fit_log_noise(columns: list[Array], sizes: Array, plan: CrossFit) -> tuple[list[ColumnSteps], Array]:
    """Return step functions whose sum is the log noise, up to a constant, and its held-out estimate for each row.

    `sizes` are the absolute residuals.
    """
    if len(sizes) < FEWEST_ROWS or not sizes.any() or not plan.parts.any():
        return [], np.zeros(len(sizes))
    edges = [_edges(column) for column in columns]
    bins = np.column_stack([np.searchsorted(*pair) for pair in zip(edges, columns, strict=True)])
    values, held_out = _boost(bins, np.maximum(sizes / sizes.mean(), LEAST_SIZE), plan)
    used = np.flatnonzero(values.any(axis=1)).tolist()
    return [ColumnSteps(at, edges[at], values[at, : len(edges[at]) + 1]) for at in used], held_out


def _edges(column: Array) -> Array:
    """Return rising edges that cut a column into at most BINS bins. Each lies halfway between two of its values."""
    values = np.unique(column).astype(float)
    cuts = np.searchsorted(values, np.quantile(column, np.arange(1, BINS) / BINS, method="lower"))
    cuts = np.arange(len(values) - 1) if len(values) <= BINS else np.minimum(cuts, len(values) - 2)
    return np.unique(values[cuts] / 2 + values[cuts + 1] / 2)


def _boost(bins: Array, sizes: Array, plan: CrossFit) -> tuple[Array, Array]:
    """Return the result's values over (column, bin), and each row's log noise in its own part's estimate."""
    (rows, columns), (parts, trains, shares) = bins.shape, plan
    # The lowest bin is never above an edge, so leaving it out keeps one-hot columns sparse.
    row, column = np.nonzero(bins)
    members = csr_array((np.ones(len(row)), (column * BINS + bins[row, column], row)), shape=(columns * BINS, rows))

    def sides(by_row: Array) -> Array:
        """Sum over the rows on each side of each edge. The result is over (side, column and edge, estimate)."""
        by_bin = (members @ by_row).reshape(columns, BINS, -1)
        above = by_bin[:, :0:-1].cumsum(axis=1)[:, ::-1].reshape(columns * (BINS - 1), -1)
        return np.stack([by_row.sum(axis=0) - above, above])

    counts = sides(trains) + PRIOR_ROWS
    log_noise, values = np.zeros(trains.shape), np.zeros((columns, BINS))
    least_loss, best_round, best = np.inf, 0, (values.copy(), np.zeros(rows))
    for number in range(MOST_ROUNDS):
        ratios = sizes[:, None] * np.exp(-log_noise)
        held_out = log_noise[np.arange(rows), parts]
        loss = float(np.mean(_capped_loss(ratios[np.arange(rows), parts]) + held_out))
        if loss < least_loss:
            least_loss, best_round, best = loss, number, (values.copy(), held_out)
        if number - best_round > PATIENCE:
            break
        totals = sides(trains * (np.minimum(ratios, GREATEST_RATIO) - 1))
        changes = totals / counts
        for estimate, chosen in enumerate((totals * changes).sum(axis=0).argmax(axis=0)):
            at, edge = divmod(chosen, BINS - 1)
            step = RATE * changes[(np.arange(BINS) > edge).astype(int), chosen, estimate]
            log_noise[:, estimate] += step[bins[:, at]]
            values[at] += shares[estimate] * step
    return best


def _capped_loss(ratios: Array) -> Array:
    """Return the ratios, which grow only logarithmically past GREATEST_RATIO, as the capped gradient implies."""
    capped = np.minimum(ratios, GREATEST_RATIO)
    return capped + GREATEST_RATIO * np.log(ratios / capped)
