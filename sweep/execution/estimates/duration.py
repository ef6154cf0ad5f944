"""The CPU time of a sweep."""

from math import prod

import numpy as np

from sweep.execution.estimates.catalogue import kernel_costs, table_specs
from sweep.execution.estimates.memory import values_per_cell
from sweep.execution.tiling import trial_seconds
from sweep.store.layout import Layout

START_SECONDS = 2.0
TASK_SECONDS = 0.02
"""The time to send a task to a worker, and for it to read what it needs from the store."""
FILE_SECONDS = 2e-3
RESULT_SECONDS = 1e-7
"""The time to arrange and compress one value of a trial."""
CELL_MODE_SECONDS = 2e-8
"""The time for each mode of a cell in the checks of its accuracy."""
SUMMARY_VALUE_SECONDS, SUMMARY_MODE_SECONDS = 1e-7, 8e-8
"""The time to judge the bounds on one value of the risk, and to sum them over one mode."""
READ_SECONDS = 2e-7
"""The time to read one value of a table."""


def driver_seconds(layout: Layout) -> float:
    """The time before the first task: to start, read the tables and build the kernels."""
    workflow, ranks = layout.workflow, np.array(layout.workflow.grid.M)
    reading = READ_SECONDS * sum(table.inputs.size for table in {spec.table for spec in table_specs(workflow).values()})
    building = sum(count * kernel.build_seconds(ranks) for kernel, count in kernel_costs(workflow).items())
    return START_SECONDS + reading + building


def worker_seconds(layout: Layout, tasks: int, files: int) -> float:
    """The time of all tasks together."""
    workflow, sizes = layout.workflow, layout.sizes
    grid, ranks = workflow.grid, np.array(workflow.grid.M)
    settings = prod(layout.shape(("M", "N", "ridge")))
    seconds = sizes["kernel"] * sizes["trial"] * trial_seconds(workflow, grid.M, grid.N)
    for kernel, count in kernel_costs(workflow).items():
        modes = float(np.minimum(ranks, kernel.rank_limit).mean())
        # The ranks of a dense grid share most of their work.
        checks = CELL_MODE_SECONDS * sizes["trial"] * settings * min(modes, 8 * ranks[-1] / len(ranks))
        seconds += count * (kernel.problem_seconds(ranks, np.array(grid.N)) + checks)
    seconds += workflow.cells * (RESULT_SECONDS * values_per_cell(layout) + SUMMARY_VALUE_SECONDS * sizes["noise_var"])
    seconds += SUMMARY_MODE_SECONDS * sizes["kernel"] * settings * layout.chunk_count(("noise_var",)) * ranks.mean()
    return float(seconds + TASK_SECONDS * tasks + FILE_SECONDS * files)
