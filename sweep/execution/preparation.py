"""Working out what a run has to do, and building its kernels, before anything is written."""

from dataclasses import dataclass

from sweep.errors import InputError
from sweep.execution.cluster.on_worker import PackedKernels, pack
from sweep.execution.planning import Plan, plan_layout
from sweep.execution.tasks.same_features import with_signatures
from sweep.execution.tasks.stages import tasks_of
from sweep.execution.tasks.tiling import choose_chunks
from sweep.problems.building import build_problems
from sweep.problems.problem import ProblemsByRank
from sweep.store.arrays import Store
from sweep.store.growth import extends_kernels, grown, needs_publishing, outdates_summaries, with_groups
from sweep.store.layout import Layout
from sweep.store.metadata import BACKUP_KEY, ROOT_KEY, read_attributes
from sweep.store.publishing import require_vacant
from sweep.store.storage.location import Location
from sweep.store.storage.lock import require_unlocked
from sweep.store.verification import damaged_metadata
from sweep.workflow.schema import Workflow


@dataclass(frozen=True)
class PreparedRun:
    """Everything that a run needs in order to start."""

    root: bytes | None
    """The content of the store's root metadata file. If that changes, the run must be prepared again."""
    stored: Layout | None
    """The layout that the store has now, or None for a new store."""
    layout: Layout
    """The layout that the store will have after the run."""
    labels: list[str]
    """The labels of the kernels that have something to compute."""
    recomputed: list[str]
    """The labels of the kernels whose stored cells came from different features, and are all computed again."""
    publishes: bool
    """Whether an existing store's metadata has to be written."""
    kernels: PackedKernels
    plan: Plan


def prepare(
    workflow: Workflow, location: Location, workers: int | None, is_local: bool, token: str | None = None
) -> PreparedRun | None:
    """Compare a workflow with its store, and build the problems of the kernels that lack results.

    Returns None if the store already holds all that the workflow asks for. `token` is given once this run holds the
    store's lock.
    """
    root = location.read(ROOT_KEY)
    if read_attributes(location) is None:
        require_vacant(location)
        store, layout = None, Layout.fresh(workflow, choose_chunks(workflow))
        labels, needs_repair = list(workflow.kernels), False
    else:
        store = Store(location)
        store.require_original()
        layout = grown(store.layout, workflow)
        labels = _unfinished_labels(workflow, store, layout)
        needs_repair = location.read(BACKUP_KEY) != root or bool(damaged_metadata(store))
        # Finished kernels with a user's code are built too, to check that the code still gives the stored features.
        coded = [label for label, spec in workflow.kernels.items() if spec.has_user_code and label not in labels]
        with_signatures(layout, _build(layout, coded), store)
        if not (labels or needs_repair):
            return None
    require_unlocked(location, token)
    plan = plan_layout(layout, workers, labels)
    if is_local:
        plan.require_memory()
    kernels = _build(layout, labels)
    layout, recomputed = with_signatures(with_groups(layout, _groups_of(kernels)), kernels, store)
    stored = store.layout if store else None
    publishes = stored is not None and (needs_repair or needs_publishing(stored, layout))
    by_position = {layout.axes["kernel"].index(label): kernel for label, kernel in kernels.items()}
    return PreparedRun(root, stored, layout, labels, recomputed, publishes, pack(by_position), plan)


def _build(layout: Layout, labels: list[str]) -> dict[str, ProblemsByRank]:
    union = layout.workflow
    return {label: build_problems(label, union.kernels[label], union.grid.M, union.seed) for label in labels}


def _groups_of(kernels: dict[str, ProblemsByRank]) -> dict[str, list[str]]:
    """Return the names of the groups of rows, by the label of each kernel that has groups."""
    groups = {}
    for label, kernel in kernels.items():
        row_groups = next(iter(kernel.values())).row_groups
        if row_groups and row_groups.names:
            groups[label] = row_groups.names
    return groups


def _unfinished_labels(workflow: Workflow, store: Store, layout: Layout) -> list[str]:
    """Return the labels of the kernels that lack results.

    A kernel is left out if the workflow no longer has it and the store does not record enough to rebuild it.
    """
    kernels, stored = layout.workflow.kernels, store.layout
    labels = [label for label, spec in kernels.items() if label in workflow.kernels or spec.restorable]
    if not extends_kernels(stored, layout):
        return [
            label
            for label in labels
            if label not in stored.axes["kernel"]
            or label in layout.unfinished
            or outdates_summaries(stored, layout)
            or any(task.is_needed(store) for task in tasks_of(stored, label))
        ]
    if lost := kernels.keys() - labels:
        raise InputError(
            f"The store's kernel {min(lost)!r} needs new cells too, and its data or code is not in the store. "
            "Put it back under [kernels], or choose another store."
        )
    return labels
