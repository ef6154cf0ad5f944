"""The order of a sweep's tasks."""

from collections.abc import Iterator
from itertools import chain

from sweep.execution.problem_task import problem_tasks
from sweep.execution.summary_task import summary_tasks
from sweep.execution.task import Task
from sweep.execution.trial_task import trial_tasks
from sweep.store.layout import Layout


def stages(layout: Layout, labels: list[str]) -> list[Iterator[Task]]:
    """The tasks of the kernels with these labels, made as they are asked for. A stage needs the one before it."""
    kernels = [layout.axes["kernel"].index(label) for label in labels]
    return [chain(problem_tasks(layout, kernels), trial_tasks(layout, kernels)), summary_tasks(layout, kernels)]
