"""The kernels that a search may try."""

from dataclasses import dataclass, replace
from typing import Any

from sweep.kernels.base import Kernel


@dataclass(frozen=True)
class Family:
    kernel: str
    weight: int
    """Its share of a grid or of random draws."""
    lengthscales: tuple[float, float] | None
    """The range, in units of √columns until `families` sets it for a table. None where only the ridge would change."""
    shapes: tuple[dict[str, Any], ...] = ({},)
    """Its other parameters, the most useful first."""

    def member(self, shape: int, share: float) -> Kernel:
        """The kernel whose lengthscale lies `share` of the way along the range, on a log scale."""
        parameters = {"kernel": self.kernel, **self.shapes[shape]}
        if self.lengthscales:
            low, high = self.lengthscales
            parameters["lengthscale"] = rounded(low * (high / low) ** share)
        return Kernel.parse(parameters)


DEPTHS = tuple({"depth": depth} for depth in (2, 1, 4))
# The RBF's error is sharp in the lengthscale. The others level off at long ones, so a few points serve them.
FAMILIES = (
    Family("rbf", 7, (0.3, 12)),
    Family("matern", 3, (0.5, 24), ({"nu": 2.5}, {"nu": 1.5})),
    Family("laplace", 1, (0.5, 24)),
    Family("polynomial", 1, (0.5, 4), ({"degree": 3}, {"degree": 2}, {"degree": 4})),
    Family("ntk", 1, None, DEPTHS),
    Family("nngp", 1, None, DEPTHS),
)


def rounded(lengthscale: float) -> float:
    """To the three digits that are printed."""
    return float(f"{lengthscale:.3g}")


def families(kernels: tuple[str, ...], columns: int, rank: int) -> list[Family]:
    """The named families, with their ranges for standardised rows of `columns` values."""
    chosen = []
    for family in FAMILIES:
        if family.lengthscales:
            low, high = (bound * columns**0.5 for bound in family.lengthscales)
            # In few dimensions landmarks lie close together, and resolve a much shorter lengthscale.
            spacing = rank ** (-1 / columns) if family.kernel == "rbf" else 1
            family = replace(family, lengthscales=(low * spacing, high))
        if family.kernel in kernels:
            chosen.append(family)
    return chosen
