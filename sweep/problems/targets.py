"""Joining a basis, a spectrum and a workflow's target into a problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.arrays import Array
from sweep.problems.angle_bins import AngleBins
from sweep.problems.basis import Basis
from sweep.problems.harmonic import HarmonicBasis
from sweep.problems.problem import Problem, ProblemError
from sweep.problems.projection import find_breaks, project
from sweep.workflow.expression import Expression
from sweep.workflow.kernel_spec import LEAST_EIGENVALUE, Series

TABULATED_MODES = 32
"""From this many modes on, a harmonic series is quicker to look up than to sum."""


@dataclass(frozen=True, eq=False)
class SeriesTarget:
    """f = Σ γ_k ψ_k."""

    basis: Basis
    coefficients: Array

    def __call__(self, x: Array) -> Array:
        if isinstance(self.basis, HarmonicBasis) and len(self.coefficients) >= TABULATED_MODES and x.dtype == float:
            bins, table = self._lookup
            return bins.evaluate(table, self.basis.angle(x))
        return self.basis.series(self.coefficients, x)

    @cached_property
    def _lookup(self) -> tuple[AngleBins, Array]:
        assert isinstance(self.basis, HarmonicBasis)
        bandwidth = self.basis.bandwidth(len(self.coefficients))
        # In float64, rounding cos θ near ±1 costs a long Legendre series three digits.
        angles = np.linspace(0, 2 * np.arccos(np.longdouble(-1)), 2 * bandwidth + 1, endpoint=False)
        samples = self.basis.series(self.coefficients, self.basis.input_at(angles))
        amplitudes = np.fft.rfft(samples.astype(float), norm="forward")
        bins = AngleBins.cheapest(bandwidth, points=10**6)
        return bins, bins.table(amplitudes)


def mercer_problem(basis: Basis, eigenvalues: Array, target: Expression | Series) -> Problem:
    """The problem of learning `target` with the kernel Σ eigenvalues_k ψ_k ψ_k."""
    rank = len(eigenvalues)
    if (usable := np.count_nonzero(eigenvalues >= LEAST_EIGENVALUE)) < rank:
        remedy = f"Keep M to {usable}, or let it decay more slowly" if usable else "Give a larger scale or lengthscale"
        raise ProblemError(
            f"spectrum falls below {LEAST_EIGENVALUE:g} after mode {usable}, and grid.M goes up to {rank}. {remedy}"
        )
    if isinstance(target, Series):
        gammas = _gammas(target, basis)
        padded = np.pad(gammas, (0, max(0, rank - len(gammas))))
        remainder = float(np.sum(padded[rank:] ** 2))
        quadrature = basis.quadrature(len(padded))
        return Problem(basis, eigenvalues, padded[:rank], remainder, SeriesTarget(basis, gammas), quadrature)
    try:
        if not isinstance(basis, HarmonicBasis):
            coefficients, remainder, quadrature = basis.project(target, rank)
            return Problem(basis, eigenvalues, coefficients, remainder, target, quadrature)
        quadrature = basis.quadrature(rank, find_breaks(target, basis.inputs))
    except ProblemError:
        raise
    except ValueError as error:
        raise ProblemError(f"target = {target.text!r}: {error}") from None
    return Problem(basis, eigenvalues, *project(target, basis, rank, *quadrature), target, quadrature)


def modes_needed(ranks: Sequence[int], target: Expression | Series) -> int:
    """How many functions of the basis the kernel and the target use between them."""
    return max(*ranks, len(target.gammas()) if isinstance(target, Series) else 1)


def _gammas(target: Series, basis: Basis) -> Array:
    gammas = target.gammas()
    if len(gammas) <= basis.size:
        return gammas
    if target.coefficients is not None:
        raise ProblemError(
            f"target has {len(gammas):,} coefficients, and the basis only {basis.size:,} functions. Shorten the list"
        )
    return gammas[: int(basis.size)]
