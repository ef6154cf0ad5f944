"""Fits one trial's samples by each loss, and measures what the bounds on that learner need."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from sweep.arrays import Array, row_blocks
from sweep.learners.margins.hinge import hinge_path
from sweep.learners.margins.leave_one_out import leave_one_out_error
from sweep.learners.margins.mistake_bounds import mistake_bounds
from sweep.learners.margins.perceptron import train_perceptron
from sweep.linalg.factorisations import triangle
from sweep.linalg.ridge import by_svd, normal_equations, solve_plane
from sweep.problems.problem import Problem
from sweep.problems.row_classes import RowClasses

Fit = tuple[Array, dict[str, Array | float]]
"""The coefficients on the features over (ridge, output, feature), and measurements of the fits, by variable."""


class Fitter(ABC):
    """Fits the first rows of `drawn`, through the problem's first `rank` features. A missing fit is NaN."""

    by_cell: ClassVar[tuple[str, ...]] = ()
    """The names of the measurements that have a value for each ridge."""
    by_draw: ClassVar[tuple[str, ...]] = ()
    """The names of the measurements that do not depend on the ridge."""

    def __init__(self, problem: Problem, classes: RowClasses, drawn: Array, rank: int) -> None:
        self.problem, self.classes, self.drawn = problem, classes, drawn
        self.roots = np.sqrt(problem.eigenvalues[:rank])

    @abstractmethod
    def fit(self, size: int, rank: int, ridges: Array) -> Fit:
        """Fit `size` rows at each ridge. It is quickest if the sizes of successive calls rise."""

    def examples(self, rows: Array, rank: int) -> tuple[Array, Array]:
        """Return the features of `rows` over (row, feature), and their labels over (row, output)."""
        return self.problem.basis.features(rows, rank).T * self.roots[:rank], self.classes.signs(rows)


class SquaredFitter(Fitter):
    """Ridge regression. One decomposition serves every ridge and output, and each row enters the Gram matrix once."""

    by_cell = ("squared_risk",)
    _summed = 0
    _sums: tuple[Array | float, Array | float] = 0.0, 0.0

    def fit(self, size: int, rank: int, ridges: Array) -> Fit:
        if size < rank:
            features, signs = self.examples(self.drawn[:size], rank)
            coefficients = solve_plane(features @ features.T / size, signs.T / size, np.array([size]), ridges)[0]
            coefficients = coefficients @ features
        else:
            gram, cross = self._normal_equations(size)
            coefficients = solve_plane(gram[:rank, :rank], cross[:, :rank], np.array([rank]), ridges)[0]
        is_lost = np.isnan(coefficients).any(axis=(1, 2))
        if is_lost.any():
            factor = triangle(map(np.hstack, self._blocks(self.drawn[:size], rank))) / np.sqrt(size)
            coefficients[is_lost] = [by_svd(factor, rank, ridge) for ridge in ridges[is_lost]]
        assert self.problem.output_coefficients is not None
        misses = coefficients * self.roots[:rank] - self.problem.output_coefficients[:rank].T
        risks = self.problem.tails[rank] + self.classes.output_weight * np.square(misses).sum(axis=(1, 2))
        return coefficients, {"squared_risk": risks}

    def _normal_equations(self, size: int) -> tuple[Array, Array]:
        """Return the normal equations of the first `size` rows, by adding the new rows to those of the last call."""
        if size < self._summed:
            self._summed, self._sums = 0, (0.0, 0.0)
        if size > self._summed:
            rank = len(self.roots)
            gram, cross = normal_equations(self._blocks(self.drawn[self._summed : size], rank), rank, 1)
            self._summed, self._sums = size, (self._sums[0] + gram, self._sums[1] + cross)
        return np.divide(self._sums[0], size), np.divide(self._sums[1], size)

    def _blocks(self, rows: Array, rank: int) -> Iterator[tuple[Array, Array]]:
        return (self.examples(rows[block], rank) for block in row_blocks(len(rows), rank))


class HingeFitter(Fitter):
    """The support vector machine. With many classes, a row is a support vector if it is one for any class."""

    by_cell = ("support_share", "leave_one_out_error")
    leaves_one_out = False

    def fit(self, size: int, rank: int, ridges: Array) -> Fit:
        features, signs = self.examples(self.drawn[:size], rank)
        coefficients = np.full((len(ridges), signs.shape[1], rank), np.nan)
        shares, errors = np.full((2, len(ridges)), np.nan)
        paths = [hinge_path(features, column, ridges) for column in signs.T]
        for index, found in enumerate(zip(*paths, strict=True)):
            machines = [machine for machine in found if machine is not None]
            if len(machines) < len(found):
                continue
            coefficients[index] = [machine.coefficients for machine in machines]
            shares[index] = np.any([machine.multipliers > 0 for machine in machines], axis=0).mean()
            if self.leaves_one_out:
                errors[index] = leave_one_out_error(features, signs, machines, ridges[index])
        return coefficients, {"support_share": shares, "leave_one_out_error": errors}


class LeaveOneOutFitter(HingeFitter):
    """The support vector machine, with its leave-one-out error."""

    leaves_one_out = True


class PerceptronFitter(Fitter):
    """The perceptron, which has no ridge and so gives one fit. With many classes, its counts are summed over them."""

    by_draw = ("mistakes", "first_pass_mistakes", "mistake_limit", "first_pass_limit")

    def fit(self, size: int, rank: int, ridges: Array) -> Fit:
        features, signs = self.examples(self.drawn[:size], rank)
        coefficients, counts = [], []
        for column in signs.T:
            trained, first_pass = train_perceptron(features, column), train_perceptron(features, column, max_passes=1)
            coefficients.append(trained.coefficients)
            counts.append([trained.mistakes, first_pass.mistakes, *mistake_bounds(features, column)])
        return np.array([coefficients]), dict(zip(self.by_draw, np.sum(counts, axis=0), strict=True))


FITTERS: dict[str, type[Fitter]] = {"squared": SquaredFitter, "hinge": HingeFitter, "perceptron": PerceptronFitter}
