"""Joining a basis, a spectrum and a workflow's target into a problem."""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.parsing.expression import Expression
from sweep.problems.basis import Basis
from sweep.problems.problem import Problem
from sweep.problems.spec import LEAST_EIGENVALUE, Series


def mercer_problem(basis: Basis, eigenvalues: Array, target: Expression | Series, named: bool = False) -> Problem:
    """The problem of learning `target` with the kernel Σ eigenvalues_k ψ_k ψ_k, which the workflow may have `named`."""
    rank = len(eigenvalues)
    if (usable := np.count_nonzero(eigenvalues >= LEAST_EIGENVALUE)) < rank:
        subject = "kernel has a spectrum that" if named else "spectrum"
        slower = "give a shorter lengthscale" if named else "let it decay more slowly"
        remedy = f"Keep M to {usable}, or {slower}" if usable else "Give a larger scale or lengthscale"
        raise ProblemError(
            f"{subject} falls below {LEAST_EIGENVALUE:g} after mode {usable}, and grid.M goes up to {rank}. {remedy}"
        )
    if isinstance(target, Series):
        gammas = _gammas(target, basis)
        padded = np.pad(gammas, (0, max(0, rank - len(gammas))))
        remainder = float(np.sum(padded[rank:] ** 2))
        quadrature = basis.quadrature(len(padded))
        return Problem(basis, eigenvalues, padded[:rank], remainder, basis.series(gammas), quadrature)
    try:
        projection = basis.project(target, rank)
    except ProblemError:
        raise
    except ValueError as error:
        raise ProblemError(f"target = {target.text!r}: {error}") from None
    return Problem(
        basis,
        eigenvalues,
        projection.coefficients,
        projection.remainder,
        target,
        projection.quadrature,
        neglected=projection.neglected,
        spanning_rank=basis.spanning_rank(target),
    )


def modes_needed(ranks: Sequence[int], target: Expression | Series) -> int:
    """How many functions of the basis the kernel and the target use between them."""
    return max(*ranks, len(target.gammas()) if isinstance(target, Series) else 1)


def _gammas(target: Series, basis: Basis) -> Array:
    gammas = target.gammas()
    if len(gammas) <= basis.size:
        return gammas
    if target.coefficients is not None:
        raise ProblemError(
            f"target has {len(gammas):,} coefficients, and the basis only {basis.size:,} functions. Shorten the list"
        )
    return gammas[: int(basis.size)]
