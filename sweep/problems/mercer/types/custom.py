"""`type = "custom"`: a kernel on the user's own orthonormal basis."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sweep.arrays import Array
from sweep.errors import InputError, ProblemError
from sweep.parsing.user_code import Definition, UserCode
from sweep.problems.basis import Basis
from sweep.problems.inputs import Inputs
from sweep.problems.mercer.bases.custom import CustomBasis, PackedBasis
from sweep.problems.mercer.bases.custom_inputs import SAMPLED_AT_ONCE
from sweep.problems.mercer.cost_profile import CostProfile
from sweep.problems.mercer.spec import MercerSpec


class CustomSpec(MercerSpec):
    """The modes are those of a `CustomBasis`, and so are the eigenvalues unless a spectrum is given."""

    basis: Definition

    @property
    def user_code(self) -> list[UserCode]:
        return [self.basis]

    def eigensystem(self, rank: int) -> tuple[Basis, Array]:
        basis = _checked_definition(self.basis)
        rank = int(min(rank, basis.size))
        eigenvalues = self.spectrum.eigenvalues(rank) if self.spectrum else basis.eigenvalues(rank)
        basis.check(int(min(self.modes_needed(len(eigenvalues)), basis.size)))
        return basis, eigenvalues

    def stored_inputs(self, label: str, largest_rank: int, seed: int) -> Inputs:
        raise InputError(
            f"The inputs of kernel {label!r} come from your own basis, which a store does not keep. "
            f"Call its `draw(trial, N, seed={seed})`."
        )

    def cost_profile(self, largest_rank: int) -> CostProfile:
        profile = CostProfile(needs_dense_samples=False, buffered_inputs=SAMPLED_AT_ONCE, checking_passes=3)
        # A store's record has no code to measure, and a faulty basis is left for `build` to refuse.
        if self.basis.payload is not None:
            with suppress(ProblemError):
                basis = _checked_definition(self.basis)
                return replace(profile, input_width=_input_width(basis), basis_size=basis.size)
        return profile


def _checked_definition(code: UserCode) -> PackedBasis:
    """Return the basis that `code` defines, or refuse a definition that is not a `CustomBasis`."""
    if not isinstance(code.load(), CustomBasis):
        raise ProblemError(f"basis: {code.name} is not a sweep.CustomBasis. Wrap it in one")
    return PackedBasis(code)


@lru_cache(maxsize=64)
def _input_width(basis: PackedBasis) -> int:
    """Return the numbers in one input. It is cached because finding it runs the user's sampler."""
    return basis.inputs.width
