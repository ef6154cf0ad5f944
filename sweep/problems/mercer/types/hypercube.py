"""`type = "hypercube"`: a kernel between vectors of signs."""

from sweep.kernels.zonal.space import Space
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.spherical import Parities
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.kernel_spec import Dim
from sweep.problems.mercer.zonal.spaces import CubeSpace
from sweep.problems.mercer.zonal_spec import ZonalSpec


class HypercubeSpec(ZonalSpec):
    """The inputs are uniform on {−1, 1}^dim, and the modes are products of distinct coordinates."""

    dim: Dim

    @property
    def space(self) -> Space:
        return CubeSpace(self.dim)

    def basis_of(self, degrees: tuple[int, ...]) -> Basis:
        return Parities(self.dim, degrees)

    def cost_profile(self, largest_rank: int) -> CostProfile:
        return CostProfile(
            input_width=self.dim,
            basis_size=self.basis_of(()).size,
            has_quadrature=False,
            needs_dense_samples=False,
            mode_seconds=3e-9,
            coordinate_seconds=3e-9,
        )
