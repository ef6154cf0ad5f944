"""Finding what building a table's kernel would refuse, without a pass over the table wherever that is possible."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.arrays import row_blocks
from sweep.features import feature_map
from sweep.problems.table.building import Population, population_of, require_limits, table_kernel
from sweep.problems.table.spec import TableSpec

SAFE_VALUES = 1e-50, 1e50
"""Values in this range are far from being zero and from overflowing, even when they are squared."""
SAMPLED_ROWS = 256


def check_table_limits(spec: TableSpec, ranks: Sequence[int], seed: int) -> None:
    """Refuse a kernel for its size alone."""
    require_limits(spec, population_of(spec, seed), ranks)


def check_table_kernel(spec: TableSpec, ranks: Sequence[int], seed: int) -> None:
    """Raise whatever `table_kernel` would. The kernel is built only where nothing less can tell."""
    check_table_limits(spec, ranks, seed)
    with np.errstate(all="ignore"):
        is_safe = _is_sure_to_build(spec, population_of(spec, seed), min(ranks), seed)
    if not is_safe:
        table_kernel(spec, ranks, seed)


def _is_sure_to_build(spec: TableSpec, population: Population, least_rank: int, seed: int) -> bool:
    """Whether the kernel is positive semi-definite, cannot overflow, and is not zero at the least rank."""
    function = spec.kernel.with_default_lengthscale(population.spread)
    if function.may_be_indefinite:
        return False
    # For every other kernel, K(x, x) bounds the features of x, and does not fall as ‖x‖ rises.
    rows = population.everything
    norms = np.concatenate([np.linalg.norm(rows[block], axis=1) for block in row_blocks(*rows.shape)])
    longest = rows[norms.argmax(axis=0, keepdims=True)]
    least, greatest = SAFE_VALUES
    if not (norms.max() < greatest and function.matrix(longest, longest).item() < greatest):
        return False

    fitted: Any = replace(rows, rows=population.rows.population)
    sample = fitted[:SAMPLED_ROWS]
    if spec.features == "eigen":
        return bool(function.matrix(sample, sample).max() > least)
    count = min(least_rank, SAMPLED_ROWS)
    features = feature_map(function, spec.features or function.default_features, fitted, count, seed)
    return bool(np.abs(features(sample, features.count)).max() > least)
