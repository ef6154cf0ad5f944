"""What a sweep will take, worked out without running or writing anything."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from dask.system import CPU_COUNT

from sweep.errors import InputError
from sweep.execution.estimates.duration import driver_seconds, worker_seconds
from sweep.execution.estimates.memory import estimate_memory
from sweep.execution.estimates.memory_checks import require_job_memory, require_local_memory
from sweep.execution.estimates.memory_limit import memory_limit
from sweep.execution.estimates.store_size import store_bytes, store_files
from sweep.execution.estimates.workflow_costs import with_table_groups
from sweep.execution.tasks import summary as summary_task
from sweep.execution.tasks.tiling import choose_chunks, tiling_of
from sweep.problems.building import errors_under
from sweep.store.layout import Layout
from sweep.workflow.schema import WorkflowSource, load_workflow


@dataclass(frozen=True)
class Plan:
    """The size, memory and time of a sweep. The memory is an upper limit, and the time is a rough estimate."""

    cells: int
    tasks: int
    files: int
    """About how many files or objects the store will have."""
    store_bytes: int
    """The size of the store before compression."""
    task_bytes: int
    """The memory that one worker needs."""
    driver_bytes: int
    """The memory that the driver needs: the process that builds the kernels and hands out the tasks."""
    driver_seconds: float
    """The time before the first task starts."""
    core_seconds: float
    """The time of all tasks together."""
    workers: int
    _layout: Layout = field(repr=False, compare=False)

    @property
    def seconds(self) -> float:
        return self.driver_seconds + self.core_seconds / min(self.workers, self.tasks)

    def require_memory(self) -> None:
        """Refuse a sweep whose driver and workers would not fit on this machine together."""
        require_local_memory(self._layout, self.workers)


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= 4 * CPU_COUNT + 64:
        raise InputError(f"workers = {workers} is not allowed. Use from 1 to this machine's {CPU_COUNT} cores.")


def plan_layout(layout: Layout, workers: int | None = None, labels: Collection[str] | None = None) -> Plan:
    """The plan of a whole store. It refuses kernels that the driver could not build, wherever the workers are.

    `workers` defaults to one for each core, or as many as there are tasks or as fit in memory. Only the kernels in
    `labels` take memory, which by default is all of them.
    """
    check_workers(workers)
    layout = with_table_groups(layout)
    workflow, sizes, tiling = layout.workflow, layout.sizes, tiling_of(layout)
    built = {label: spec for label, spec in workflow.kernels.items() if labels is None or label in labels}
    running = replace(layout, workflow=workflow.model_copy(update={"kernels": built}))
    for label, spec in built.items():
        with errors_under(label):
            spec.check_size(workflow.grid.M, workflow.seed)

    trial_tasks = sizes["kernel"] * tiling.task_count(layout)
    tasks = trial_tasks + sizes["kernel"] * (1 + layout.chunk_count(summary_task.AXES))
    memory, available = estimate_memory(running, tiling), memory_limit()
    on_batch_jobs = workers is None and workflow.cluster is not None
    if workers is None and workflow.cluster:
        workers = workflow.cluster.jobs * workflow.cluster.cores
    workers = workers or max(1, min(CPU_COUNT, trial_tasks, (available - memory.driver_bytes) // memory.worker_bytes))
    if memory.driver_bytes > available:
        require_local_memory(running, 0 if on_batch_jobs else workers)
    return Plan(
        cells=workflow.cells,
        tasks=tasks,
        files=store_files(layout),
        store_bytes=store_bytes(layout),
        task_bytes=memory.worker_bytes,
        driver_bytes=memory.driver_bytes,
        driver_seconds=driver_seconds(running),
        core_seconds=worker_seconds(layout, tiling.task_count(layout)),
        workers=workers,
        _layout=running,
    )


def plan(workflow: WorkflowSource, workers: int | None = None) -> Plan:
    """Estimate the size, memory and time of running a workflow into a new store.

    Raises the InputError that `sweep.run` would raise for the workflow or for its memory.
    """
    checked = load_workflow(workflow)
    estimate = plan_layout(Layout.fresh(checked, choose_chunks(checked)), workers)
    cluster = None if workers else checked.cluster
    if cluster is None:
        estimate.require_memory()
    for label, spec in checked.kernels.items():
        with errors_under(label):
            spec.check(checked.grid.M, checked.seed)
    if cluster is not None:
        require_job_memory(cluster, estimate.task_bytes)
    return estimate
