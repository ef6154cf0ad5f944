"""What every feature map is."""

from abc import ABC, abstractmethod

from sweep.arrays import Array


class FeatureMap(ABC):
    """Features φ_1, φ_2, … that nest. The kernel at rank M is weight(M) · Σ_{k≤M} φ_k(x) φ_k(x′)."""

    count: int
    magnifies_round_off = False
    """Whether `reproducibly` needs BLAS to be on one thread."""

    @abstractmethod
    def __call__(self, X: Array, count: int) -> Array:
        """The first `count` ≤ `self.count` features of each row: float64, of shape (len(X), count)."""

    def reproducibly(self, X: Array, count: int) -> Array:
        """The same, with no magnified round-off that depends on `count`, `self.count` or the other rows."""
        return self(X, count)

    def weight(self, count: int) -> float:
        return 1.0
