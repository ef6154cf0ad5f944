"""Gaussian features with any spectrum: the model in which most asymptotic theory is stated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.problems.basis import Basis
from sweep.problems.inputs import Normal
from sweep.problems.mercer.specs import GaussianSpec
from sweep.problems.mercer.targets import mercer_problem, modes_needed
from sweep.problems.problem import ProblemsByRank


@dataclass(frozen=True)
class Coordinates(Basis):
    """ψ_k(x) = x_k. An input holds only the coordinates that the kernel or the target uses."""

    inputs: Normal
    gaussian = True

    @property
    def size(self) -> float:
        return self.inputs.dim

    def features(self, x: Array, count: int) -> Array:
        return x[:, :count].T

    def suprema(self, weights: Array, ranks: Array) -> Array:
        return np.full(len(ranks), np.inf)


def gaussian(spec: GaussianSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    rank = min(max(ranks), spec.dim or max(ranks))
    eigenvalues = spec.spectrum.eigenvalues(rank) if spec.spectrum else np.full(rank, spec.scale)
    used = modes_needed([len(eigenvalues)], spec.target)
    basis = Coordinates(Normal(min(used, spec.dim or used)))
    return dict.fromkeys(ranks, mercer_problem(basis, eigenvalues, spec.target))
