"""The order of a sweep's tasks."""

from collections.abc import Iterator
from itertools import chain

from sweep.execution.tasks.problem import problem_tasks
from sweep.execution.tasks.summary import summary_tasks
from sweep.execution.tasks.task import Task
from sweep.execution.tasks.trial import trial_tasks
from sweep.store.layout import Layout


def stages(layout: Layout, labels: list[str]) -> list[Iterator[Task]]:
    """The tasks that finish the kernels with these labels, made as they are asked for. A stage needs the one before it.

    Summaries need only the store, so the last stage covers every kernel that the store has.
    """
    kernels = [layout.axes["kernel"].index(label) for label in labels]
    everything = list(range(layout.sizes["kernel"]))
    return [chain(problem_tasks(layout, kernels), trial_tasks(layout, kernels)), summary_tasks(layout, everything)]


def tasks_of(layout: Layout, label: str) -> Iterator[Task]:
    """Every task of one kernel. The summaries come first, since they are the likeliest to be missing."""
    kernels = [layout.axes["kernel"].index(label)]
    return chain(summary_tasks(layout, kernels), problem_tasks(layout, kernels), trial_tasks(layout, kernels))
