"""Running, resuming and growing a sweep."""

import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from distributed import Client
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.cluster.connection import connect
from sweep.execution.cluster.dispatch import Dispatcher
from sweep.execution.cluster.workers import WorkerRegistry
from sweep.execution.estimates.workflow_costs import table_specs
from sweep.execution.preparation import PreparedRun, prepare
from sweep.execution.tasks.stages import stages
from sweep.execution.tasks.task import Task
from sweep.store.arrays import Store
from sweep.store.metadata import ROOT_KEY, read_attributes
from sweep.store.publishing import (
    create,
    create_folder,
    discard_if_empty,
    grow,
    publish,
    remove_leftovers,
    reset_kernels,
    restore_root,
)
from sweep.store.storage.failures import write_failures
from sweep.store.storage.location import Location, StoreSource
from sweep.store.storage.lock import require_lock, writing
from sweep.workflow.schema import Workflow, WorkflowSource, load_workflow

PROGRESS_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} remaining"
TERMINAL_REDRAW_SECONDS, LOG_REDRAW_SECONDS = 0.1, 2
SUMMARY_RETRY_SECONDS = (0.5, 2, 8, 20, 40)
"""The pauses before missing summaries are tried again. NFS may deny for a minute that a new file exists."""


def run_sweep(
    source: WorkflowSource,
    store: StoreSource | None = None,
    workers: int | None = None,
    client: Client | str | None = None,
    progress: bool = True,
) -> Location:
    """Compute whatever the workflow asks for that the store lacks, and return the store's location.

    The tasks run on `client` if it is given, or else on `workers` local processes. With neither, they run on the
    workflow's [cluster] if it has one, and otherwise on every core of this machine.
    """
    workflow = load_workflow(source)
    _give_notices(workflow, progress)
    location = Location.of(store or _default_store(source))
    batch = workflow.cluster if client is None and workers is None else None
    restore_root(location)
    find_work = partial(prepare, workflow, location, workers, is_local=client is None and batch is None)
    work = find_work()
    if work is None:
        return location

    with ExitStack() as stack:
        if location.is_local and not location.exists():
            stack.callback(_remove_empty, _missing_folders(Path(location.url)))
            work = replace(work, root=create_folder(location, work.layout))
        token = stack.enter_context(writing(location))
        if location.read(ROOT_KEY) != work.root:
            # Another run changed the store before this one took the lock.
            work = find_work(token=token)
            if work is None:
                return location
        try:
            if read_attributes(location) is None:
                create(location, work.layout)
            if batch:
                from sweep.execution.batch.client import batch_client

                connected, maintain_jobs = stack.enter_context(batch_client(batch, work.plan.task_bytes))
            else:
                connected, maintain_jobs = stack.enter_context(connect(work.plan.workers, client)), None
            registry = WorkerRegistry(connected, location, token, work.kernels, maintain_jobs)
            registry.wait_for_first()
        except InputError:
            if work.stored is None:
                with suppress(InputError):
                    discard_if_empty(location)
            raise
        try:
            _compute(work, registry, progress)
        except InputError as error:
            raise RunError(str(error)) from None
    return location


def _give_notices(workflow: Workflow, progress: bool) -> None:
    """Print each notice about the workflow's tables once, or give it as a warning if no progress is shown."""
    tables = [spec.table for spec in table_specs(workflow).values()]
    for notice in dict.fromkeys(f"{table.source}: {notice}" for table in tables for notice in table.notices):
        if progress:
            print(notice, file=sys.stderr)
        else:
            warnings.warn(notice, stacklevel=5)


def _compute(work: PreparedRun, registry: WorkerRegistry, progress: bool) -> None:
    """Grow the store, run its tasks stage by stage, and raise RunError if any result is still missing."""
    location, layout = registry.location, work.layout
    for label in work.recomputed:
        notice = f"Kernel {label!r} differs here from the one in the store, so all its cells are recomputed."
        print(notice, file=sys.stderr)
    reset_kernels(location, map(layout.axes["kernel"].index, work.recomputed))
    if work.stored and work.publishes:
        grow(location, work.stored, layout)
    store = Store(location, writable=True)
    with tqdm(
        total=work.plan.core_seconds * len(work.labels) / layout.sizes["kernel"],
        bar_format=PROGRESS_FORMAT,
        disable=not progress,
        smoothing=0.05,
        miniters=0,
        mininterval=TERMINAL_REDRAW_SECONDS if sys.stderr.isatty() else LOG_REDRAW_SECONDS,
    ) as bar:
        dispatcher = Dispatcher(registry, store, bar)
        for stage in stages(layout, work.labels):
            dispatcher.run(_needed_tasks(stage, store, bar) if work.stored else stage)
        is_summarised = False
        if not dispatcher.failed:
            is_summarised = _finish_summaries(dispatcher, store, work.labels)
        bar.total = bar.n
    write_failures(location, dispatcher.reasons)
    if work.stored or dispatcher.has_lost_workers:
        remove_leftovers(location)
    if dispatcher.failed:
        task, reason = next(iter(dispatcher.reasons.items()))
        raise RunError(
            f"{dispatcher.failed} task(s) failed. The first was {task}: {reason.rstrip('.')}. "
            f"`sweep status {location}` lists them, and running the sweep again retries them."
        )
    if not is_summarised:
        raise RunError(
            f"Some summaries are missing, because workers could not read every finished cell. Run `sweep status "
            f"--verify {location}`, and then the sweep again."
        )
    unfinished = {label: names for label, names in layout.unfinished.items() if label not in work.labels}
    if unfinished != layout.unfinished:
        require_lock(location, registry.token)
        publish(location, replace(layout, unfinished=unfinished))


def _finish_summaries(dispatcher: Dispatcher, store: Store, labels: list[str]) -> bool:
    """Repeat the summary tasks that could not yet see their trials, and return whether all are now done."""
    kernels = {store.layout.axes["kernel"].index(label) for label in labels}
    missing = [task for task in stages(store.layout, labels)[-1] if task.kernel in kernels and task.is_needed(store)]
    for pause in SUMMARY_RETRY_SECONDS:
        if not missing or dispatcher.failed:
            break
        time.sleep(pause)
        dispatcher.run(missing)
        missing = [task for task in missing if task.is_needed(store)]
    return not missing


def _needed_tasks(tasks: Iterable[Task], store: Store, bar: Any) -> Iterator[Task]:
    """Yield the tasks whose results the store lacks, and take the others off the progress bar's total."""
    for task in tasks:
        if task.is_needed(store):
            yield task
        else:
            bar.total = max(bar.n, bar.total - task.seconds)


def _default_store(source: WorkflowSource) -> Path:
    return Path("results") / f"{'sweep' if isinstance(source, Mapping) else Path(source).stem}.zarr"


def _missing_folders(path: Path) -> list[Path]:
    """Return `path` and those of its parents that do not exist yet, innermost first."""
    return list(takewhile(lambda folder: not Location(str(folder)).exists(), [path, *path.parents]))


def _remove_empty(folders: list[Path]) -> None:
    """Remove those of the folders that are empty, so that a run which was refused leaves nothing behind."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
