"""The costs of a kernel whose Mercer basis is known."""

from dataclasses import dataclass
from math import inf
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.execution.estimates.kernel import KernelCosts, function_rank, nested_seconds, solver_values, sum_over_sizes
from sweep.problems import signature
from sweep.problems.mercer.bases.custom_inputs import SAMPLED_AT_ONCE
from sweep.problems.mercer.bases.harmonic import TABULATED_MODES
from sweep.problems.mercer.specs import MAX_GAUSSIAN_DIM
from sweep.problems.mercer.types.custom import basis_size
from sweep.problems.spec import MAX_TARGET_MODES, Series
from sweep.risk import costs

HARMONIC_TYPES = ("tntk", "legendre", "fourier", "circle")
"""Their Gram matrices can come from trigonometric moments, in a time for each input that does not grow with M."""
MODE_SECONDS = {"sphere": 6e-9, "hypercube": 3e-9, "hermite": 5e-9, "gaussian": 1e-9, "custom": 2e-8}
"""The time to evaluate one mode at one input."""
SIGN_SECONDS, NORMAL_SECONDS = 3e-9, 2e-8
"""The time to draw one coordinate of an input."""
RIDGELESS = 1e-12
"""Below this ridge, a nearly singular sample takes the stable route."""
LEAST_BLOCK_ROWS = 256
"""The fewest inputs that are read at once, however many modes each has."""
NODES_PER_MODE = 26
"""The most nodes of a quadrature rule for each mode."""
BREAK_NODES = 2**14
"""The nodes that an expression's kinks usually add."""


@dataclass(frozen=True)
class MercerCosts(KernelCosts):
    type: str
    rank_limit: float
    dim: int
    """How many numbers make an input. Gaussian features have only as many as the kernel and its target use."""
    target_modes: int
    """This is 0 for an expression."""

    @classmethod
    def of(cls, spec: Any) -> Self:
        dim, functions = _basis_size(spec)
        limit = functions
        if spec.spectrum and spec.spectrum.values:
            limit = min(limit, len(spec.spectrum.values))
        if getattr(spec, "kernel", None):
            limit = min(limit, function_rank(spec, 2 if spec.type == "circle" else dim))
        target_modes = 0
        if isinstance(target := spec.target, Series):
            target_modes = int(min(len(target.coefficients) if target.coefficients else target.modes, functions))
        return cls(spec.type, limit, dim, target_modes)

    @property
    def is_harmonic(self) -> bool:
        return self.type in HARMONIC_TYPES

    def trial_seconds(self, ranks: Array, sizes: Array, ridges: Array, fluctuation: bool) -> float:
        modes = self.modes(ranks)
        reading = costs.gram_seconds(modes[-1], sizes, self.is_harmonic) + sizes[-1] * self._input_seconds(modes[-1])

        def solving(size: int) -> float:
            seconds = nested_seconds(modes, size, len(ridges), fluctuation)
            if ridges.min() < RIDGELESS:
                seconds += costs.stable_seconds(modes[size < self._steady_size(modes)], size).sum()
            return seconds

        return float(reading + sum_over_sizes(solving, sizes))

    def problem_seconds(self, ranks: Array, sizes: Array) -> float:
        if not self.is_harmonic and self.type != "custom":
            return 0.0
        modes = self.modes(ranks)
        has_tail = not 0 < self.target_modes <= modes[0]
        residuals = 1e-8 * self._nodes(modes[-1]) * modes[-1] if has_tail else 0.0
        # Only a basis whose k(x) varies has a Laplace transform to search at each M and N.
        return float(residuals + (5e-5 * len(modes) * len(sizes) if self.type in ("legendre", "custom") else 0.0))

    def build_seconds(self, ranks: Array) -> float:
        top = self.modes(ranks)[-1]
        checking = 3 * self._nodes(top) * top * MODE_SECONDS["custom"] if self.type == "custom" else 0.0
        signatures = np.sum(5e-4 + signature.INPUTS * (1e-8 * self.modes(ranks) + self._input_seconds(top)))
        return float(2e-3 + 2e-5 * top + checking + signatures)

    def packed_values(self, ranks: Array) -> float:
        top = self.modes(ranks)[-1]
        nodes = self._nodes(top) + (0 if self.target_modes else BREAK_NODES)
        rule = 2 * nodes if self.is_harmonic or self.type == "custom" else 0
        return float(rule + 4 * max(top, self.target_modes) + MAX_TARGET_MODES)

    def build_values(self, ranks: Array) -> float:
        top = int(self.modes(ranks)[-1])
        # A signature takes every mode, and the target, at a few inputs.
        evaluated = top if self.is_harmonic else max(top, self.target_modes)
        return 4.0 * signature.INPUTS * (evaluated + self._width(top))

    def work_values(self, ranks: Array, sizes: Array, trials: int) -> float:
        modes, size = self.modes(ranks), int(sizes[-1])
        top = int(modes[-1])
        # The stable route reads 2M inputs at a time, and holds them three times over.
        rows = min(size, max(LEAST_BLOCK_ROWS, 2 * top)) + (SAMPLED_AT_ONCE if self.type == "custom" else 0)
        inputs = 3 * self._width(top) * rows
        by_moments = self.is_harmonic and costs.prefers_moments(top, size, top, size < top / 4)
        sums = 10 * top**2 if by_moments else 3 * top**2 + 5 * top * min(top, size)
        return max(solver_values(modes, size), sums + max(inputs, self._block_values(top)))

    def _width(self, rank: int) -> int:
        return min(self.dim, max(rank, self.target_modes)) if self.type == "gaussian" else self.dim

    def _nodes(self, rank: int) -> int:
        return NODES_PER_MODE * max(rank, self.target_modes)

    def _block_values(self, rank: int) -> float:
        """One block of the kernel's or the target's modes, with the arrays that compute it."""
        arrays = 4.5 if self.type in ("fourier", "legendre") else 8.0
        return arrays * LEAST_BLOCK_ROWS * max(rank, self.target_modes)

    def _input_seconds(self, rank: int) -> float:
        """The time to draw one input and find its modes and label, beyond what `costs.gram_seconds` allows."""
        if self.is_harmonic:
            return 4e-8 if self.target_modes >= TABULATED_MODES else 2 * costs.ELEMENT * self.target_modes
        drawing = (SIGN_SECONDS if self.type == "hypercube" else NORMAL_SECONDS) * self._width(rank)
        return drawing + MODE_SECONDS[self.type] * (rank + self.target_modes)

    def _steady_size(self, modes: Array) -> Array:
        """The N from which a sample is seldom nearly singular. Inputs of many numbers are seldom close together."""
        if self.dim > 1:
            return np.zeros_like(modes)
        return np.maximum(2 * modes, modes**2 // 40) if self.type in ("legendre", "hermite") else 2 * modes


def _basis_size(spec: Any) -> tuple[int, float]:
    """The most numbers in one input, and the number of functions in the basis."""
    match spec.type:
        case "gaussian":
            return spec.dim or MAX_GAUSSIAN_DIM, spec.dim or inf
        case "hypercube":
            return spec.dim, 2.0 ** min(spec.dim, 63)
        case "sphere" | "hermite":
            return spec.dim, inf
        case "custom" if spec.basis.payload is not None:
            return basis_size(spec.basis)
    return 1, inf
