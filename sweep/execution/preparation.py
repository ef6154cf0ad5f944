"""Working out what a run has to do, and building its kernels, before anything is written."""

from dataclasses import dataclass

from sweep.errors import InputError
from sweep.execution.on_worker import Parcel, pack
from sweep.execution.planning import Plan, plan_layout
from sweep.execution.stages import stages
from sweep.execution.tiling import choose_chunks
from sweep.problems.catalogue import build_kernel
from sweep.store.arrays import ROOT_KEY, Store, read_attributes
from sweep.store.layout import Layout
from sweep.store.location import Location
from sweep.store.lock import require_unlocked
from sweep.store.publishing import require_vacant
from sweep.workflow.schema import Workflow


@dataclass(frozen=True)
class Work:
    root: bytes | None
    """The store's root file when this was worked out. It holds good for as long as that is unchanged."""
    stored: Layout | None
    layout: Layout
    labels: list[str]
    """The kernels that have something to compute."""
    kernels: Parcel
    plan: Plan


def prepare(
    workflow: Workflow, location: Location, workers: int | None, is_local: bool, token: str | None = None
) -> Work | None:
    """None where the store already holds all that the workflow asks for."""
    root = location.read(ROOT_KEY)
    if read_attributes(location) is None:
        require_vacant(location)
        stored, layout = None, Layout.fresh(workflow, choose_chunks(workflow))
        labels = list(workflow.kernels)
    else:
        store = Store(location)
        store.require_original()
        stored, layout = store.layout, store.layout.grown(workflow)
        labels = _unfinished_labels(workflow, store, layout)
        if not labels:
            return None
    require_unlocked(location, token)
    plan = plan_layout(layout, workers)
    if is_local:
        plan.require_memory(layout.workflow.grid.M[-1])
    union = layout.workflow
    kernels = {
        layout.axes["kernel"].index(label): build_kernel(label, union.kernels[label], union.grid.M, union.seed)
        for label in labels
    }
    tables = [problem.row_groups for kernel in kernels.values() for problem in kernel.values() if problem.row_groups]
    layout = layout.with_groups(name for groups in tables for name in groups.names)
    return Work(root, stored, layout, labels, pack(kernels), plan)


def _unfinished_labels(workflow: Workflow, store: Store, layout: Layout) -> list[str]:
    """The kernels that lack results, less any that the workflow has dropped and that the store cannot rebuild."""
    kernels, stored = layout.workflow.kernels, store.layout
    labels = [label for label, spec in kernels.items() if label in workflow.kernels or spec.restorable]
    if not layout.extends_kernels_of(stored):
        return [
            label
            for label in labels
            if label not in stored.axes["kernel"]
            or any(task.is_needed(store) for stage in reversed(stages(stored, [label])) for task in stage)
        ]
    if lost := kernels.keys() - labels:
        raise InputError(
            f"The store's kernel {min(lost)!r} needs new cells too, and its data or code is not in the store. "
            "Put it back under [kernels], or choose another store."
        )
    return labels
