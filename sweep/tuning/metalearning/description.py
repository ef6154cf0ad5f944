"""Describes a table by a few numbers that cost far less to compute than a search does."""

import numpy as np

from sweep.arrays import Array
from sweep.features.scaling import Scaling
from sweep.features.warp import Warp
from sweep.kernels.registry import parse_kernel
from sweep.linalg.threads import single_threaded
from sweep.tuning.folds import SplitTable

SAMPLE_ROWS = 256
"""The most rows that are looked at, so that the cost does not grow with the table."""
QUICK_RIDGES = np.logspace(-6, 2, 9)
"""What a quick model may add to the diagonal of its kernel matrix, as shares of that diagonal's mean."""
LEAST_ERROR = 1e-9


def describe(split: SplitTable, seed: int) -> dict[str, float]:
    """Return the features of a table with a numeric target, from a sample of the rows that are not test rows."""
    rows = split.training_rows()
    rows = rows if split.weights is None else rows[split.weights[rows] > 0]
    at = np.sort(np.random.default_rng(seed).permutation(rows)[:SAMPLE_ROWS])
    sample = split.rows(at, at)
    inputs, labels = sample.inputs.astype(float), sample.labels.astype(float)[:, None]
    with single_threaded():
        standard, warped = Scaling.fit(inputs)(inputs), Warp.fit(inputs)(inputs)
        target = Scaling.fit(labels)(labels)[:, 0]
        features = {"rows": len(rows), "columns": inputs.shape[1], "target_skew": abs(np.mean(target**3))}
        features |= _column_features(standard) | _quick_model_features(standard, warped, target)
    return {name: float(value) for name, value in features.items()}


def _column_features(standard: Array) -> dict[str, float]:
    distinct = 1 + np.count_nonzero(np.diff(np.sort(standard, axis=0), axis=0), axis=0)
    numeric = standard[:, distinct > 2]
    variances = np.linalg.eigvalsh(standard @ standard.T)
    return {
        "binary_share": np.mean(distinct <= 2),
        "distinct_share": np.mean(distinct) / len(standard),
        "column_skew": abs(np.mean(numeric**3, axis=0)).sum() / max(numeric.shape[1], 1),
        "first_component_share": variances[-1] / (variances.sum() or 1),
    }


def _quick_model_features(standard: Array, warped: Array, target: Array) -> dict[str, float]:
    """Compare four models that learn no lengthscales. Each gain is the ratio of two of their errors."""
    columns = standard.shape[1]
    smooth = parse_kernel({"kernel": "rbf", "lengthscale": 2 * columns**0.5})
    stepped = parse_kernel({"kernel": "product_laplace", "lengthscale": 2.0 * columns})
    matrices = (
        standard @ standard.T,
        warped @ warped.T,
        smooth.matrix(standard, standard),
        stepped.matrix(warped, warped),
    )
    linear, warped_linear, rbf, product_laplace = (leave_one_out_error(matrix, target) for matrix in matrices)
    return {
        "least_error": min(linear, warped_linear, rbf, product_laplace),
        "gain_from_warp": linear / warped_linear,
        "gain_from_curves": linear / rbf,
        "gain_from_steps": rbf / product_laplace,
    }


def leave_one_out_error(matrix: Array, target: Array) -> float:
    """Return the least leave-one-out error of kernel ridge regression with this kernel `matrix` at QUICK_RIDGES."""
    values, vectors = np.linalg.eigh(matrix)
    inverses = 1 / (values[:, None] + QUICK_RIDGES * (values.mean() or 1))
    residuals = (vectors * (target @ vectors)) @ inverses / (vectors**2 @ inverses)
    return max(float(np.mean(residuals**2, axis=0).min()), LEAST_ERROR)
