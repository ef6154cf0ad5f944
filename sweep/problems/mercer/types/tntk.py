"""`type = "tntk"`: the truncated neural tangent kernel on the circle."""

import numpy as np

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.harmonic import FourierBasis
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.spec import MercerSpec
from sweep.problems.mercer.targets import MAX_TARGET_MODES


class TntkSpec(MercerSpec):
    """Fourier modes of the frequencies j = 1, 0, 2, 4, 6, …, in that order, at a uniform angle.

    Unless a spectrum is given, the eigenvalue is 1/8 for j = 1, and (j² + 1)/(π(j² − 1))² for the others.
    """

    inputs_name = "circle"

    def eigensystem(self, rank: int) -> tuple[Basis, Array]:
        basis = FourierBasis(np.append(1, 2 * np.arange(max(rank, MAX_TARGET_MODES))))
        if self.spectrum:
            return basis, self.spectrum.eigenvalues(rank)
        frequencies, _ = basis.modes(rank)
        squares = frequencies**2.0
        eigenvalues = np.full(rank, 1 / 8)
        eigenvalues[2:] = (squares[2:] + 1) / (np.pi * (squares[2:] - 1)) ** 2
        return basis, eigenvalues

    def cost_profile(self, largest_rank: int) -> CostProfile:
        return CostProfile(is_harmonic=True, has_uneven_leverage=False, needs_dense_samples=False)
