"""The kernels whose lengthscales a search can learn, in the order in which it tries them."""

from dataclasses import dataclass

from sweep.kernels.base import Kernel
from sweep.kernels.registry import parse_kernel
from sweep.kernels.vector import LEARN


@dataclass(frozen=True)
class Candidate:
    """The sum of the kernels that are named in `terms`, or the only one, on warped or standardised columns."""

    terms: tuple[str, ...]
    warp: bool

    @property
    def name(self) -> str:
        """Its name in the record of earlier tables."""
        return " + ".join(self.terms) + (", warped" if self.warp else "")

    @property
    def kernel(self) -> Kernel:
        terms = [{"kernel": name, "lengthscale": LEARN} for name in self.terms]
        return parse_kernel(terms[0] if len(terms) == 1 else {"kernel": "sum", "terms": terms})


CANDIDATES = (
    # One term follows steps in single columns, and the other smooth trends. It is the best on most real tables.
    Candidate(("product_laplace", "matern"), warp=True),
    # A smooth target with little noise is fitted far more closely without the kinks of the warp.
    Candidate(("rbf",), warp=False),
    # This suits such a target too if it has a kink, and strays less than rbf beyond the training rows.
    Candidate(("product_laplace", "matern"), warp=False),
    Candidate(("product_laplace",), warp=True),
    Candidate(("product_laplace", "rbf"), warp=True),
    Candidate(("matern",), warp=True),
    Candidate(("laplace",), warp=True),
)
LEARNING_KERNELS = frozenset(name for candidate in CANDIDATES for name in candidate.terms)


def candidates_of(kernels: tuple[str, ...]) -> list[Candidate]:
    """Return, in order, the candidates that use only the named kernels."""
    return [candidate for candidate in CANDIDATES if set(candidate.terms) <= set(kernels)]
