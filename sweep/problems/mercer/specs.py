"""The kernel types whose Mercer basis is known on their inputs."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sweep.kernels.base import Kernel, KernelName
from sweep.parsing.section import Count
from sweep.parsing.user_code import Definition
from sweep.problems.spec import ProblemSpec, Spectrum, Target

MAX_DIM = 1024
MAX_GAUSSIAN_DIM = 100_000
Dim = Annotated[Count, Field(le=MAX_DIM)]


class MercerSpec(ProblemSpec, Kernel):
    """A named kernel, or any spectrum over the basis of its inputs."""

    kernel: KernelName | None = None  # type: ignore[assignment]
    spectrum: Spectrum | None = None
    target: Target

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.kernel is None) == (self.spectrum is None):
            example = "linear" if self.type == "gaussian" else "rbf"
            raise ValueError(f'give exactly one of kernel and spectrum, such as kernel = "{example}"')
        return self

    @property
    def restorable(self) -> bool:
        return not self.is_custom


class SphereSpec(MercerSpec):
    """On the unit sphere of vectors of `dim` numbers."""

    dim: Annotated[Dim, Field(ge=2)]


class HypercubeSpec(MercerSpec):
    """On {−1, 1}^dim."""

    dim: Dim


class HermiteSpec(MercerSpec):
    """On standard Gaussian vectors: the RBF kernel, or a spectrum over the Hermite polynomials."""

    dim: Dim = 1

    @model_validator(mode="after")
    def _check_kernel(self) -> Self:
        if self.kernel is not None and not _is_rbf(self):
            raise ValueError(
                f"kernel = {self.kernel!r} has no known basis on Gaussian inputs. Use 'rbf' or a product of them, "
                "a spectrum, type = 'gaussian' for a linear kernel, or type = 'sphere' for any other"
            )
        return self


class GaussianSpec(MercerSpec):
    """Features that are independent standard Gaussians: `dim` of them, or as many as are used."""

    dim: Annotated[Count, Field(le=MAX_GAUSSIAN_DIM)] | None = None

    @model_validator(mode="after")
    def _check_kernel(self) -> Self:
        if self.kernel not in (None, "linear"):
            raise ValueError(
                f"kernel = {self.kernel!r} has no Gaussian features. Use 'linear' or a spectrum; "
                "type = 'hermite' has the RBF kernel on Gaussian inputs"
            )
        if self.kernel and self.dim is None:
            raise ValueError("a linear kernel needs the number of features. Add one, such as dim = 100")
        return self


class CustomSpec(ProblemSpec):
    """A user's `CustomBasis`, with its own eigenvalues unless a spectrum is given."""

    basis: Definition
    spectrum: Spectrum | None = None
    target: Target

    @property
    def restorable(self) -> bool:
        return False


def _is_rbf(function: Kernel) -> bool:
    return all(map(_is_rbf, function.terms)) if function.kernel == "product" else function.kernel == "rbf"


class PaperSpec(ProblemSpec):
    """`tntk` or `legendre`: a basis with the paper's spectrum, unless another is given."""

    target: Target
    spectrum: Spectrum | None = None


class FourierSpec(ProblemSpec):
    """The Fourier basis on the circle, with any spectrum."""

    target: Target
    spectrum: Spectrum
