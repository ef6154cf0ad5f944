"""`type = "fourier"`: the Fourier basis on the circle, with any spectrum."""

import numpy as np

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.harmonic import FourierBasis
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.spec import MercerSpec
from sweep.problems.mercer.spectrum import Spectrum
from sweep.problems.mercer.targets import MAX_TARGET_MODES


class FourierSpec(MercerSpec):
    """Fourier modes of the frequencies 0, 1, 2, … at a uniform angle. The spectrum must be given."""

    inputs_name = "circle"
    basis_name = "fourier"

    spectrum: Spectrum

    def eigensystem(self, rank: int) -> tuple[Basis, Array]:
        return FourierBasis(np.arange(max(rank, MAX_TARGET_MODES))), self.spectrum.eigenvalues(rank)

    def cost_profile(self, largest_rank: int) -> CostProfile:
        return CostProfile(is_harmonic=True, has_uneven_leverage=False, needs_dense_samples=False, block_arrays=4.5)
