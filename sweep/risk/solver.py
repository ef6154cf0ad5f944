"""The exact risk over a grid of (M, N, ridge, trial), in batches that suit the routes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array, spans
from sweep.problems.problem import Problem
from sweep.risk.accuracy import ROW_SETS
from sweep.risk.batch import Batch
from sweep.risk.gram import Draw, Sample, row_width
from sweep.risk.row_sets import TrialRows, factor_values, scored_rows

TRIAL_VALUES = 600_000
"""Trials are solved together, to share Python's overhead, while their matrices hold at most this many values."""
BATCH_VALUES = 2_400_000
"""So are several N, up to this many values."""


@dataclass(frozen=True)
class Solution:
    """NaN marks what is unresolved, or was not wanted."""

    cells: Array
    """Over (quantity, M, N, ridge, trial), with the quantities of `sweep.risk.accuracy`.

    From ROW_SETS on, they are the bias and the variance on each of `scored_rows`.
    """
    shifts: Array
    """‖w‖² and ‖P̄w‖², over (norm, M, N, ridge, trial). Empty without `fluctuation`."""
    statistics: Array
    """G's least and greatest eigenvalue, δ and ‖E‖, over (statistic, M, N, trial). Empty without `fluctuation`."""
    scored_rows: list[tuple[str, str | None]]
    """For a table, the kinds of rows that have errors of their own, each with its group if it has one."""


def solve(
    problem: Problem,
    ranks: Array,
    sizes: Array,
    ridges: Array,
    draws: Sequence[Draw],
    wanted: Array | bool = True,
    fluctuation: bool = False,
) -> Solution:
    """The `wanted` cells of the grid (M, N, ridge, trial). Axes may be in any order, and `ranks` may repeat."""
    distinct, position = np.unique(ranks, return_inverse=True)
    # Here N and the trial come last, since together they make up a batch's samples.
    needed = np.zeros((len(distinct), len(ridges), len(sizes), len(draws)), bool)
    wanted = np.broadcast_to(wanted, (len(ranks), len(sizes), len(ridges), len(draws)))
    for index, mask in zip(position, wanted, strict=True):
        needed[index] |= mask.swapaxes(0, 1)
    cells = np.full((ROW_SETS + 2 * len(scored_rows(problem)), *needed.shape), np.nan)
    shifts = np.full((2 * fluctuation, *needed.shape), np.nan)
    statistics = np.full((4 * fluctuation, len(distinct), len(sizes), len(draws)), np.nan)

    top = int(distinct[-1])
    sample_values = row_width(problem, top) * max(top, 64) + factor_values(problem, top)
    for trials in spans(len(draws), max(1, TRIAL_VALUES // sample_values)):
        order = np.array([n for n in np.argsort(sizes) if needed[:, :, n, trials].any()])
        if not order.size:
            continue
        sample = Sample(problem, int(distinct[needed[..., trials].any(axis=(1, 2, 3))][-1]), draws[trials])
        rising = sizes[order]
        first_rows = sample.first_rows(rising[rising < sample.rank].max(initial=0))
        groups = [order[span] for span in spans(len(order), max(1, BATCH_VALUES // sample_values // len(sample.draws)))]
        trial_rows = TrialRows(problem, problem.row_groups, sample.rank, sample.draws) if problem.row_groups else None
        for n, moments in zip(groups, sample.moments(sizes[group] for group in groups), strict=True):
            mask = needed[:, :, n, trials]
            batch = Batch(sample, moments, first_rows, trial_rows, distinct, ridges, mask.reshape(*mask.shape[:2], -1))
            # Overflow and 0/0 in a fast route give NaN, which hands the cell to the next route.
            with np.errstate(all="ignore"):
                # NumPy would copy rows shorter than its buffer into it. This lasts as long as the error state.
                np.setbufsize(256)
                found = [batch.solve(), *(batch.measure() if fluctuation else ())]
            for whole, part in zip((cells, shifts, statistics), found, strict=False):
                whole[..., n, trials] = part.reshape(*part.shape[:-1], len(n), -1)
    return Solution(
        cells[:, position].swapaxes(2, 3),
        shifts[:, position].swapaxes(2, 3),
        statistics[:, position],
        scored_rows(problem),
    )
