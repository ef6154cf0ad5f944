"""Point predictions of the risk. They are compared as bounds are, with both sides equal."""

import numpy as np

from sweep.arrays import Array
from sweep.bounds.setting import Limits, Setting


def equivalent(s: Setting) -> Limits:
    """The deterministic equivalent of Canatar, Bordelon and Pehlevan (2021) and Simon et al. (2023)."""
    kappa = _effective_ridge(s)
    missed = kappa / (s.eigenvalues + kappa)
    excess = s.total((s.eigenvalues / (s.eigenvalues + kappa)) ** 2) / _spare_samples(s, kappa)
    bias = (1 + excess) * (s.tail + s.total((missed * s.coefficients) ** 2))
    return _point(bias, s.noise_var * excess).only_where((s.ridge > 0) | (s.N != s.M))


def fixed_design(s: Setting) -> Limits:
    """The risk where G = I and E = 0, the setting of Amini et al. (2022)."""
    return _point(s.tail + s.shrinkage_bias, s.noise_var * s.degrees_of_freedom / s.N)


def _point(bias: Array, variance: Array) -> Limits:
    return Limits(bias_upper=bias, bias_lower=bias, variance_upper=variance, variance_lower=variance)


def _spare_samples(s: Setting, kappa: Array) -> Array:
    """N − Σ L_k², without cancelling the modes whose L_k is near 1."""
    fitted, missed = s.eigenvalues / (s.eigenvalues + kappa), kappa / (s.eigenvalues + kappa)
    return s.N - s.total(fitted > 0.5) + s.total(np.where(fitted > 0.5, missed * (1 + fitted), -(fitted**2)))


def _effective_ridge(s: Setting) -> Array:
    """κ ≥ 0 with κ·Σ λ_k/(λ_k + κ) = N(κ − λ). The left side is concave, so Newton's method falls to it from above."""
    vanishes = (s.ridge == 0) & (s.N >= s.M)
    kappa = np.where(vanishes, 0.0, s.ridge + s.total(s.eigenvalues) / s.N)
    for _ in range(1000):
        shares = s.eigenvalues / (s.eigenvalues + kappa) * (kappa / (s.eigenvalues + kappa))
        following = (s.N * s.ridge + kappa * s.total(shares)) / _spare_samples(s, kappa)
        following = np.where(vanishes, 0.0, np.minimum(kappa, following))
        if not (following < kappa * (1 - 1e-12)).any():
            break
        kappa = following
    return following
