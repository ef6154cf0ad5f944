"""The `circle`, `sphere` and `hypercube` types."""

from collections.abc import Callable, Sequence
from functools import partial
from math import log, sqrt

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.problems.basis import Basis
from sweep.problems.mercer.bases.harmonic import FourierBasis
from sweep.problems.mercer.bases.spherical import Parities, SphericalHarmonics
from sweep.problems.mercer.specs import HypercubeSpec, MercerSpec, SphereSpec
from sweep.problems.mercer.targets import mercer_problem, modes_needed
from sweep.problems.mercer.zonal.spaces import CubeSpace, Space, SphereSpace
from sweep.problems.mercer.zonal.spectra import log_spectrum
from sweep.problems.problem import ProblemsByRank

ACCURACY = 1e-7
"""The relative error allowed in an eigenvalue. The risk can be off by a few times this."""
TIE_DECIMALS = 10
GREATEST_EIGENVALUE = 1e100


def circle(spec: MercerSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """A kernel between the points (cos x, sin x)."""
    return _kernel(spec, SphereSpace(2), lambda degrees: FourierBasis(np.array(degrees)), ranks)


def sphere(spec: SphereSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    return _kernel(spec, SphereSpace(spec.dim), partial(SphericalHarmonics, spec.dim), ranks)


def hypercube(spec: HypercubeSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    return _kernel(spec, CubeSpace(spec.dim), partial(Parities, spec.dim), ranks)


def _kernel(
    spec: MercerSpec, space: Space, basis_of: Callable[[tuple[int, ...]], Basis], ranks: Sequence[int]
) -> ProblemsByRank:
    modes, rank = modes_needed(ranks, spec.target), max(ranks)
    if spec.spectrum:
        basis = basis_of(tuple(space.degrees(modes).tolist()))
        eigenvalues = spec.spectrum.eigenvalues(int(min(rank, basis.size)))
    else:
        function = spec.with_default_lengthscale(sqrt(space.squared_radius))
        degrees, eigenvalues = _rank_modes(log_spectrum(function, space, modes), space, rank)
        basis = basis_of(degrees)
    return dict.fromkeys(ranks, mercer_problem(basis, eigenvalues, spec.target, named=spec.kernel is not None))


def _rank_modes(spectrum: Array, space: Space, rank: int) -> tuple[tuple[int, ...], Array]:
    """Every degree in the order of the basis, and the eigenvalues of the first `rank` modes, or of all there are.

    The kernel's own degrees come first, by falling eigenvalue, and the lower one first in a tie. Those whose
    eigenvalue is zero or lost in round-off follow in rising order, for a target to use.
    """
    values, errors = spectrum
    if values.max() > log(GREATEST_EIGENVALUE):
        raise ProblemError(
            f"kernel has an eigenvalue above {GREATEST_EIGENVALUE:g}. Give a smaller scale or a larger lengthscale"
        )
    unresolved = errors > values + log(ACCURACY)
    floor = np.logaddexp(values, errors)[unresolved].max(initial=-np.inf)
    known = values > floor
    order = np.argsort(np.where(known, -values.round(TIE_DECIMALS), np.inf), kind="stable").tolist()
    logs: list[float] = []
    for degree in order[: known.sum()]:
        if len(logs) < rank:
            logs += [values[degree]] * min(space.multiplicity(degree), rank - len(logs))
    if not logs:
        raise ProblemError("kernel has no eigenvalue above its round-off. Give a smoother kernel that is not zero")
    if len(logs) < rank and unresolved.any():
        raise ProblemError(
            f"kernel has no closed form here, and its eigenvalues after mode {len(logs)} are zero or too small to "
            f"integrate accurately, but grid.M goes up to {rank}. Keep M to {len(logs)}"
        )
    return tuple(order), np.exp(np.minimum.accumulate(logs))
