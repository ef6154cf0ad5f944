"""The costs of a kernel whose Mercer basis is known."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.execution.estimates.kernel import KernelCosts, nested_seconds, solver_values, sum_over_sizes
from sweep.problems import signature
from sweep.problems.mercer.bases.harmonic import TABULATED_MODES
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.spec import MercerSpec
from sweep.problems.mercer.targets import MAX_TARGET_MODES, TargetCoefficients
from sweep.risk import costs

RIDGELESS = 1e-12
"""Below this ridge, a nearly singular sample takes the stable route."""
LEAST_BLOCK_ROWS = 256
"""The fewest inputs that are read at once, however many modes each has."""
NODES_PER_MODE = 26
"""The most nodes of a quadrature rule for each mode."""
BREAK_NODES = 2**14
"""The number of nodes that an expression's kinks usually add to a quadrature rule."""


@dataclass(frozen=True)
class MercerCosts(KernelCosts):
    """The costs that follow from a Mercer type's `CostProfile`, its spectrum and its target."""

    profile: CostProfile
    rank_limit: float
    target_modes: int
    """The number of the target's coefficients, or 0 if it is an expression."""

    @classmethod
    def of(cls, spec: MercerSpec, largest_rank: int) -> Self:
        profile = spec.cost_profile(largest_rank)
        limit = profile.basis_size
        if spec.spectrum and spec.spectrum.values:
            limit = min(limit, len(spec.spectrum.values))
        if kernel := getattr(spec, "kernel", None):
            limit = min(limit, kernel.max_rank(profile.kernel_columns or profile.input_width))
        target_modes = 0
        if isinstance(spec.target, TargetCoefficients):
            target_modes = int(min(spec.target.length, profile.basis_size))
        return cls(profile, limit, target_modes)

    def trial_seconds(self, ranks: Array, sizes: Array, ridges: Array, fluctuation: bool) -> float:
        modes = self.modes(ranks)
        reading = costs.gram_seconds(modes[-1], sizes, self.profile.is_harmonic)
        reading += sizes[-1] * self._input_seconds(modes[-1])

        def solving(size: int) -> float:
            seconds = nested_seconds(modes, size, len(ridges), fluctuation)
            if ridges.min() < RIDGELESS:
                seconds += costs.stable_seconds(modes[size < self._well_conditioned_size(modes)], size).sum()
            return seconds

        return float(reading + sum_over_sizes(solving, sizes))

    def problem_seconds(self, ranks: Array, sizes: Array) -> float:
        if not self.profile.has_quadrature:
            return 0.0
        modes = self.modes(ranks)
        has_tail = not 0 < self.target_modes <= modes[0]
        residuals = 1e-8 * self._nodes(modes[-1]) * modes[-1] if has_tail else 0.0
        # Where the leverage is uneven, the certified bound searches for its best parameter at each M and N.
        searching = 5e-5 * len(modes) * len(sizes) if self.profile.has_uneven_leverage else 0.0
        return float(residuals + searching)

    def build_seconds(self, ranks: Array) -> float:
        top = self.modes(ranks)[-1]
        checking = self.profile.checking_passes * self._nodes(top) * top * self.profile.mode_seconds
        signatures = np.sum(5e-4 + signature.INPUTS * (1e-8 * self.modes(ranks) + self._input_seconds(top)))
        return float(2e-3 + 2e-5 * top + checking + signatures)

    def packed_values(self, ranks: Array) -> float:
        top = self.modes(ranks)[-1]
        nodes = self._nodes(top) + (0 if self.target_modes else BREAK_NODES)
        rule = 2 * nodes if self.profile.has_quadrature else 0
        return float(rule + 4 * max(top, self.target_modes) + MAX_TARGET_MODES)

    def build_values(self, ranks: Array) -> float:
        top = int(self.modes(ranks)[-1])
        # A signature takes every mode, and the target, at a few inputs.
        evaluated = top if self.profile.is_harmonic else max(top, self.target_modes)
        return 4.0 * signature.INPUTS * (evaluated + self._width(top))

    def work_values(self, ranks: Array, sizes: Array, trials: int) -> float:
        modes, size = self.modes(ranks), int(sizes[-1])
        top = int(modes[-1])
        # The stable route reads 2M inputs at a time, and holds them three times over.
        rows = min(size, max(LEAST_BLOCK_ROWS, 2 * top)) + self.profile.buffered_inputs
        inputs = 3 * self._width(top) * rows
        by_moments = self.profile.is_harmonic and costs.prefers_moments(top, size, top, size < top / 4)
        sums = 10 * top**2 if by_moments else 3 * top**2 + 5 * top * min(top, size)
        return max(solver_values(modes, size), sums + max(inputs, self._block_values(top)))

    def _width(self, rank: int) -> int:
        """Return the count of numbers that are drawn for one input."""
        if self.profile.has_unused_coordinates:
            return min(self.profile.input_width, max(rank, self.target_modes))
        return self.profile.input_width

    def _nodes(self, rank: int) -> int:
        """Return the most nodes that a quadrature rule for the kernel and the target can have."""
        return NODES_PER_MODE * max(rank, self.target_modes)

    def _block_values(self, rank: int) -> float:
        """Return the size of one block of the kernel's or the target's modes, with the arrays that compute it."""
        return self.profile.block_arrays * LEAST_BLOCK_ROWS * max(rank, self.target_modes)

    def _input_seconds(self, rank: int) -> float:
        """Return the time to draw one input and find its modes and label, beyond that in `costs.gram_seconds`."""
        if self.profile.is_harmonic:
            return 4e-8 if self.target_modes >= TABULATED_MODES else 2 * costs.ELEMENT * self.target_modes
        drawing = self.profile.coordinate_seconds * self._width(rank)
        return drawing + self.profile.mode_seconds * (rank + self.target_modes)

    def _well_conditioned_size(self, modes: Array) -> Array:
        """Return the N from which a sample is seldom nearly singular, at each rank."""
        # Inputs of several numbers are seldom close together.
        if self.profile.input_width > 1:
            return np.zeros_like(modes)
        return np.maximum(2 * modes, modes**2 // 40) if self.profile.needs_dense_samples else 2 * modes
