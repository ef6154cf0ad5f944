"""Finite-rank approximations of a kernel on rows of numbers, and the scaling that comes before them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, eigh, lapack, svd

from sweep.arrays import EPS, Array, spans
from sweep.errors import suggest
from sweep.factorisations import triangle
from sweep.problems.basis import BLOCK_VALUES
from sweep.problems.kernel_functions import kernel_matrix, require_psd
from sweep.problems.random_features import STREAM_FEATURES, Sample, sample_features
from sweep.problems.targets import ProblemError
from sweep.workflow.kernel_function import KernelFunction

MAX_EIGEN_ROWS = 10_000
"""The Mercer modes of a non-linear kernel come from its whole matrix: 2.4 GB of work space at this size."""
LEAST_PIVOT = 1e-10
"""A landmark adds nothing once the earlier ones explain all but this share of its K(x, x)."""
JITTER = 1e-13
"""Added to each landmark's K(x, x), as a share: a factor without pivoting would otherwise amplify round-off."""
PANEL = 64


def row_blocks(rows: int, width: int) -> list[slice]:
    """Slices of `rows` rows, each with a bounded number of values where a row has `width`."""
    return spans(rows, max(256, BLOCK_VALUES // max(width, 1)))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres each column and scales it to unit variance. A column that was constant always maps to 0."""

    centre: Array
    factor: Array

    @classmethod
    def fit(cls, rows: Array) -> Self:
        low, high = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
        # Judged against the column's own size, so that a column of tiny values still counts as varying.
        varies = high - low > 4 * EPS * np.maximum(abs(low), abs(high))
        # Sums run in units of the range, where squares neither overflow nor underflow.
        width = np.where(varies, high - low, 1.0)
        blocks = row_blocks(*rows.shape)
        mean = sum(((rows[block] - low) / width).sum(axis=0) for block in blocks) / len(rows)
        squares = sum(np.square((rows[block] - low) / width - mean).sum(axis=0) for block in blocks)
        deviation = width * np.sqrt(squares / len(rows))
        return cls(low + width * mean, np.divide(1, deviation, out=np.zeros_like(width), where=varies))

    def __call__(self, X: Array) -> Array:
        scaled = X - self.centre
        scaled *= self.factor
        return scaled


class FeatureMap(ABC):
    """Features φ_1, φ_2, … that nest. The kernel at rank M is weight(M) · Σ_{k≤M} φ_k(x) φ_k(x′)."""

    count: int
    is_mercer = False
    """Whether φ_k is √λ_k times the k-th Mercer mode of the rows, in falling order of λ_k."""

    @abstractmethod
    def __call__(self, X: Array, count: int) -> Array:
        """The first `count` ≤ `self.count` features of each row: float64, of shape (len(X), count)."""

    def weight(self, count: int) -> float:
        return 1.0


class Nystroem(FeatureMap):
    """φ(x) = L⁻¹K(Z, x), for landmarks Z drawn from the rows and K(Z, Z) = LLᵀ."""

    def __init__(self, function: KernelFunction, rows: Array, count: int, seed: int) -> None:
        self.function = function
        self.landmarks = rows[np.random.default_rng(seed).permutation(len(rows))[:count]].astype(float)
        self.count = len(self.landmarks)
        self.inverse_factor = _inverse_factor(kernel_matrix(function, self.landmarks, self.landmarks))

    def __call__(self, X: Array, count: int) -> Array:
        similarities = kernel_matrix(self.function, X.astype(float, copy=False), self.landmarks[:count])
        return blas.dtrmm(1.0, self.inverse_factor[:count, :count], similarities.T, lower=1, overwrite_b=1).T


def _inverse_factor(matrix: Array) -> Array:
    """The inverse of the in-order Cholesky factor, with a zero row and column for each landmark that adds nothing."""
    size, diagonal = len(matrix), abs(matrix.diagonal())
    require_psd(diagonal)
    upper = matrix + np.diag(JITTER * diagonal)
    pivots = np.empty(size)
    for panel in spans(size, PANEL):
        start = panel.start
        upper[panel, start:] -= upper[:start, panel].T @ upper[:start, start:]
        for k in range(start, panel.stop):
            row = upper[k, k:]
            row -= upper[start:k, k] @ upper[start:k, k:]
            pivots[k] = row[0]
            row *= row[0] ** -0.5 if row[0] > LEAST_PIVOT * diagonal[k] else 0.0
    if pivots.min() < -LEAST_PIVOT * diagonal.max():
        require_psd(np.linalg.eigvalsh(matrix))
    skipped = np.flatnonzero(upper.diagonal() == 0)
    upper[:, skipped] = 0
    upper[skipped, skipped] = 1
    inverse = lapack.dtrtri(np.triu(upper).T, lower=1, overwrite_c=1)[0]
    inverse[skipped, skipped] = 0
    return inverse


class RandomFeatures(FeatureMap):
    """Independent features with E[φ_k(x) φ_k(x′)] = K(x, x′)."""

    def __init__(self, function: KernelFunction, rows: Array, count: int, seed: int) -> None:
        self.count = count
        self.samples: list[Sample] = [
            sample_features(function, rows.shape[1], np.random.default_rng([seed, stream]))
            for stream in range(-(-count // STREAM_FEATURES))
        ]

    def __call__(self, X: Array, count: int) -> Array:
        X = X.astype(float, copy=False)
        features = np.empty((len(X), count))
        for span, sample in zip(spans(count, STREAM_FEATURES), self.samples, strict=False):
            features[:, span] = sample(X)[:, : span.stop - span.start]
        return features

    def weight(self, count: int) -> float:
        return 1 / count


class LinearModes(FeatureMap):
    """The principal axes of the rows, from an SVD, which keeps the weak ones accurate."""

    is_mercer = True

    def __init__(self, function: KernelFunction, rows: Array, count: int, seed: int) -> None:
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

    is_mercer = True

    def __init__(self, function: KernelFunction, rows: Array, count: int, seed: int) -> None:
        if len(rows) > MAX_EIGEN_ROWS:
            raise ProblemError(
                f'features = "eigen": a non-linear kernel takes at most {MAX_EIGEN_ROWS:,} rows, and there are '
                f'{len(rows):,}. Use "nystroem"'
            )
        self.function, self.rows = function, rows.astype(float)
        matrix = kernel_matrix(function, self.rows, self.rows)
        require_psd(abs(matrix.diagonal()))
        values, vectors = eigh(matrix.T, overwrite_a=True, driver="evd")
        require_psd(values)
        noise = max(len(rows) * EPS * values[-1], -10 * values[0])
        self.count = min(count, int(np.sum(values > noise)))
        self.extension = vectors[:, ::-1][:, : self.count] / np.sqrt(values[::-1][: self.count])

    def __call__(self, X: Array, count: int) -> Array:
        features = np.empty((len(X), count))
        for block in row_blocks(len(X), len(self.rows)):
            features[block] = (
                kernel_matrix(self.function, X[block].astype(float), self.rows) @ self.extension[:, :count]
            )
        return features


def feature_map(function: KernelFunction, kind: str, rows: Array, count: int, seed: int) -> FeatureMap:
    """Up to `count` features of `function`, fitted to `rows`. `kind` is "eigen", "nystroem" or "random"."""
    kinds = {
        "eigen": LinearModes if function.kernel == "linear" else KernelModes,
        "nystroem": Nystroem,
        "random": RandomFeatures,
    }
    if kind not in kinds:
        raise ProblemError(f"features = {kind!r}: there is no such feature map. {suggest(kind, kinds)}")
    return kinds[kind](function, rows, count, seed)
