"""Turns the problems of a table into problems of classification.

With more than two classes the target has several outputs. The problem then holds, for each mode and for the tail, the
norm over those outputs. The certified bound uses the target only through such norms, so it holds for their summed risk.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import Problem
from sweep.problems.row_classes import RowClasses
from sweep.problems.table.basis import RowBasis
from sweep.problems.table.modes import Modes
from sweep.problems.table.row_features import RowFeatures

TAIL_ROUND_OFF = 1e-8
"""The tail of several outputs is found by subtraction, so one below this share of the target is taken to be 0."""


def with_classes(
    problems: Mapping[Modes, Problem], classes: RowClasses, features: RowFeatures, population: Array
) -> dict[Modes, Problem]:
    """Return the problems with their classes. Each must have the first output as its target."""
    if classes.output_count == 1:
        return {
            modes: replace(problem, classes=classes, output_coefficients=problem.coefficients[:, None])
            for modes, problem in problems.items()
        }
    parts = (population[block] for block in features.blocks(len(population)))
    products = sum(features(rows, features.count).T @ classes.signs(rows) for rows in parts) / len(population)
    return {
        modes: _with_outputs(problem, classes, modes.rotation.T @ np.asarray(products)[: len(modes.rotation)])
        for modes, problem in problems.items()
    }


def _with_outputs(problem: Problem, classes: RowClasses, coefficients: Array) -> Problem:
    """Return the problem whose target has these `coefficients`, which run over (mode, output)."""
    assert isinstance(problem.basis, RowBasis)
    squares = classes.output_weight * np.vecdot(coefficients, coefficients)
    squared_norm = classes.output_weight * classes.output_count
    remainder = squared_norm - float(squares.sum())
    return replace(
        problem,
        classes=classes,
        output_coefficients=coefficients,
        coefficients=np.sqrt(squares),
        remainder=remainder if remainder > TAIL_ROUND_OFF * squared_norm else 0.0,
        row_statistics=_ResidualScan(problem.basis, classes, coefficients).row_statistics,
    )


@dataclass(frozen=True, eq=False)
class _ResidualScan:
    """Finds what `RowBasis.row_statistics` does, with the squared residuals summed over the outputs."""

    basis: RowBasis
    classes: RowClasses
    coefficients: Array
    _found: dict[int, tuple[float, float]] = field(default_factory=dict)

    def row_statistics(self, rank: int) -> tuple[Array, float, float]:
        """Return the rows of greatest leverage k at `rank`, and the mean and the maximum of k·‖r‖² over all rows."""
        if rank not in self._found:
            population = self.basis.scan.rows.population
            errors = np.empty(len(population))
            for block, modes in self.basis.blocks(population, rank):
                residuals = self.classes.signs(population[block]) - modes.T @ self.coefficients[:rank]
                errors[block] = np.vecdot(modes.T, modes.T) * np.vecdot(residuals, residuals)
            errors *= self.classes.output_weight
            self._found[rank] = float(errors.mean()), float(errors.max())
        return self.basis.row_statistics(rank)[0], *self._found[rank]
