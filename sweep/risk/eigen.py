"""Every ridge from one eigendecomposition: of S = Λ^½GΛ^½, or of the N × N kernel matrix where M > N.

Its round-off is a share of the largest eigenvalue, so cells that hang on far smaller ones come back NaN.
Arrays run over (trial, ridge, eigenvector).
"""

import numpy as np

from sweep.arrays import EPS, Array
from sweep.problems.problem import Problem
from sweep.risk.accuracy import keep_accurate, probe_errors
from sweep.risk.gram import Moments
from sweep.risk.lapack import eigen_rows

SAFETY = 4.0


def solve_primal(problem: Problem, moments: Moments, ridges: Array) -> Array:
    """The cells at M = `moments.rank` ≤ N, over (quantity, trial, ridge)."""
    roots = np.sqrt(problem.eigenvalues[: moments.rank])
    hilbert = problem.coefficients[: moments.rank] / roots
    spectrum, vectors = eigen_rows(moments.gram * np.outer(roots, roots))
    leak, tail_energy = moments.tail_terms(problem)
    path = _Path(problem, moments.N, spectrum, vectors * roots, ridges, moments.noise)
    leak_loads = np.matvec(path.directions, leak)[:, None]
    # v = Bw itself, not γ less the fit: a bias near zero then keeps its digits.
    loads = (ridges[:, None] * (vectors @ hilbert)[:, None] - leak_loads) * path.inverse
    train_bias = np.vecdot(spectrum[:, None] * loads + 2 * leak_loads, loads) + tail_energy[:, None]
    size = np.linalg.norm(loads, axis=-1)
    hilbert_norm = np.linalg.norm(hilbert)
    leak_noise = moments.noise * np.sqrt(spectrum[:, -1:] * moments.energy[:, None]) * bool(problem.tails[moments.rank])
    forcing = path.noise * size + SAFETY * (EPS * ridges * hilbert_norm + leak_noise)
    return path.cells(
        loads @ path.directions,
        train_bias,
        gains=spectrum,
        miss_error=forcing * np.sqrt(path.sensitivity),
        train_error=forcing * (size + np.linalg.norm(loads - (vectors @ hilbert)[:, None], axis=-1)),
    )


def solve_dual(problem: Problem, features: Array, labels: Array, ridges: Array) -> Array:
    """The cells of `features` (trial, M, N) and `labels` (trial, N) where M > N, over (quantity, trial, ridge)."""
    rank, size = features.shape[1:]
    roots = np.sqrt(problem.eigenvalues[:rank])
    scaled = features * (roots[:, None] / np.sqrt(size))
    spectrum, vectors = eigen_rows(scaled.mT @ scaled)
    path = _Path(problem, size, spectrum, (vectors @ scaled.mT) * roots, ridges, EPS)
    loads = np.matvec(vectors, labels / np.sqrt(size))[:, None] * path.inverse
    load_norm = np.linalg.norm(loads, axis=-1)
    train_bias = (ridges * load_norm) ** 2
    # Each direction is a sum that cancels, so it is off by a share of the largest, whatever its own size.
    direction_noise = SAFETY * EPS * np.sqrt(path.weights.max(axis=-1, keepdims=True))
    return path.cells(
        problem.coefficients[:rank] - loads @ path.directions,
        train_bias,
        gains=np.ones_like(spectrum),
        miss_error=load_norm * (path.noise * np.sqrt(path.sensitivity) + direction_noise),
        train_error=2 * train_bias * path.relative_noise,
    )


class _Path:
    """What both forms share. A fit is Σ_j load_j · directions_j, and ridge λ scales load j by 1/(spectrum_j + λ)."""

    def __init__(
        self, problem: Problem, size: int, spectrum: Array, directions: Array, ridges: Array, noise: float
    ) -> None:
        self.problem, self.size, self.directions, self.ridges = problem, size, directions, ridges
        self.weights = np.vecdot(directions, directions)
        self.inverse = 1 / (spectrum[:, None] + ridges[:, None])
        self.squared = self.inverse**2
        self.sensitivity = np.matvec(self.squared, self.weights)
        self.noise = SAFETY * noise * spectrum[:, -1:]
        self.relative_noise = self.noise / np.maximum(spectrum[:, :1] + ridges, 0)
        self.is_dual = spectrum.shape[-1] < directions.shape[-1]

    def cells(self, miss: Array, train_bias: Array, gains: Array, miss_error: Array, train_error: Array) -> Array:
        """The accurate cells, given v = γ − fit and the label noise's variance along each direction, `gains`/N."""
        rank = miss.shape[-1]
        miss_norm = np.linalg.norm(miss, axis=-1)
        variance = np.matvec(self.squared, gains * self.weights) / self.size
        unfitted = self.ridges**2 * self.squared.sum(axis=-1)
        values = [
            self.problem.tails[rank] + miss_norm**2,
            variance,
            train_bias,
            (self.size - gains.shape[-1] + unfitted) / self.size,
        ]
        for bias, mapped in probe_errors(self.problem.probes, self.problem.coefficients[:rank] - miss, self.directions):
            values += [bias, np.matvec(self.squared, gains * np.vecdot(mapped, self.directions)) / self.size]
        if self.is_dual:
            variance_error = 2 * self.noise * np.matvec(self.squared * self.inverse, self.weights) / self.size
        else:
            variance_error = self.noise * self.sensitivity / self.size
        errors = [
            miss_error * (2 * miss_norm + miss_error),
            # First-order estimates mean nothing once round-off rivals an eigenvalue.
            np.where(self.relative_noise < 1e-3, variance_error, np.inf),
            train_error,
            2 * self.relative_noise * unfitted / self.size,
        ]
        return keep_accurate(np.array(values), errors, self.problem.norm_squared)
