"""`type = "sphere"`: a kernel between points of the unit sphere."""

from typing import Annotated

from pydantic import Field

from sweep.kernels.zonal.space import Space
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.spherical import SphericalHarmonics
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.kernel_spec import Dim
from sweep.problems.mercer.zonal.spaces import SphereSpace
from sweep.problems.mercer.zonal_spec import ZonalSpec


class SphereSpec(ZonalSpec):
    """The inputs are uniform unit vectors of `dim` numbers, and the modes are spherical harmonics."""

    dim: Annotated[Dim, Field(ge=2)]

    @property
    def space(self) -> Space:
        return SphereSpace(self.dim)

    def basis_of(self, degrees: tuple[int, ...]) -> Basis:
        return SphericalHarmonics(self.dim, degrees)

    def cost_profile(self, largest_rank: int) -> CostProfile:
        return CostProfile(input_width=self.dim, has_quadrature=False, mode_seconds=6e-9)
