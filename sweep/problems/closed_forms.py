"""What the sharp bound needs from a basis in many dimensions, where a quadrature rule is often too large."""

from abc import ABC, abstractmethod

from sweep.arrays import Array


class ClosedForms(ABC):
    """Ceilings on the moments of a series Σ a_k·ψ_k(x), and of a weighted leverage k_A(x) = Σ A_k·ψ_k(x)².

    Each method treats the last axis of its argument, and leaves the others. The weights A may cover fewer modes than
    the blocks do.
    """

    starts: Array
    """The first mode of each block. A block is a run of modes that the formulas treat alike, such as one degree."""

    def exact_rule(self, rank: int, most_nodes: int) -> tuple[Array, Array] | None:
        """Return inputs and weights that are exact for a product of four series and four of the first `rank` modes.

        The result is None where that would take more than `most_nodes`.
        """
        return None

    @abstractmethod
    def fourth_norm(self, norms: Array) -> Array:
        """Return a ceiling on (E f⁴)^¼, for any series f whose coefficients in each block have these norms."""

    @abstractmethod
    def leverage_spread(self, A: Array, order: int) -> Array:
        """Return a ceiling on (E |k_A − E k_A|^order)^(1/order), for the order 2 or 4. A may have either sign."""

    @abstractmethod
    def tilted_leverage(self, A: Array, power: int) -> Array:
        """Return a ceiling on the root of E[f^power·k_A²]/E[f^power], for any series f and the power 2 or 4."""
