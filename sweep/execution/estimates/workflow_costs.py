"""The costs of all the labels in a workflow, and the tables and groups that those costs depend on."""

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

_COSTS_BY_WORKFLOW_ID: dict[int, Counter[KernelCosts]] = {}


def table_specs(workflow: Workflow) -> dict[str, Any]:
    """Return the specs that hold a table, by label. One that only a store names has no rows, and is never built."""
    kernels: dict[str, Any] = workflow.kernels
    return {label: spec for label, spec in kernels.items() if spec.has_rows}


def kernel_costs(workflow: Workflow) -> Counter[KernelCosts]:
    """Return the distinct costs among the workflow's labels, with the number of labels that have each."""
    # Tiling asks for the costs often. A workflow never changes but cannot be hashed, so they are cached by its id.
    if id(workflow) not in _COSTS_BY_WORKFLOW_ID:
        _COSTS_BY_WORKFLOW_ID[id(workflow)] = _count_costs(workflow)
        weakref.finalize(workflow, _COSTS_BY_WORKFLOW_ID.pop, id(workflow))
    return _COSTS_BY_WORKFLOW_ID[id(workflow)]


def _count_costs(workflow: Workflow) -> Counter[KernelCosts]:
    found: list[KernelCosts] = []
    for label, spec in workflow.kernels.items():
        if isinstance(spec, MercerSpec):
            with errors_under(label):
                found.append(MercerCosts.of(spec, max(workflow.grid.M)))
    if tables := table_specs(workflow):
        # This imports SciPy, without which a sweep of other kernels starts sooner.
        from sweep.execution.estimates.classes import ClassCosts
        from sweep.execution.estimates.table import TableCosts

        leaves_one_out = bool(workflow.leave_one_out)
        for spec in tables.values():
            found.append(ClassCosts.of_classifier(spec, leaves_one_out) if spec.classifier else TableCosts.of(spec))
    return Counter(found)


def group_names(workflow: Workflow) -> list[str]:
    """Return the sorted names of the groups in all the workflow's tables."""
    grouped = {spec.table for spec in table_specs(workflow).values() if spec.has_groups}
    if not grouped:
        return []
    from sweep.execution.estimates.table import group_rows

    return sorted({name for table in grouped for name in group_rows(table)})


def with_table_groups(layout: Layout) -> Layout:
    """Return the layout with its tables' groups, which a store otherwise gains only when its kernels are built."""
    groups = dict.fromkeys([*layout.axes["group"], *group_names(layout.workflow)])
    return replace(layout, axes={**layout.axes, "group": tuple(groups)})
