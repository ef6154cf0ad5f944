"""The marginal likelihood of a Gaussian process on blocks of rows that are taken to be independent, and its gradient.

A block's labels y have the covariance v·C, where C = K + noise·W⁻¹ + subject·S. K is the kernel matrix, W holds the
rows' weights, and S is 1 between rows of one subject. The variance v is set to its best value, Σ yᵀC⁻¹y / (rows).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sweep.arrays import Array
from sweep.kernels.gradients import RowPairs
from sweep.kernels.vector import LengthscaleKernel
from sweep.linalg.concurrent import factorise, invert_from_factor, solve_with_factor


@dataclass(frozen=True, eq=False)
class Block:
    """A few hundred rows with their centred labels, over (row, output), and their weights."""

    pairs: RowPairs
    labels: Array
    weights: Array
    same_subject: Array | None
    """The matrix S, or None where the rows are independent."""
    fixed: Array | float
    """The part of K that is not being learned."""


class Likelihood(NamedTuple):
    """The negative logarithm of the likelihood, and its derivatives in the logarithm of each parameter."""

    loss: float
    lengthscales: Array
    """The derivatives over (term, column)."""
    scales: Array
    noise: float
    subject: float
    error: float
    """The weighted mean squared error of predicting each row from the other rows of its block."""


def likelihood(blocks: list[Block], terms: list[LengthscaleKernel], noise: float, subject: float) -> Likelihood | None:
    """Return the likelihood of the sum of the `terms`, or None where a covariance is not positive definite."""
    solved, fit, log_determinant, error = [], 0.0, 0.0, 0.0
    for block in blocks:
        parts = [term.differentiate(block.pairs) for term in terms]
        matrix = parts[0][0] + block.fixed
        for values, _ in parts[1:]:
            matrix += values
        if block.same_subject is not None:
            matrix += subject * block.same_subject
        matrix.flat[:: len(matrix) + 1] += noise / block.weights
        if not factorise(matrix):
            return None
        log_determinant += 2 * np.log(matrix.diagonal()).sum()
        duals = solve_with_factor(matrix, block.labels.T)
        invert_from_factor(matrix)
        inverse = np.where(np.tri(len(matrix), dtype=bool), matrix, matrix.T)
        fit += np.vdot(duals, block.labels.T)
        error += np.square(duals / inverse.diagonal()).sum(axis=0) @ block.weights
        solved.append((block, parts, duals, inverse))

    count, outputs = sum(block.labels.size for block in blocks), blocks[0].labels.shape[1]
    by_lengthscale, by_scale = np.zeros((len(terms), blocks[0].pairs.rows.shape[1])), np.zeros(len(terms))
    by_noise = by_subject = 0.0
    for block, parts, duals, by_entry in solved:
        # This turns C⁻¹ into the loss's derivative in each entry of C.
        by_entry *= outputs / 2
        by_entry -= np.dot(duals.T * (count / fit / 2), duals)
        for index, (values, gradient) in enumerate(parts):
            by_lengthscale[index] += gradient(by_entry)
            by_scale[index] += np.vdot(by_entry, values)
        by_noise += noise * np.sum(by_entry.diagonal() / block.weights)
        if block.same_subject is not None:
            by_subject += subject * np.vdot(by_entry, block.same_subject)
    loss = (count * np.log(fit / count) + outputs * log_determinant) / 2
    total_weight = sum(block.weights.sum() for block in blocks)
    return Likelihood(float(loss), by_lengthscale, by_scale, by_noise, by_subject, error / total_weight)
