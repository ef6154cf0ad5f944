"""The base class of feature maps."""

from abc import ABC, abstractmethod

from sweep.arrays import Array
from sweep.kernels.base import Kernel
from sweep.kernels.inputs import InputCollection


class FeatureMap(ABC):
    """A sequence of features φ_1, φ_2, …, whose first M do not depend on how many more there are.

    The kernel at rank M is weight(M) · Σ_{k≤M} φ_k(x) φ_k(x′).
    """

    kernel: Kernel
    """The kernel that they stand for."""
    count: int
    """How many features there are."""
    magnifies_round_off = False
    """Whether round-off is magnified so much that `reproducibly` also needs BLAS to run on one thread."""

    @abstractmethod
    def __call__(self, X: InputCollection, count: int) -> Array:
        """Return the first `count` ≤ `self.count` features of each input, as float64 of shape (len(X), count)."""

    def reproducibly(self, X: InputCollection, count: int) -> Array:
        """Return the features without magnified round-off that depends on `count`, `self.count` or the other inputs."""
        return self(X, count)

    def weight(self, count: int) -> float:
        """Return the factor on the sum of the first `count` features' products that makes it the kernel."""
        return 1.0
