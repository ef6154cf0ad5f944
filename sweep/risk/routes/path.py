"""Every ridge from one reduction to tridiagonal form: of Λ^½GΛ^½, or of the N × N kernel matrix where M > N.

Its round-off is a share of the largest eigenvalue, so cells that hang on far smaller ones come back NaN.
Arrays run over (trial, ridge), and results over (quantity, trial, ridge).
"""

from collections.abc import Iterable

import numpy as np

from sweep.arrays import EPS, Array
from sweep.linalg.lapack import lower_grams, tridiagonal_rows
from sweep.linalg.resolvent import Resolvent, weigh
from sweep.problems.problem import Problem
from sweep.risk.accuracy import RELATIVE, VARIANCE, keep_accurate, neglected_error
from sweep.risk.gram import Moments
from sweep.risk.row_sets import RowSet

SAFETY = 2.0


def solve_primal(problem: Problem, moments: Moments, ridges: Array, row_sets: Iterable[RowSet] = ()) -> Array:
    """The cells at M = `moments.rank` ≤ N."""
    roots, gamma = np.sqrt(problem.eigenvalues[: moments.rank]), problem.coefficients[: moments.rank]
    has_tail = bool(problem.tails[moments.rank])
    diagonal, beside, rows = tridiagonal_rows(moments.gram, np.outer(roots, roots))
    hilbert = (rows @ (gamma / roots))[:, None]
    rows *= roots
    leak = moments.leaks(problem, np.array([moments.rank]))[:, 0]
    tail_energy = (moments.energy - (moments.cross + leak) @ gamma) * has_tail
    leak_loads = np.matvec(rows, leak)[:, None]
    # v = Bw itself, not γ less the fit: a bias near zero then keeps its digits.
    shifts = np.multiply(ridges, hilbert.transpose(2, 0, 1), order="C") - leak_loads.transpose(2, 0, 1)
    path = _Path(problem, moments.N, Resolvent(diagonal, beside, ridges, shifts), rows, ridges)
    loads = path.resolvent.solution
    miss, fit_loads = loads @ rows, hilbert - loads
    train_bias = ridges * np.vecdot(fit_loads, loads) + np.vecdot(leak_loads, loads) + tail_energy[:, None]

    load_norm = _norm(loads)
    forcing = path.noise * load_norm + SAFETY * EPS * ridges * _norm(hilbert)
    # Round-off in G itself is not a share of the largest eigenvalue: it meets only B = Λ^½RΛ^½.
    gram_noise = SAFETY * moments.noise * moments.gram.diagonal(0, 1, 2).max(axis=1, keepdims=True)
    inverse_norm = np.minimum(path.trace, roots[0] * np.sqrt(path.square_trace))
    carried = _norm(miss) + np.sqrt(problem.norm_squared) * has_tail
    return path.cells(
        row_sets,
        miss,
        train_bias,
        miss_error=forcing * np.sqrt(path.square_trace) + gram_noise * inverse_norm * carried,
        variance_error=path.noise * path.square_trace + gram_noise * inverse_norm**2 + 8 * ridges * path.rounding,
        train_error=4 * forcing * (load_norm + _norm(fit_loads)) + gram_noise * carried**2,
    )


def solve_dual(
    problem: Problem, features: Array, labels: Array, ridges: Array, row_sets: Iterable[RowSet] = ()
) -> Array:
    """The cells of `features` (trial, M, N) and `labels` (trial, N), where M > N."""
    rank, size = features.shape[1:]
    roots = np.sqrt(problem.eigenvalues[:rank])
    scaled = features.mT * (roots / np.sqrt(size))
    diagonal, beside, rows = tridiagonal_rows(scaled @ scaled.mT)
    directions = rows @ scaled
    directions *= roots
    label_loads = np.matvec(rows, labels / np.sqrt(size)).T[..., None]
    path = _Path(problem, size, Resolvent(diagonal, beside, ridges, label_loads), directions, ridges)
    loads = path.resolvent.solution
    load_norm = _norm(loads)
    train_bias = (ridges * load_norm) ** 2
    # Each direction is a sum that cancels, so it is off by a share of the largest, whatever its own size.
    direction_noise = SAFETY * EPS * roots[0] * np.sqrt(path.resolvent.norm)
    if size > 1 and problem.row_groups is None:
        for trial, ridge in np.argwhere(path.resolvent.valid & ~(path.rounding < RELATIVE / 2 * path.square_trace)):
            path.square_trace[trial, ridge] = path.resolvent.square_norm(trial, ridge, directions[trial])
            path.rounding[trial, ridge] = 0
    spread = np.sqrt(path.square_trace)
    return path.cells(
        row_sets,
        problem.coefficients[:rank] - loads @ directions,
        train_bias,
        miss_error=load_norm * (path.noise * spread + direction_noise),
        variance_error=2 * path.resolvent_norm * spread * (path.noise * spread + direction_noise) + path.rounding,
        train_error=2 * train_bias * path.noise * path.resolvent_norm,
    )


def _norm(vectors: Array) -> Array:
    return np.sqrt(np.vecdot(vectors, vectors))


class _Path:
    """What both forms share. A fit is loads·directions, with loads from R, and W holds the directions' overlaps."""

    def __init__(
        self, problem: Problem, size: Array | int, resolvent: Resolvent, directions: Array, ridges: Array
    ) -> None:
        self.problem, self.size, self.resolvent = problem, size, resolvent
        self.directions, self.ridges = directions, ridges
        overlaps = lower_grams(directions)
        self.trace, self.square_trace = resolvent.traces(overlaps)
        self.noise = SAFETY * EPS * resolvent.norm
        self.resolvent_norm = np.sqrt(resolvent.square_diagonal.sum(axis=0))
        self.rounding = SAFETY * EPS * (4 + len(resolvent.diagonal) / 8) * weigh(overlaps, resolvent.term_sizes)
        """The error of summing Tr[WR²], whose terms cancel."""

    def _noise_gain(self, trace: Array, square_trace: Array) -> Array:
        """The variance per unit noise: Tr[WRTR]/N, or in the dual Tr[WR²]/N."""
        is_dual = self.directions.shape[1] < self.directions.shape[2]
        return (square_trace if is_dual else trace - self.ridges * square_trace) / self.size

    def cells(
        self,
        row_sets: Iterable[RowSet],
        miss: Array,
        train_bias: Array,
        miss_error: Array,
        variance_error: Array,
        train_error: Array,
    ) -> Array:
        """The accurate cells, given v = γ − fit and the estimated errors of v, N·variance and the training error."""
        _, side, rank = self.directions.shape
        miss_norm, unfitted = _norm(miss), (self.ridges * self.resolvent_norm) ** 2
        values = [
            self.problem.tails[rank] + miss_norm**2,
            self._noise_gain(self.trace, self.square_trace),
            train_bias,
            (self.size - side + unfitted) / self.size,
        ]
        for row_set in row_sets:
            mapped = self.directions @ row_set.features.mT
            bias = row_set.squared_errors((self.problem.coefficients[:rank] - miss) @ row_set.features.mT)
            values += [bias, self._noise_gain(*self.resolvent.traces(lower_grams(mapped)))]
        miss_error = miss_error + neglected_error(self.problem.neglected_at(rank), self.size, values[VARIANCE])
        relative_noise = self.noise * self.resolvent_norm
        errors = [
            miss_error * (2 * miss_norm + miss_error),
            # First-order estimates mean nothing once round-off rivals an eigenvalue.
            np.where(self.resolvent.valid & (relative_noise < 1e-3), variance_error / self.size, np.inf),
            train_error,
            8 * relative_noise * unfitted / self.size,
        ]
        return keep_accurate(np.array(values), errors, self.problem.norm_squared)
