"""A learning problem in the coordinates of its kernel's Mercer modes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.row_groups import RowGroups

VISIBLE_TAIL = 1e-20


def heaviest_count(rank: int) -> int:
    """How many inputs of greatest k(x) the certified bound takes one by one."""
    return max(3 * rank, 2**24 // rank**2)


def tail_sums(coefficients: Array, remainder: float) -> Array:
    """The squared norm of a target beyond each rank from 0 on, summed from the smallest end."""
    return remainder + np.append(np.cumsum(coefficients[::-1] ** 2)[::-1], 0.0)


@dataclass(frozen=True, eq=False)
class Problem:
    """A kernel's leading modes and a target. Its first M modes are the problem at rank M."""

    basis: Basis
    eigenvalues: Array
    """λ_k, falling and positive."""
    coefficients: Array
    """γ_k, for the same modes."""
    remainder: float
    """The squared norm of the target beyond those modes: exactly 0 where it is inside their span."""
    target: Callable[[Array], Array]
    """f, the noiseless labels of given inputs."""
    quadrature: tuple[Array, Array] | None = None
    """Inputs and weights that integrate k(x)·f(x)², where such a rule exists."""
    finite: bool = False
    """Whether `quadrature` lists every input that can be drawn, so that its maxima are true suprema."""
    row_groups: RowGroups | None = None
    """For a table, its held-out rows and its groups, which have errors of their own."""
    row_statistics: Callable[[int], tuple[Array, float, float]] | None = None
    """For equally likely `finite` inputs, what would otherwise take two passes over them at each rank: those of
    greatest k(x), at least `heaviest_count`, and the mean and the greatest of k(x)·(f − f_{≤M})²."""
    neglected: float = 0.0
    """The greatest size of a tail that was taken for round-off, where `remainder` is 0."""
    spanning_rank: float = np.inf
    """The rank from which the target is proven to be inside the span, so that no tail was neglected."""

    def neglected_at(self, ranks: Array | int) -> Array:
        """The greatest size that the tail can have at each of `ranks` where `tails` is 0. Elsewhere it is 0."""
        return np.where((self.tails[ranks] == 0) & (ranks < self.spanning_rank), self.neglected, 0.0)

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    @cached_property
    def tails(self) -> Array:
        """t² at each rank from 0 on. The first is ‖f‖²."""
        return tail_sums(self.coefficients, self.remainder)

    @cached_property
    def visible_tails(self) -> Array:
        """`tails`, with NaN where one is so near round-off that ψ_{>M} has no shape that can be computed."""
        return np.where(self.tails > VISIBLE_TAIL * self.norm_squared, self.tails, np.nan)

    @property
    def norm_squared(self) -> float:
        return float(self.tails[0])


ProblemsByRank = dict[int, Problem]
"""The problem at each M. Ranks that nest share one problem, and an M above its rank uses that rank."""


def nested_groups(kernel: ProblemsByRank, ranks: Array) -> list[tuple[Problem, Array, Array]]:
    """Each distinct problem among `ranks`, with the positions that it serves and the rank that it has at each."""
    positions: dict[Problem, list[int]] = {}
    for position, rank in enumerate(ranks.tolist()):
        positions.setdefault(kernel[rank], []).append(position)
    return [(problem, np.array(at), np.minimum(ranks[at], problem.rank)) for problem, at in positions.items()]
