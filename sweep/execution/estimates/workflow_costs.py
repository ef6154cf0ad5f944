"""From a workflow's kernels to their costs."""

import weakref
from collections import Counter
from dataclasses import replace
from typing import Any

from sweep.execution.estimates.kernel import KernelCosts
from sweep.execution.estimates.mercer import MercerCosts
from sweep.problems.building import errors_under
from sweep.problems.mercer.spec import MercerSpec
from sweep.store.layout import Layout
from sweep.workflow.schema import Workflow

_COSTS: dict[int, Counter[KernelCosts]] = {}


def table_specs(workflow: Workflow) -> dict[str, Any]:
    """The table kernels by label, less those that a store alone names: they have no rows, and are never built."""
    kernels: dict[str, Any] = workflow.kernels
    return {label: spec for label, spec in kernels.items() if spec.has_rows}


def kernel_costs(workflow: Workflow) -> Counter[KernelCosts]:
    """The costs of the workflow's kernels, and how many kernels have each."""
    # Each block of each kernel's tasks asks for these. A workflow never changes, but it cannot be hashed.
    if id(workflow) not in _COSTS:
        _COSTS[id(workflow)] = _count_costs(workflow)
        weakref.finalize(workflow, _COSTS.pop, id(workflow))
    return _COSTS[id(workflow)]


def _count_costs(workflow: Workflow) -> Counter[KernelCosts]:
    found: list[KernelCosts] = []
    for label, spec in workflow.kernels.items():
        if isinstance(spec, MercerSpec):
            with errors_under(label):
                found.append(MercerCosts.of(spec, max(workflow.grid.M)))
    if tables := table_specs(workflow):
        # This imports SciPy, without which a sweep of other kernels starts sooner.
        from sweep.execution.estimates.table import TableCosts

        found += [TableCosts.of(spec) for spec in tables.values()]
    return Counter(found)


def group_names(workflow: Workflow) -> list[str]:
    """The groups of all the workflow's tables."""
    if not (grouped := {spec.table for spec in table_specs(workflow).values() if spec.has_groups}):
        return []
    from sweep.execution.estimates.table import group_rows

    return sorted({name for table in grouped for name in group_rows(table)})


def with_table_groups(layout: Layout) -> Layout:
    """The layout as it will be once its kernels are built, which is when a store learns their groups."""
    groups = dict.fromkeys([*layout.axes["group"], *group_names(layout.workflow)])
    return replace(layout, axes={**layout.axes, "group": tuple(groups)})
