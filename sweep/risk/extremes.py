"""The extreme eigenvalues of many leading M × M blocks G_M of one matrix, for a third of their separate costs.

The ranks are cut into windows, whose two ends are solved directly. For the greatest eigenvalue inside a window, take a
shift θ just above the greatest eigenvalue at its upper end, and let K = L⁻¹, where θ − G = LLᵀ. The leading M × M block
of KKᵀ then has the greatest eigenvalue 1/(θ − greatest eigenvalue of G_M). So one Lanczos iteration on KKᵀ serves the
whole window, if it has a vector for each rank and masks that vector to its first M entries. The least eigenvalue is
found from −G in the same way. A rank whose value cannot be proven accurate is solved directly.
"""

import numpy as np

from sweep.arrays import Array, spans
from sweep.linalg.lapack import extreme_eigenvalues, inverse_factors
from sweep.risk.costs import eigenvalue_windows

STEPS = 12
"""The number of Lanczos steps."""
EIGENVALUE_TOLERANCE = 1e-9
"""The relative tolerance of an eigenvalue."""
FLOOR = 1e-14
"""An eigenvalue may be off by this share of the greatest, on top of the relative tolerance."""
WINDOW_VALUES = 2**17
"""The most array elements in the matrices that are iterated on together, so that they stay in cache."""
SIGNS = np.array([-1.0, 1.0])[:, None, None]
"""The sign that makes each extreme a greatest eigenvalue: the least eigenvalue of G is minus the greatest of −G."""


def leading_extremes(grams: Array, ranks: Array) -> Array:
    """Return the least and the greatest eigenvalue at each of the rising `ranks`, over (extreme, matrix, rank)."""
    extremes = np.empty((2, len(grams), len(ranks)))
    windows = eigenvalue_windows(ranks)
    is_direct = np.ones(len(ranks), bool)
    for low, high in windows:
        is_direct[low + 1 : high] = False
    for m in np.flatnonzero(is_direct):
        extremes[..., m] = extreme_eigenvalues(grams[:, : ranks[m], : ranks[m]])
    for low, high in windows:
        for part in spans(len(grams), max(1, WINDOW_VALUES // ranks[high] ** 2)):
            inside = _window(grams[part], ranks[low], ranks[high], extremes[:, part][..., [low, high]])
            extremes[:, part, low + 1 : high] = inside[..., ranks[low + 1 : high] - ranks[low] - 1]
    return extremes


def _window(grams: Array, low: int, high: int, ends: Array) -> Array:
    """Return the extremes at every rank strictly between `low` and `high`, given their values `ends` at those two.

    Arrays run over (extreme, matrix, rank). Until the return, each extreme is held as the greatest eigenvalue of ±G.
    """
    first, last, floor = SIGNS * ends[..., :1], SIGNS * ends[..., 1:], FLOOR * ends[1, :, 1:]
    shift, size = last + 100 * floor, high - 1
    shifted = -SIGNS[..., None] * grams[:, :size, :size]
    # This adds the shift to the diagonal, in place.
    np.einsum("...ii->...i", shifted)[:] += shift
    factors, valid = inverse_factors(shifted.reshape(-1, size, size))
    quotients, residuals = (part.reshape(2, len(grams), -1) for part in _lanczos(factors @ factors.mT, low))
    # A value from a Rayleigh quotient is never above the true one, which is never above that at a higher rank. So a
    # value that is within the tolerance of the window's last is proven.
    values = np.where(valid.reshape(2, -1, 1), shift - 1 / quotients, np.nan)
    tolerance = EIGENVALUE_TOLERANCE * np.abs(values) + floor
    proven = last - values <= tolerance
    while True:
        # Temple's inequality proves the others: a quotient is off by at most its squared residual divided by its gap to
        # the second eigenvalue. By interlacing, that eigenvalue is at most the greatest one of the rank before. Solving
        # a rank directly changes the next rank's gap, so the test is repeated.
        before = np.concatenate([first, np.fmin(values + tolerance, last)[..., :-1]], axis=-1)
        gaps = quotients - 1 / (shift - before)
        unproven = np.argwhere(~(proven | (residuals < tolerance * gaps * quotients**2)).all(axis=0))
        if not unproven.size:
            return SIGNS * values
        for matrix, m in unproven:
            leading = grams[matrix, None, : low + m + 1, : low + m + 1]
            values[:, matrix, m], proven[:, matrix, m] = SIGNS.ravel() * extreme_eigenvalues(leading)[:, 0], True


def _lanczos(matrices: Array, low: int) -> tuple[Array, Array]:
    """Estimate the greatest eigenvalue of each leading block of more than `low` rows, over (matrix, block).

    Returns the Rayleigh quotient of the best vector that STEPS steps find, and the squared norm of its residual.
    """
    size = matrices.shape[-1]
    mask = np.tri(size - low, size, low)
    # Each block starts from its own last row.
    vector = matrices[:, low:] * mask
    basis, tridiagonal = np.empty((STEPS, *vector.shape)), np.zeros((*vector.shape[:2], STEPS, STEPS))
    for step in range(STEPS):
        length = np.sqrt(np.vecdot(vector, vector))
        # A vector of zeros means that the iteration has found an invariant subspace, and it then stays zero.
        vector = np.multiply(vector, 1 / np.where(length, length, 1)[..., None], out=basis[step]) @ matrices
        vector *= mask
        if step:
            tridiagonal[..., step, step - 1] = length
            vector -= length[..., None] * basis[step - 1]
        tridiagonal[..., step, step] = np.vecdot(vector, basis[step])
        vector -= tridiagonal[..., step, step, None] * basis[step]
    _, eigenvectors = np.linalg.eigh(np.nan_to_num(tridiagonal, posinf=0, neginf=0))
    best = np.vecmat(eigenvectors[..., -1], np.moveaxis(basis, 0, 2))
    best /= np.sqrt(np.vecdot(best, best))[..., None]
    mapped = best @ matrices * mask
    quotients = np.vecdot(best, mapped)
    mapped -= quotients[..., None] * best
    return quotients, np.vecdot(mapped, mapped)
