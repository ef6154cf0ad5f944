"""Rough seconds on one core for each piece of work. They choose routes and task sizes, never results."""

import numpy as np

from sweep.arrays import Array

PRODUCT = 2e-11
"""One floating-point operation inside a matrix product."""
ELEMENT = 2e-9
"""One value passing through a few NumPy operations."""
WINDOW_RANKS, WINDOW_COST = 40, 13
"""The extreme eigenvalues at this many consecutive ranks together cost as much as those of so many single ranks."""


def _direct_sums(rank: int, count: Array | int) -> Array | float:
    return count * (1.1 * PRODUCT * rank**2 + 2 * ELEMENT * (rank + 4))


def _binned_sums(rank: int, count: Array | int, bandwidth: int) -> Array | float:
    return 3e-4 + ELEMENT * (3 * rank**2 + count * 12 + bandwidth * 700)


def prefers_moments(rank: int, count: int, bandwidth: int, near_singular: bool) -> bool:
    """Whether `count` more inputs reach the Gram matrix sooner through their trigonometric moments.

    Where G may be `near_singular`, their larger round-off sends cells to slower routes, so they must win clearly.
    """
    return bool(_binned_sums(rank, count, bandwidth) * (10 if near_singular else 1) < _direct_sums(rank, count))


def gram_seconds(rank: int, sizes: Array, harmonic: bool) -> float:
    counts = np.diff(sizes, prepend=0).astype(float)
    direct = _direct_sums(rank, counts)
    return float(np.sum(np.minimum(direct, _binned_sums(rank, counts, rank)) if harmonic else direct))


def path_seconds(rank: Array, size: Array | int, ridges: int) -> Array:
    """One decomposition at each rank, and its path over the ridges."""
    side = np.minimum(rank, size).astype(float)
    decomposition = 3e-5 + 2.5e-8 * side**2 + PRODUCT * side**2 * (5 * side + 3 * (rank - side))
    return decomposition + ridges * rank * (3 * ELEMENT + 2 * PRODUCT * side)


def cholesky_seconds(rank: Array, ridges: int) -> Array:
    """Every rank up to each of the given ones, at each ridge."""
    return ridges * (3e-5 + 4 * ELEMENT * rank**2.0 + 2 * PRODUCT * rank**3.0)


def stable_seconds(rank: Array, size: int) -> Array:
    """The stable route at each rank: it reads the inputs again, and decomposes their factor."""
    side = np.minimum(rank, size).astype(float)
    return 3e-4 + size * rank * (4 * ELEMENT + 5 * PRODUCT * side) + 80 * PRODUCT * side**2 * rank


def nested_count(ranks: Array, size: int, ridges: int) -> tuple[int, float]:
    """How many of the rising `ranks` are cheapest by nested Cholesky factors, and the seconds that all then take."""
    rest = np.append(np.cumsum(path_seconds(ranks, size, ridges)[::-1])[::-1], 0.0)
    totals = np.append(0.0, cholesky_seconds(ranks, ridges)) + rest
    return int(totals.argmin()), float(totals.min())


def eigenvalue_windows(ranks: Array) -> list[tuple[int, int]]:
    """Pairs of positions in the rising `ranks`, between which they are dense enough to share one eigenproblem."""
    windows, high = [], len(ranks) - 1
    while high > WINDOW_COST and ranks[high] >= 2 * WINDOW_RANKS:
        low = int(np.searchsorted(ranks, ranks[high] - WINDOW_RANKS))
        if high - low > WINDOW_COST:
            windows.append((low, high))
        high = low if high - low > WINDOW_COST else high - 1
    return windows


def fluctuation_seconds(ranks: Array, size: int) -> float:
    side = np.minimum(ranks, size).astype(float)
    seconds = 1e-5 + 8e-9 * side**2 + 2 * PRODUCT * side**3
    for low, high in eigenvalue_windows(ranks[ranks <= size]):
        seconds[low + 1 : high] *= WINDOW_COST / (high - low)
    return float(seconds.sum())
