"""What a bound sees, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from sweep.arrays import Array

COMPONENTS = ("risk", "bias", "variance")


class _Stored:
    """A variable of the cube, read when a bound first asks for it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, setting: "Setting", owner: Any = None) -> Array:
        return setting.read(self.name)


class Setting:
    """A block of one kernel's cells. Every array broadcasts over (M, N, ridge, noise_var, trial).

    `eigenvalues` and `coefficients` have the mode as one more, leading, axis, with NaN past each M. Sum over it with
    `total`.
    """

    def __init__(self, read: Callable[[str], Array], tau: float) -> None:
        self.read = cache(read)
        self.tau = tau

    M = _Stored("rank")
    """The number of modes: the grid's M, or the kernel's own rank where that is lower."""
    N = _Stored("N")
    ridge = _Stored("ridge")
    noise_var = _Stored("noise_var")
    eigenvalues = _Stored("eigenvalue")
    """λ_k."""
    coefficients = _Stored("coefficient")
    """γ_k."""
    tail = _Stored("tail")
    """t², the target's squared norm outside the span."""
    target_norm = _Stored("target_norm")
    """‖f‖²."""
    coherence = _Stored("coherence")
    """μ = sup Σ ψ_k(x)²."""
    kernel_sup = _Stored("kernel_sup")
    """R² = sup K(x, x)."""
    delta = _Stored("delta")
    """Each draw's δ = ‖G − I‖."""
    error_norm = _Stored("error_norm")
    """Each draw's ‖E‖."""
    gram_min = _Stored("gram_min")
    """The least eigenvalue of each draw's G."""
    gram_max = _Stored("gram_max")
    """The greatest eigenvalue of each draw's G."""

    def total(self, terms: Array) -> Array:
        """Σ_{k≤M} of an expression in `eigenvalues` and `coefficients`."""
        return np.sum(terms, axis=0, where=self._present) + 0 * self.M

    @cached_property
    def _present(self) -> Array:
        """Which modes each M has. A NaN among those must reach the sum."""
        return np.arange(len(self.eigenvalues)).reshape(-1, 1, 1, 1, 1, 1) < self.M

    @cached_property
    def least_eigenvalue(self) -> Array:
        """λ_M."""
        return np.fmin.reduce(self.eigenvalues)

    @cached_property
    def rate(self) -> Array:
        """r = √(log N / N)."""
        return np.sqrt(np.log(self.N) / self.N)

    @cached_property
    def rkhs_norm(self) -> Array:
        """H = Σ γ_k²/λ_k."""
        return self.total(self.coefficients**2 / self.eigenvalues)

    @cached_property
    def shrinkage_bias(self) -> Array:
        """I = λ² Σ γ_k²/(λ_k + λ)²."""
        return self.total((self.coefficients * self.ridge / (self.eigenvalues + self.ridge)) ** 2)

    @cached_property
    def degrees_of_freedom(self) -> Array:
        """df₂ = Σ λ_k²/(λ_k + λ)²."""
        return self.total((self.eigenvalues / (self.eigenvalues + self.ridge)) ** 2)

    def times_noise(self, per_noise: Array) -> Array:
        """σ² times a variance per unit noise, where no noise gives no variance even if that is unbounded."""
        unbounded = np.isinf(per_noise)
        if not unbounded.any():
            return self.noise_var * per_noise
        with np.errstate(invalid="ignore"):
            return np.where(unbounded & (self.noise_var == 0), 0.0, self.noise_var * per_noise)


@dataclass(frozen=True)
class Limits:
    """A bound's value. Leave out the parts that it lacks, and give NaN where it is undefined.

    A side of the risk that is left out is the sum of that side of the bias and of the variance.
    """

    bias_upper: Array | float = np.nan
    variance_upper: Array | float = np.nan
    bias_lower: Array | float = np.nan
    variance_lower: Array | float = np.nan
    risk_upper: Array | float | None = None
    risk_lower: Array | float | None = None
    proven: Array | bool = False
    needs_fit: Array | bool = False
    """Where a bound on the risk is made from the training error, and so is unknown for an unresolved trial."""

    def side(self, component: str, side: str) -> Array:
        value = getattr(self, f"{component}_{side}")
        value = self.side("bias", side) + self.side("variance", side) if value is None else value
        return np.array(value, float, ndmin=5, copy=None)

    def is_defined(self, component: str) -> Array:
        return ~(np.isnan(self.side(component, "upper")) & np.isnan(self.side(component, "lower")))

    def only_where(self, defined: Array) -> "Limits":
        """These limits, undefined and unproven outside `defined`."""
        parts = {
            name: part for name, part in vars(self).items() if name.endswith(("upper", "lower")) and part is not None
        }
        masked = {name: np.where(defined, part, np.nan) for name, part in parts.items()}
        return Limits(**masked, proven=self.proven & defined, needs_fit=self.needs_fit & defined)


BoundFunction = Callable[[Setting], Limits | Array]
"""A plain array is an upper bound on the risk."""
