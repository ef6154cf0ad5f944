"""Checks that a kernel on a table can be built, without building it wherever that is possible."""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import row_blocks
from sweep.features.featurizer import kernel_inputs
from sweep.problems.table.building import table_problems
from sweep.problems.table.limits import check_table_limits
from sweep.problems.table.population import Population, population_of
from sweep.problems.table.spec import TableSpec

SAFE_VALUES = 1e-50, 1e50
"""Values in this range are far from being zero and from overflowing, even when they are squared."""
SAMPLED_ROWS = 256
"""How many rows are looked at to see that the kernel is not zero."""


def check_table_problems(spec: TableSpec, ranks: Sequence[int], seed: int) -> None:
    """Raise any error that `table_problems` would. It builds them only if cheaper checks cannot rule one out."""
    check_table_limits(spec, ranks, seed)
    with np.errstate(all="ignore"):
        is_safe = _is_sure_to_build(spec, population_of(spec, seed), min(ranks), seed)
    if not is_safe:
        table_problems(spec, ranks, seed)


def _is_sure_to_build(spec: TableSpec, population: Population, least_rank: int, seed: int) -> bool:
    """Return whether the kernel is positive semi-definite, cannot overflow, and is not zero at the least rank."""
    if spec.kernel.may_be_indefinite or not spec.kernel.takes_vectors:
        return False
    # For a positive semi-definite kernel on vectors, K(x, x) bounds the features of x, and does not fall as ‖x‖ rises.
    kernel = population.kernel(spec, seed)
    inputs, scaling = population.inputs, population.training.scaling
    blocks = (kernel_inputs(inputs[block], scaling) for block in row_blocks(*inputs.shape))
    norms = np.concatenate([np.linalg.norm(block, axis=1) for block in blocks])
    longest = kernel_inputs(inputs[[norms.argmax()]], scaling)
    least, greatest = SAFE_VALUES
    if not (norms.max() < greatest and kernel.matrix(longest, longest).item() < greatest):
        return False

    sample = population.training[:SAMPLED_ROWS]
    if spec.features == "eigen":
        return bool(kernel.matrix(sample, sample).max() > least)
    features = population.featurizer(spec, min(least_rank, SAMPLED_ROWS), seed).feature_map
    return bool(np.abs(features(sample, features.count)).max() > least)
