"""What a sweep will take, worked out without running or writing anything."""

from dataclasses import dataclass
from math import ceil, prod
from typing import Any

import numpy as np
import psutil
from dask.system import CPU_COUNT

from sweep.errors import InputError
from sweep.execution import summary_task
from sweep.execution.tiling import choose_chunks, tiling_of, trial_seconds
from sweep.problems.catalogue import build_kernel
from sweep.store.layout import Layout
from sweep.workflow.schema import WorkflowSource, load_workflow

PROCESS_BYTES = 200 * 2**20
MATRICES_HELD = 12
WRITTEN_SHARE = {"bound_coverage": 0.8} | {f"bound_{part}": 1 / 6 for part in ("upper", "lower", "judged", "proven")}
"""Bounds that lack a part, or are the same for every draw, leave chunks of these arrays unwritten."""


@dataclass(frozen=True)
class Plan:
    cells: int
    tasks: int
    files: int
    """About how many files or objects the store will have."""
    store_bytes: int
    """Before compression."""
    task_bytes: int
    """The memory that one worker needs."""
    core_seconds: float
    workers: int

    @property
    def seconds(self) -> float:
        return 2 + self.core_seconds / self.workers

    def require_memory(self, rank: int) -> None:
        """Refuse a sweep that this machine's workers could not hold. `rank` is its largest M."""
        available = psutil.virtual_memory().total
        if self.task_bytes * self.workers > available:
            fitting = int(rank * (available / self.workers / self.task_bytes) ** 0.5)
            remedy = f"Keep it below about {fitting}" + ", or use fewer workers" * (self.task_bytes <= available)
            raise InputError(
                f"grid.M = {rank} needs {self.task_bytes / 2**30:.1f} GB for each of {self.workers} worker(s), and "
                f"this machine has {available / 2**30:.1f} GB. {remedy}."
            )


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= 4 * CPU_COUNT + 64:
        raise InputError(f"workers = {workers} is not allowed. Use from 1 to this machine's {CPU_COUNT} cores.")


def plan_layout(layout: Layout, workers: int | None = None) -> Plan:
    """`workers` defaults to one for each core, or as many as there are tasks or as fit in memory."""
    check_workers(workers)
    workflow, sizes, tiling = layout.workflow, layout.sizes, tiling_of(layout)
    if workers is None and workflow.cluster:
        workers = workflow.cluster.jobs * workflow.cluster.cores
    trial_tasks = sizes["kernel"] * prod(ceil(sizes[axis] / getattr(tiling, axis)) for axis in ("M", "N", "trial"))
    files, store_bytes = 2.0 * len(sizes), 0.0
    for name, variable in layout.variables.items():
        share = WRITTEN_SHARE.get(name, 1.0)
        files += 1 + share * layout.chunk_count(variable.dims)
        store_bytes += share * prod(layout.shape(variable.dims)) * np.dtype(variable.dtype).itemsize
    top = workflow.grid.M[-1]
    task_cells = tiling.M * tiling.N * sizes["ridge"] * min(tiling.trial, sizes["trial"])
    task_bytes = PROCESS_BYTES + 8 * (MATRICES_HELD * top * max(top, sizes["ridge"]) + 20 * task_cells)
    tables: list[Any] = [spec for spec in workflow.kernels.values() if spec.type == "table"]
    task_bytes += sum({table.data_hash: table.data_bytes for table in tables}.values())
    core_seconds = sizes["kernel"] * sizes["trial"] * trial_seconds(workflow, workflow.grid.M, workflow.grid.N)
    core_seconds += workflow.cells * sizes["noise_var"] * summary_task.SECONDS_PER_VALUE
    return Plan(
        cells=workflow.cells,
        tasks=trial_tasks + sizes["kernel"] * (1 + layout.chunk_count(summary_task.AXES)),
        files=round(files),
        store_bytes=round(store_bytes),
        task_bytes=task_bytes,
        core_seconds=core_seconds,
        workers=workers or max(1, min(CPU_COUNT, trial_tasks, psutil.virtual_memory().total // task_bytes)),
    )


def plan(workflow: WorkflowSource, workers: int | None = None) -> Plan:
    """Check a workflow, and estimate the size, memory and time of running it into a new store."""
    checked = load_workflow(workflow)
    estimate = plan_layout(Layout.fresh(checked, choose_chunks(checked)), workers)
    if checked.cluster is None or workers:
        estimate.require_memory(checked.grid.M[-1])
    for label, spec in checked.kernels.items():
        # Parsing has checked a table, and building its kernel would take a pass over every row.
        if spec.type != "table":
            build_kernel(label, spec, [min(checked.grid.M[0], 64)], checked.seed)
    return estimate
