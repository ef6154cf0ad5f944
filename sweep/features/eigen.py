"""The top Mercer modes of a kernel on some rows: φ_k = √λ_k ψ_k, in falling order of λ_k."""

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack, svd

from sweep.arrays import BLOCK_VALUES, EPS, Array, spans
from sweep.errors import ProblemError
from sweep.features.base import FeatureMap
from sweep.features.tiles import PANEL, by_tiles, whole_panels
from sweep.kernels.base import Kernel
from sweep.kernels.matrices import kernel_matrix, require_psd
from sweep.linalg.factorisations import triangle

MAX_EIGEN_ROWS = 10_000
"""The Mercer modes of a non-linear kernel come from its whole matrix: 2.4 GB of work space at this size."""


def require_few_rows(rows: int) -> None:
    """Refuse more rows than the whole matrix of a non-linear kernel can have."""
    if rows > MAX_EIGEN_ROWS:
        raise ProblemError(
            f'features = "eigen": a non-linear kernel takes at most {MAX_EIGEN_ROWS:,} rows, and there are '
            f'{rows:,}. Use "nystroem"'
        )


class LinearModes(FeatureMap):
    """The principal axes of the rows, from an SVD, which keeps the weak ones accurate."""

    def __init__(self, function: Kernel, rows: Array, count: int, seed: int) -> None:
        blocks = spans(len(rows), max(4 * rows.shape[1], BLOCK_VALUES // rows.shape[1]))
        factor = triangle(np.asarray(rows[block], float) for block in blocks)
        axes = svd(factor, full_matrices=False)[2]
        # The rank is judged on columns of one size, so that a column of tiny values still counts.
        norms = np.linalg.norm(factor, axis=0)
        singular = svd(factor / np.where(norms, norms, 1), compute_uv=False)
        # Rows that were rounded to float32 are collinear only to that precision.
        rounding = float(np.finfo(np.result_type(rows.dtype, np.float32)).eps)
        noise = max(max(rows.shape) * EPS * singular[0], rounding * np.linalg.norm(singular))
        self.count = min(count, int(np.sum(singular > noise)))
        self.axes = np.sqrt(function.scale) * axes[: self.count].T

    def __call__(self, X: Array, count: int) -> Array:
        return X @ self.axes[:, :count]


class KernelModes(FeatureMap):
    """φ_k(x) = K(x, rows)·v_k/√s_k, for the eigenpairs (s_k, v_k) of the rows' kernel matrix."""

    magnifies_round_off = True

    def __init__(self, function: Kernel, rows: Array, count: int, seed: int) -> None:
        require_few_rows(len(rows))
        self.function, self.rows = function, rows.astype(float)
        matrix = kernel_matrix(function, self.rows, self.rows)
        require_psd(abs(matrix.diagonal()))
        values, vectors = _leading_eigenvectors(matrix, whole_panels(count))
        require_psd(values)
        noise = max(len(rows) * EPS * values[-1], -10 * values[0])
        rank = int(np.sum(values > noise))
        self.count, held = min(count, rank), min(whole_panels(count), rank)
        self.extension = np.ascontiguousarray(vectors[:, :held] / np.sqrt(values[::-1][:held]))

    def __call__(self, X: Array, count: int) -> Array:
        def of_tile(tile: Array) -> Array:
            similarities = kernel_matrix(self.function, tile, self.rows)
            return np.hstack([similarities @ self.extension[:, panel] for panel in spans(whole_panels(count), PANEL)])

        return by_tiles(of_tile, X, count)


def _leading_eigenvectors(matrix: Array, count: int) -> tuple[Array, Array]:
    """Every eigenvalue of `matrix`, rising, and the vectors of the `count` greatest, falling. It overwrites `matrix`.

    A full decomposition takes nearly twice as long, because it maps every vector back from the tridiagonal form.
    """
    packed, diagonal, off_diagonal, scales, _ = lapack.dsytrd(matrix.T, lower=1, lwork=32 * len(matrix), overwrite_a=1)
    values, vectors = eigh_tridiagonal(diagonal, off_diagonal, lapack_driver="stevd")
    vectors = vectors[:, ::-1][:, :count].copy()
    if len(matrix) > 1:
        reflectors = np.asfortranarray(packed[1:, :-1])
        for panel in spans(vectors.shape[1], PANEL):
            vectors[1:, panel] = lapack.dormqr("L", "N", reflectors, scales, vectors[1:, panel], 128 * PANEL)[0]
    return values, vectors
