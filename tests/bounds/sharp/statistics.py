"""The two statistics of the sharp bound for one draw, written out from their definitions with whole matrices."""

import numpy as np

from sweep.bounds.sharp.bias import BiasChoice, bias_statistic
from sweep.bounds.sharp.cells import Cells
from sweep.bounds.sharp.variance import VarianceChoice, variance_statistic


def one_cell(moments, size, ridge):
    return Cells(np.array([ridge], float), np.array([size], float), moments.population, 0.05)


def bias_choice(moments, ridge, alpha, s, m, slack):
    nu = (1 + slack) / (m * alpha + (ridge - m * s) / moments.eigenvalues[0])
    return BiasChoice(*(np.full((1, 1), value, float) for value in (m, nu, m * alpha, ridge - m * s, 0)))


def variance_choice(ridge, alpha, s, kappa, caution=1):
    fields = kappa, kappa * ridge, alpha, kappa * ridge - s, caution, 0
    return VarianceChoice(*(np.full((1, 1), value, float) for value in fields))


def q_bias(moments, ridge, choice, modes, labels):
    """Return Q_b for the draw with these modes, over (mode, input), and these labels of a target with norm 1."""
    m, nu, size = choice.m.item(), choice.nu.item(), len(labels)
    P = moments.eigenvalues / (moments.eigenvalues + ridge)
    v = (1 - P) * moments.coefficients
    r = labels - (P * moments.coefficients) @ modes
    xi, Delta = modes @ r / size - v, modes @ modes.T / size - np.eye(len(P))
    K = 1 / (nu * (choice.gram_level.item() + choice.spare_ridge.item() / moments.eigenvalues) - 1)
    vector = -nu * (1 - m) * v / 2 + Delta @ (P * v) + nu * m * xi / 2
    return moments.tail + v @ v - 2 * (P * v) @ xi + nu * (1 - m) * np.mean(r**2) / 4 + K @ vector**2


def q_variance(statistic, modes):
    Delta = modes @ modes.T / modes.shape[1] - np.eye(len(modes))
    return (
        statistic.constant.sum()
        + statistic.F.ravel() @ np.diag(Delta)
        + statistic.U.ravel() @ Delta**2 @ statistic.V.ravel()
    )


def expectations(moments, size, ridge, alpha=0.4, m=0.8, kappa=1):
    """Return the product's constant and expectations for both statistics, with a floor that spends half the ridge."""
    cells = one_cell(moments, size, ridge)
    constant, for_bias = bias_statistic(moments, cells, bias_choice(moments, ridge, alpha, ridge / 2, m, 1))
    for_variance = variance_statistic(moments, cells, variance_choice(ridge, alpha, ridge / 2, kappa))
    return (
        (constant, moments.residual(cells.ridges).expectations(for_bias, cells)),
        (for_variance.constant.sum(axis=-1), moments.variance_expectations(for_variance, cells)),
    )
