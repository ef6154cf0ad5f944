"""Solves (A + sI)x = b at several nearby shifts s, for little more than the cost of one Cholesky factorisation.

With B = (A + s₀I)⁻¹ at a central shift s₀, the solution is x = (I + (s − s₀)B)⁻¹Bb. That system's condition number is
at most the ratio of s to s₀, so a short Lanczos iteration on B solves it, and one iteration serves every shift.
"""

import numpy as np

from sweep.arrays import Array
from sweep.linalg.concurrent import factorise, solve_with_factor

TOLERANCE = 1e-5
"""The bound on the relative error of a solution, from which the number of steps follows."""


def solve_shifts(matrix: Array, vectors: Array, shifts: Array) -> Array:
    """Return the solutions over (shift, vector, element), or NaN where the matrix is not positive definite.

    It reads and overwrites the lower triangle of `matrix`. The `shifts` are positive, and rise.
    """
    centre = shifts[len(shifts) // 2]
    matrix.flat[:: len(matrix) + 1] += centre
    if not factorise(matrix):
        return np.full((len(shifts), *vectors.shape), np.nan)
    central = solve_with_factor(matrix, vectors)
    if len(shifts) == 1:
        return central[None]
    root = np.sqrt(max(centre / shifts[0], shifts[-1] / centre))
    steps = min(len(matrix), int(np.log(2 / TOLERANCE) / np.log((root + 1) / (root - 1))) + 1)
    solutions = np.empty((len(shifts), *vectors.shape))
    for index, start in enumerate(central):
        basis, projected = _lanczos(matrix, start, steps)
        values, rotation = np.linalg.eigh(projected, "L")
        coordinates = (basis @ start @ rotation) / (1 + np.outer(shifts - centre, values))
        solutions[:, index] = coordinates @ rotation.T @ basis
    return solutions


def _lanczos(factor: Array, start: Array, steps: int) -> tuple[Array, Array]:
    """Return orthonormal rows Q that span start, B·start, …, and the lower triangle of QBQᵀ, where B = (LLᵀ)⁻¹."""
    basis, projected = np.zeros((steps, len(start))), np.zeros((steps, steps))
    vector, size = start, np.linalg.norm(start)
    for step in range(steps):
        length = np.linalg.norm(vector)
        if length <= 1e-12 * size:
            # The rows so far already span the solution.
            break
        basis[step] = vector / length
        (vector,) = solve_with_factor(factor, basis[step, None])
        projected[step], size = basis @ vector, np.linalg.norm(vector)
        # Gram–Schmidt needs a second pass to be orthogonal to round-off.
        for _ in range(2):
            vector -= (basis @ vector) @ basis
    return basis, projected
