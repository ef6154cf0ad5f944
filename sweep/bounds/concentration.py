"""a, b and η such that aI ⪯ G ⪯ bI and ‖E‖ ≤ η with probability 1 − τ: steps 1 and 2 of `docs/certified.md`."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import Problem, heaviest_count

EXACT_RANKS = 32
"""Up to this rank the Laplace transform is that of the rank itself, and beyond it that of the next of a ladder."""
MAX_TRANSFORM_RANK = 1024
MAX_TILT = 24.0
"""The greatest θμ for the upper tail: quadrature resolves e^{θk(x)} up to here."""


def concentration(problem: Problem, ranks: Array, sizes: Array, tau: float) -> Array:
    """(a, b, η) over (limit, M, N). All are NaN where the basis is unbounded."""
    tails, count = problem.tails[ranks][:, None], ranks[:, None]
    log_failure = np.log(tau / np.where(tails == 0, 2, 3))
    if problem.basis.gaussian:
        spread = (np.sqrt(count) + np.sqrt(-2 * log_failure)) / np.sqrt(sizes)
        eta = np.where(tails == 0, 0, np.sqrt(count / sizes / np.exp(log_failure)))
        return np.array([np.maximum(1 - spread, 0) ** 2, (1 + spread) ** 2, eta])
    coherence = problem.basis.suprema(np.ones(problem.rank), ranks)[:, None]
    if not np.isfinite(coherence).all():
        return np.full((3, len(ranks), len(sizes)), np.nan)
    floor, ceiling = _chernoff(coherence / sizes * (np.log(count) - log_failure))
    # Where k(x) is nearly constant, the transform has nothing to add to the plain form.
    uneven = (coherence[:, 0] > 1.1 * ranks) & (ranks <= MAX_TRANSFORM_RANK)
    rungs = ranks if problem.finite else np.minimum(_ladder(ranks), problem.basis.size).astype(int)
    for rung in np.unique(rungs[uneven]):
        if (rule := problem.quadrature if problem.finite else problem.basis.quadrature(rung)) is None:
            continue
        if problem.row_statistics is not None:
            heaviest = problem.row_statistics(rung)[0]
            rule = heaviest, rule[1][: len(heaviest)]
        tail_bound = cache(_Transform(problem, rung, *rule).tail_bound)
        for m in np.flatnonzero(uneven & (rungs == rung)):
            floor[m] = np.maximum(floor[m], [-tail_bound(-1, size, log_failure[m, 0]) for size in sizes])
            ceiling[m] = np.minimum(ceiling[m], [tail_bound(1, size, log_failure[m, 0]) for size in sizes])
    eta = _error_ceiling(problem, ranks, coherence, sizes, log_failure)
    return np.array([np.where(count > sizes, 0, floor), np.minimum(ceiling, coherence), np.where(tails == 0, 0, eta)])


def _ladder(ranks: Array) -> Array:
    """The next of four ranks to an octave. G at a lower rank is a corner of G there, so its limits carry over."""
    rungs = np.floor(2 ** (np.ceil(4 * np.log2(ranks) - 1e-9) / 4) + 1e-9).astype(int)
    return np.where(ranks <= EXACT_RANKS, ranks, rungs)


def _chernoff(level: Array) -> tuple[Array, Array]:
    """The roots a < 1 < b of s·log s − s + 1 = `level`, each approached from outside. Without a lower one, a = 0."""
    roots = []
    for outer in (np.zeros_like(level), 8 + level):
        inner = np.ones_like(level)
        for _ in range(60):
            middle = (outer + inner) / 2
            beyond = middle * np.log(middle) - middle + 1 >= level
            outer, inner = np.where(beyond, middle, outer), np.where(beyond, inner, middle)
        roots.append(outer)
    return roots[0], roots[1]


class _Transform:
    """The eigenvalues of m(θ) = E exp(θψψᵀ), or of a matrix above it, on a fixed lattice of θ."""

    def __init__(self, problem: Problem, rank: int, nodes: Array, weights: Array) -> None:
        leverage = np.concatenate([np.sum(block**2, axis=0) for _, block in problem.basis.blocks(nodes, rank)])
        # (e^{θk} − 1)/k rises with k, so every input but the heaviest may be given the leverage of the cut.
        heaviest = np.argsort(leverage)[-heaviest_count(rank) :]
        self.leverage = np.maximum(leverage[heaviest], 1e-300)
        self.rows = problem.basis.features(nodes[heaviest], rank) * np.sqrt(weights[heaviest])
        self.rank, self.steps_per_octave = rank, 4 if rank <= 64 else 2
        self.log_eigenvalues = cache(self._log_eigenvalues)

    def _theta(self, step: int) -> float:
        return 2 ** (step / self.steps_per_octave) / self.leverage[-1]

    def _log_eigenvalues(self, sign: int, step: int) -> Array:
        gains = np.expm1(sign * self._theta(step) * self.leverage) / self.leverage
        weighted = self.rows * np.sqrt(np.maximum(gains - gains[0], 0))
        shifts = gains[0] + np.linalg.eigvalsh(weighted @ weighted.T)
        # The margin covers round-off and the quadrature's error.
        return np.log1p(np.maximum(shifts + 1e-9 * np.abs(shifts).max(), -1 + 1e-9))

    def tail_bound(self, sign: int, size: int, log_failure: float) -> float:
        """The least bound, over the lattice, on the greatest eigenvalue of sign·G."""

        def bound(step: int) -> float:
            log_trace = np.logaddexp.reduce(size * self.log_eigenvalues(sign, step))
            return float((log_trace - log_failure) / (self._theta(step) * size))

        highest = int(self.steps_per_octave * np.log2(MAX_TILT if sign > 0 else 4 * self.leverage[-1]))
        # The trace only falls as −θ does, so the furthest θ tells whether any gives a floor above 0.
        if sign < 0 and bound(highest) >= 0:
            return 0.0
        guess = np.sqrt(2 * self.leverage[-1] * (np.log(self.rank) - log_failure) / size)
        return _descend(bound, min(int(self.steps_per_octave * np.log2(min(guess, 4))), highest), highest)


def _descend(function: Callable[[int], float], step: int, highest: int) -> float:
    """The least value of a function of the integers up to `highest` that falls and then rises."""
    best = function(step)
    for direction in (1, -1):
        while step + direction <= highest and (value := function(step + direction)) < best:
            best, step = value, step + direction
    return best


def _weighted_residuals(problem: Problem, ranks: Array, nodes: Array, weights: Array) -> Array:
    """The mean and the greatest of k(x)·(f − f_{≤M})², over (statistic, M)."""
    if problem.row_statistics is not None:
        return np.transpose([problem.row_statistics(rank)[1:] for rank in ranks])
    labels, means, peaks = problem.target(nodes), np.zeros(len(ranks)), np.zeros(len(ranks))
    for block, features in problem.basis.blocks(nodes, ranks.max()):
        sums = np.stack([features**2, features * problem.coefficients[: len(features), None]], axis=1)
        # Several times quicker than NumPy's cumulative sum down the rows.
        for previous, row in pairwise(sums):
            row += previous
        squares = sums[ranks - 1, 0] * (labels[block] - sums[ranks - 1, 1]) ** 2
        means, peaks = means + squares @ weights[block], np.maximum(peaks, squares.max(axis=1))
    return np.array([means, peaks])


def _error_ceiling(problem: Problem, ranks: Array, coherence: Array, sizes: Array, log_failure: Array) -> Array:
    """η by Markov's inequality and, where every input is known, by Bernstein's in Hilbert space."""
    second_moment, peak = coherence, np.full_like(coherence, np.inf)
    tails = problem.tails[ranks][:, None]
    if problem.quadrature is not None and tails.any():
        means, peaks = _weighted_residuals(problem, ranks, *problem.quadrature)
        scale = problem.visible_tails[ranks][:, None]
        second_moment = np.fmin(coherence, means[:, None] / scale)
        peak = np.sqrt(peaks[:, None] / scale) if problem.finite else peak
    level = np.log(2) - log_failure
    half = peak * level / (3 * sizes)
    markov = np.sqrt(second_moment / (sizes * np.exp(log_failure)))
    return np.fmin(markov, half + np.sqrt(half**2 + 2 * second_moment * level / sizes))
