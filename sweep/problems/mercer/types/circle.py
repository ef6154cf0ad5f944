"""`type = "circle"`: a kernel between points of the unit circle."""

import numpy as np

from sweep.kernels.zonal.space import Space
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.harmonic import FourierBasis
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.zonal.spaces import SphereSpace
from sweep.problems.mercer.zonal_spec import ZonalSpec


class CircleSpec(ZonalSpec):
    """The input is a uniform angle x, and the kernel compares the points (cos x, sin x). Its modes are Fourier's."""

    inputs_name = "circle"
    basis_name = "fourier"

    @property
    def space(self) -> Space:
        return SphereSpace(2)

    def basis_of(self, degrees: tuple[int, ...]) -> Basis:
        return FourierBasis(np.array(degrees))

    def cost_profile(self, largest_rank: int) -> CostProfile:
        return CostProfile(kernel_columns=2, is_harmonic=True, has_uneven_leverage=False, needs_dense_samples=False)
