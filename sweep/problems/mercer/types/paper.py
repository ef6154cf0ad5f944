"""The paper's two kernels, and the plain Fourier one."""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.harmonic import FourierBasis, LegendreBasis
from sweep.problems.mercer.specs import FourierSpec, PaperSpec
from sweep.problems.mercer.targets import mercer_problem
from sweep.problems.problem import ProblemsByRank
from sweep.problems.spec import MAX_TARGET_MODES


def tntk(spec: PaperSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """The truncated neural tangent kernel on the circle: frequencies 1, 0, 2, 4, 6, …"""
    basis = FourierBasis(np.append(1, 2 * np.arange(max(*ranks, MAX_TARGET_MODES))))
    squares = basis.modes(max(ranks))[0] ** 2.0
    eigenvalues = np.full(len(squares), 1 / 8)
    eigenvalues[2:] = (squares[2:] + 1) / (np.pi * (squares[2:] - 1)) ** 2
    return _kernel(spec, basis, eigenvalues, ranks)


def legendre(spec: PaperSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """Legendre polynomials with λ_k = (3/π²) k⁻², which sum to ½ as those of `tntk` do."""
    return _kernel(spec, LegendreBasis(), 3 / (np.pi * np.arange(1, max(ranks) + 1)) ** 2, ranks)


def fourier(spec: FourierSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """Frequencies 0, 1, 2, … on the circle."""
    basis = FourierBasis(np.arange(max(*ranks, MAX_TARGET_MODES)))
    return dict.fromkeys(ranks, mercer_problem(basis, spec.spectrum.eigenvalues(max(ranks)), spec.target))


def _kernel(spec: PaperSpec, basis: Basis, default: Array, ranks: Sequence[int]) -> ProblemsByRank:
    eigenvalues = spec.spectrum.eigenvalues(max(ranks)) if spec.spectrum else default
    return dict.fromkeys(ranks, mercer_problem(basis, eigenvalues, spec.target))
