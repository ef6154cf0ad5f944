"""The extreme eigenvalues of many leading squares G_M of one matrix, for a third of the cost of finding each alone.

The ranks are cut into windows, whose ends are solved directly. Take θ just beyond the extreme at the upper end, and
K = L⁻¹ for ±(θ − G) = LLᵀ. The leading square of KKᵀ then has the greatest eigenvalue 1/|θ − extreme of G_M|, so one
Lanczos iteration with masked vectors serves the whole window. A rank whose value it cannot prove is solved directly.
"""

import numpy as np

from sweep.arrays import Array, spans
from sweep.linalg.lapack import extreme_eigenvalues, inverse_factors
from sweep.risk.costs import eigenvalue_windows

STEPS = 12
RELATIVE = 1e-9
FLOOR = 1e-14
"""An eigenvalue may be off by this share of the greatest, beyond the relative tolerance."""
CACHED_VALUES = 2**17
SIGNS = np.array([-1.0, 1.0])[:, None, None]
"""The least eigenvalue of G is minus the greatest of −G."""


def leading_extremes(grams: Array, ranks: Array) -> Array:
    """The least and greatest eigenvalue at each of the rising `ranks`, over (extreme, matrix, rank)."""
    extremes = np.empty((2, len(grams), len(ranks)))
    windows = eigenvalue_windows(ranks)
    for m in set(range(len(ranks))).difference(*(range(low + 1, high) for low, high in windows)):
        extremes[..., m] = extreme_eigenvalues(grams[:, : ranks[m], : ranks[m]])
    for low, high in windows:
        for part in spans(len(grams), max(1, CACHED_VALUES // ranks[high] ** 2)):
            inside = _window(grams[part], ranks[low], ranks[high], extremes[:, part][..., [low, high]])
            extremes[:, part, low + 1 : high] = inside[..., ranks[low + 1 : high] - ranks[low] - 1]
    return extremes


def _window(grams: Array, low: int, high: int, ends: Array) -> Array:
    """The extremes at every rank between `low` and `high`, given those at both."""
    first, last, floor = SIGNS * ends[..., :1], SIGNS * ends[..., 1:], FLOOR * ends[1, :, 1:]
    shift, size = last + 100 * floor, high - 1
    shifted = -SIGNS[..., None] * grams[:, :size, :size]
    np.einsum("...ii->...i", shifted)[:] += shift
    factors, valid = inverse_factors(shifted.reshape(-1, size, size))
    quotients, residuals = (part.reshape(2, len(grams), -1) for part in _lanczos(factors @ factors.mT, low))
    # A Rayleigh quotient is never above the truth, and the truth is never above that at a higher rank.
    values = np.where(valid.reshape(2, -1, 1), shift - 1 / quotients, np.nan)
    tolerance = RELATIVE * np.abs(values) + floor
    proven = last - values <= tolerance
    while True:
        # Temple's inequality needs a gap: by interlacing, the second eigenvalue is at most the rank before's first.
        before = np.concatenate([first, np.fmin(values + tolerance, last)[..., :-1]], axis=-1)
        gaps = quotients - 1 / (shift - before)
        doubted = np.argwhere(~(proven | (residuals < tolerance * gaps * quotients**2)).all(axis=0))
        if not doubted.size:
            return SIGNS * values
        for matrix, m in doubted:
            leading = grams[matrix, None, : low + m + 1, : low + m + 1]
            values[:, matrix, m], proven[:, matrix, m] = SIGNS.ravel() * extreme_eigenvalues(leading)[:, 0], True


def _lanczos(matrices: Array, low: int) -> tuple[Array, Array]:
    """For each leading square of more than `low` rows: its greatest Ritz value, and that one's squared residual."""
    size = matrices.shape[-1]
    mask = np.tri(size - low, size, low)
    vector = matrices[:, low:] * mask
    basis, tridiagonal = np.empty((STEPS, *vector.shape)), np.zeros((*vector.shape[:2], STEPS, STEPS))
    for step in range(STEPS):
        length = np.sqrt(np.vecdot(vector, vector))
        # A vector of zeros means that the search has ended early.
        vector = np.multiply(vector, 1 / np.where(length, length, 1)[..., None], out=basis[step]) @ matrices
        vector *= mask
        if step:
            tridiagonal[..., step, step - 1] = length
            vector -= length[..., None] * basis[step - 1]
        tridiagonal[..., step, step] = np.vecdot(vector, basis[step])
        vector -= tridiagonal[..., step, step, None] * basis[step]
    best = np.vecmat(
        np.linalg.eigh(np.nan_to_num(tridiagonal, posinf=0, neginf=0))[1][..., -1], np.moveaxis(basis, 0, 2)
    )
    best /= np.sqrt(np.vecdot(best, best))[..., None]
    mapped = best @ matrices * mask
    quotients = np.vecdot(best, mapped)
    mapped -= quotients[..., None] * best
    return quotients, np.vecdot(mapped, mapped)
