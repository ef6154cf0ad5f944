"""The bounds of Cheng et al. (2023), and those that it compares with. Equation numbers are that paper's."""

import numpy as np

from sweep.bounds.setting import Limits, Setting

C2 = 12


def cheng(s: Setting) -> Limits:
    """Theorem 4.2, (8)–(11), as printed. Its premise needs N > e²⁸⁸, so it is proven on no grid."""
    steepest = np.fmax.reduce(np.abs(s.coefficients / s.eigenvalues))
    c1 = 8 * (s.ridge * np.sqrt(s.M) * steepest + np.sqrt(s.tail) / 2) ** 2 + 2.5 * s.target_norm
    residue = s.target_norm / 4 * s.rate + c1 * s.rate**2
    kept = s.least_eigenvalue / (s.least_eigenvalue + s.ridge)
    leading_variance = s.noise_var * s.M / s.N
    return Limits(
        bias_upper=s.tail + s.ridge * s.rkhs_norm * (1 + 2 * s.rate) + residue,
        bias_lower=s.tail
        + s.ridge * s.rkhs_norm * (kept * (1 - kept) - 2 * s.rate * s.ridge / (s.eigenvalues[0] + s.ridge))
        - residue,
        variance_upper=leading_variance * (1 + s.rate + C2 * s.rate**2),
        variance_lower=leading_variance * (kept**2 * (1 - s.rate) - C2 * s.rate**2),
    )


def cheng_main(s: Setting) -> Limits:
    """The upper bound of Figure 2: Theorem 4.2 without its residues."""
    return Limits(
        bias_upper=s.tail + s.ridge * s.rkhs_norm * (1 + 2 * s.rate),
        variance_upper=s.noise_var * s.M / s.N * (1 + s.rate),
    )


def cheng_sums(s: Setting) -> Limits:
    """Both bounds of Figure 3: no residues, and exact sums over the spectrum."""
    variance = s.noise_var * s.degrees_of_freedom / s.N
    return Limits(
        bias_upper=s.tail + s.shrinkage_bias * (1 + 2 * s.rate),
        bias_lower=s.tail + s.shrinkage_bias * (1 - 2 * s.rate),
        variance_upper=variance * (1 + s.rate),
        variance_lower=variance * (1 - s.rate),
    )


def cheng_ridgeless(s: Setting) -> Limits:
    """(12) with (10) and (11), at λ = 0 only."""
    bias_spread, variance_spread = s.rate**2 + 6 * s.rate**3, s.rate + C2 * s.rate**2
    leading_variance = s.noise_var * s.M / s.N
    return Limits(
        bias_upper=s.tail * (1 + bias_spread),
        bias_lower=s.tail * (1 - bias_spread),
        variance_upper=leading_variance * (1 + variance_spread),
        variance_lower=leading_variance * (1 - variance_spread),
    ).only_where(s.ridge == 0)


def bach(s: Setting) -> Limits:
    """Theorem 5.1 (Bach) at τ = 2/N, with R² = sup K(x, x) and the premise that matrix Chernoff needs."""
    return Limits(
        bias_upper=4 * s.ridge * s.rkhs_norm,
        variance_upper=s.times_noise(8 * s.kernel_sup / (s.ridge * s.N) * (1 + 2 * np.log(s.N))),
        proven=(s.tail == 0) & (2.5 * (1 + s.kernel_sup / s.ridge) * np.log(s.M * s.N / 2) <= s.N),
    ).only_where(s.ridge > 0)


def per_draw(s: Setting) -> Limits:
    """Propositions C.13 and C.14, from each draw's own δ and E. They hold for every draw with δ < ½."""
    second_order = s.delta**2 * (5 + 4 * s.delta + 4 * s.delta**2)
    filtered = s.read("filtered_shift_norm")
    bias_spread = 2 * s.delta * filtered + s.read("shift_norm") * second_order
    spread = s.delta * s.degrees_of_freedom + s.M * (1 + s.delta) * second_order
    return Limits(
        bias_upper=s.tail + filtered + bias_spread,
        bias_lower=s.tail + filtered - bias_spread,
        variance_upper=s.noise_var / s.N * (s.degrees_of_freedom + spread),
        variance_lower=s.noise_var / s.N * (s.degrees_of_freedom - spread),
        proven=True,
    ).only_where(s.delta < 0.5)


def mohri(s: Setting) -> Limits:
    """The Rademacher bound (14) at τ = 2/N, with C = 8R²H. It assumes bounded labels, so it is unproven here."""
    gap = 8 * s.kernel_sup * s.rkhs_norm / np.sqrt(s.N) * (1 + np.sqrt(np.log(s.N / 2) / 2) / 2)
    excess = s.read("train_bias") + s.noise_var * (s.read("train_variance_per_noise") - 1)
    return Limits(risk_upper=excess + gap, needs_fit=True).only_where(s.N >= 2)
