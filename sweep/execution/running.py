"""Running, resuming and growing a sweep."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from distributed import Client
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.clusters import local_client
from sweep.execution.dispatch import Dispatcher
from sweep.execution.planning import plan_layout
from sweep.execution.stages import stages
from sweep.execution.tiling import choose_chunks
from sweep.problems.catalogue import build_kernel
from sweep.problems.problem import HOLDOUT
from sweep.store.arrays import Store, read_attributes
from sweep.store.failures import clear_failures, read_failures
from sweep.store.layout import Layout
from sweep.store.location import Location, StoreSource
from sweep.store.lock import writing
from sweep.store.publishing import create, grow, require_vacant
from sweep.workflow.schema import Workflow, WorkflowSource, load_workflow

PROGRESS_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} remaining"


def run_sweep(
    source: WorkflowSource,
    store: StoreSource | None = None,
    workers: int | None = None,
    client: Client | str | None = None,
    progress: bool = True,
) -> Location:
    """Compute whatever the workflow asks for that the store lacks."""
    workflow = load_workflow(source)
    location = Location.of(store or _default_store(source))
    if read_attributes(location) is None:
        require_vacant(location)
        stored, layout = None, Layout.fresh(workflow, choose_chunks(workflow))
        labels = list(workflow.kernels)
    else:
        existing = Store(location)
        stored, layout = existing.layout, existing.layout.grown(workflow)
        labels = _computable_labels(workflow, stored, layout)
        unchanged = layout.axes == stored.axes and not layout.extends_kernels_of(stored)
        if unchanged and not any(task.is_needed(existing) for stage in stages(stored, labels) for task in stage):
            return location

    plan = plan_layout(layout, workers)
    if client is None:
        plan.require_memory()
    union = layout.workflow
    kernels = {label: build_kernel(label, union.kernels[label], union.grid.M, union.seed) for label in labels}
    probes = (probe for kernel in kernels.values() for problem in kernel.values() for probe in problem.probes)
    layout = layout.with_groups(probe for probe in probes if probe is not HOLDOUT)

    if stored is None:
        create(location, layout)
    with ExitStack() as stack:
        token = stack.enter_context(writing(location))
        if client is None:
            client = stack.enter_context(local_client(plan.workers))
        elif isinstance(client, str):
            client = stack.enter_context(Client(client, set_as_default=False))
        assert isinstance(client, Client)
        if stored is not None:
            grow(location, stored, layout)
        clear_failures(location)
        bar = stack.enter_context(
            tqdm(total=plan.core_seconds, bar_format=PROGRESS_FORMAT, disable=not progress, smoothing=0.05)
        )
        by_position = {layout.axes["kernel"].index(label): kernel for label, kernel in kernels.items()}
        dispatcher = Dispatcher(client, Store(location, writable=True), token, by_position, bar)
        for stage in stages(layout, labels):
            dispatcher.run(stage)
        bar.total = bar.n
    if dispatcher.failures:
        first = read_failures(location)[0]
        raise RunError(
            f"{dispatcher.failures} task(s) failed. The first was {first['task']}: {first['reason']}. "
            f"`sweep status {location}` lists them, and running the sweep again retries them."
        )
    return location


def _default_store(source: WorkflowSource) -> Path:
    return Path("results") / f"{'sweep' if isinstance(source, Mapping) else Path(source).stem}.zarr"


def _computable_labels(workflow: Workflow, stored: Layout, layout: Layout) -> list[str]:
    """The store's kernels, less any that the workflow has dropped and that the store cannot rebuild."""
    kernels = layout.workflow.kernels
    labels = [label for label, spec in kernels.items() if label in workflow.kernels or spec.restorable]
    if (lost := kernels.keys() - labels) and layout.extends_kernels_of(stored):
        raise InputError(
            f"The store's kernel {min(lost)!r} needs new cells too, and its data or code is not in the store. "
            "Put it back under [kernels], or choose another store."
        )
    return labels
