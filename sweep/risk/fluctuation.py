"""How far each draw is from its expectation: what the per-draw bound is made of. Results run over (…, sample, M)."""

import numpy as np

from sweep.arrays import Array
from sweep.linalg.lapack import extreme_eigenvalues
from sweep.problems.problem import Problem
from sweep.risk.extremes import leading_extremes


def gram_extremes(grams: Array, features: Array, size: int, ranks: Array) -> Array:
    """G's least and greatest eigenvalue, and δ. `features` is Ψ, which is needed only where M > N."""
    extremes = np.zeros((2, len(grams), len(ranks)))
    full = int(np.searchsorted(ranks, size, "right"))
    extremes[..., :full] = np.maximum(leading_extremes(grams, ranks[:full]), 0)
    kernel, seen = 0, 0
    for m, rank in enumerate(ranks[full:], full):
        added, seen = features[:, seen:rank, :size], rank
        kernel = kernel + added.mT @ added / size
        extremes[1, :, m] = extreme_eigenvalues(kernel)[1]
    return np.array([*extremes, np.maximum(1 - extremes[0], extremes[1] - 1)])


def error_norms(problem: Problem, leaks: Array, ranks: Array) -> Array:
    """‖E‖, from tE over (sample, M, mode)."""
    return np.sqrt(np.vecdot(leaks, leaks) / np.where(problem.tails[ranks], problem.visible_tails[ranks], 1))


def shift_norms(problem: Problem, leaks: Array, ranks: Array, ridges: Array) -> Array:
    """‖w‖² and ‖P̄w‖², with w = λΛ⁻¹γ − tE and P̄ = Λ/(Λ + λ), over (norm, ridge, sample, M)."""
    eigenvalues, gamma = problem.eigenvalues[: ranks[-1]], problem.coefficients[: ranks[-1]]
    pulls, norms = np.outer(ridges, gamma / eigenvalues), []
    for scales in (np.ones_like(pulls), eigenvalues / (eigenvalues + ridges[:, None])):
        # Where these terms cancel, their round-off is a share of t², to which the bound adds them.
        pulled = np.cumsum((scales * pulls) ** 2, axis=-1)[:, ranks - 1].T
        norms.append(pulled - 2 * leaks @ np.nan_to_num(scales**2 * pulls).T + leaks**2 @ (scales**2).T)
    return np.moveaxis(np.maximum(norms, 0), -1, 1)
