"""How far each draw is from its expectation: what the per-draw bound is made of."""

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import Problem
from sweep.risk.gram import Moments
from sweep.risk.lapack import extreme_eigenvalues


def draw_statistics(problem: Problem, moments: Moments, features: Array | None) -> Array:
    """G's least and greatest eigenvalue, δ and ‖E‖, over (statistic, trial). `features` is Ψ where M > N."""
    if features is None:
        least, greatest = np.maximum(extreme_eigenvalues(moments.gram), 0)
    else:
        greatest = extreme_eigenvalues(features.mT @ features / moments.N)[1]
        least = np.zeros_like(greatest)
    tail = problem.visible_tails[moments.rank] if problem.tails[moments.rank] else 1
    error_norm = np.linalg.norm(moments.tail_terms(problem)[0], axis=-1) / np.sqrt(tail)
    return np.array([least, greatest, np.maximum(1 - least, greatest - 1), error_norm])


def shift_norms(problem: Problem, moments: Moments, ridges: Array) -> Array:
    """‖w‖² and ‖P̄w‖², with w = λΛ⁻¹γ − tE and P̄ = Λ/(Λ + λ), over (norm, trial, ridge)."""
    eigenvalues = problem.eigenvalues[: moments.rank]
    shift = (
        np.outer(ridges, problem.coefficients[: moments.rank] / eigenvalues) - moments.tail_terms(problem)[0][:, None]
    )
    filtered = shift * (eigenvalues / (eigenvalues + ridges[:, None]))
    return np.array([np.vecdot(shift, shift), np.vecdot(filtered, filtered)])
