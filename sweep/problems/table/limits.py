"""The limits on the size of a kernel on a table."""

from collections.abc import Sequence

import numpy as np

from sweep.errors import ProblemError
from sweep.features.eigen import require_few_rows
from sweep.features.featurizer import column_count
from sweep.problems.table.population import Population, population_of
from sweep.problems.table.spec import TableSpec

MAX_MATRIX_BYTES = 4 * 2**30
"""The most memory for the matrices that the problems of one kernel hold, as `matrix_bytes` counts them."""


def check_table_limits(spec: TableSpec, ranks: Sequence[int], seed: int) -> None:
    """Refuse a kernel whose matrices would be too large."""
    population = population_of(spec, seed)
    if spec.features == "eigen" and not spec.uses_principal_components:
        require_few_rows(len(population.training))
    size = matrix_bytes(spec, population, ranks)
    if size > MAX_MATRIX_BYTES:
        remedy = "Give fewer or lower ranks"
        if spec.has_groups:
            remedy += ", or fewer groups"
        raise ProblemError(
            f"features = {spec.features!r} needs {size / 2**30:.1f} GB of matrices for these values of grid.M, and "
            f"the limit is {MAX_MATRIX_BYTES // 2**30} GB. {remedy}"
        )


def matrix_bytes(spec: TableSpec, population: Population, ranks: Sequence[int]) -> int:
    """Return the size of the matrices that a kernel's problems hold, unless round-off leaves them fewer modes.

    A problem with m modes holds a rotation from its features to its modes. It also holds a factor for each group's
    held-out rows and, if the groups are named, for each group's rows in the population. A factor has m + 1 columns,
    and at most that many rows, or as many as it stands for.
    """
    row_sets = list(population.holdout_rows)
    if population.group_names:
        row_sets += population.population_rows
    set_sizes = np.array([len(rows) for rows in row_sets])
    values = 0
    for features, modes in _problem_shapes(spec, population, ranks):
        values += features * modes + int(np.minimum(set_sizes, modes + 1).sum()) * (modes + 1)
    return 8 * values


def _problem_shapes(spec: TableSpec, population: Population, ranks: Sequence[int]) -> set[tuple[int, int]]:
    """Return the number of features and of modes of each problem that the kernel has."""
    rows, columns = len(population.training), column_count(population.inputs)
    most_modes = int(min(rows, spec.kernel.max_rank(columns)))
    if spec.uses_principal_components:
        return {(columns, min(max(ranks), most_modes))}
    if spec.features == "eigen":
        modes = min(max(ranks), most_modes)
        return {(modes, modes)}
    if spec.features == "random":
        return {(rank, min(rank, most_modes)) for rank in ranks}
    return {(min(rank, rows), min(rank, most_modes)) for rank in ranks}
