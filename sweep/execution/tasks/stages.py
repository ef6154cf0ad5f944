"""The tasks of each stage of a sweep, and the order in which they run."""

from collections.abc import Callable, Iterator
from itertools import chain

from sweep.execution.tasks.problem import problem_tasks
from sweep.execution.tasks.sharp import sharp_tasks
from sweep.execution.tasks.summary import summary_tasks
from sweep.execution.tasks.task import Task
from sweep.execution.tasks.trial import trial_tasks
from sweep.store.layout import Layout
from sweep.store.variables.stages import PROBLEM_STAGE, SHARP_STAGE, SUMMARY_STAGE, TRIAL_STAGE, Stage

TASKS: dict[Stage, Callable[[Layout, list[int]], Iterator[Task]]] = {
    PROBLEM_STAGE: problem_tasks,
    TRIAL_STAGE: trial_tasks,
    SHARP_STAGE: sharp_tasks,
    SUMMARY_STAGE: summary_tasks,
}
"""For each stage, the function that makes its tasks for the kernels at some positions."""


def stages(layout: Layout, labels: list[str]) -> list[Iterator[Task]]:
    """Return the tasks that finish the kernels with these labels, in rounds. A round must end before the next begins.

    Stages that do not read each other share a round. Tasks are made only as they are asked for. The last round is the
    summaries, which need only the store, and so cover every kernel that the store has.
    """
    chosen = [layout.axes["kernel"].index(label) for label in labels]
    everything = list(range(layout.sizes["kernel"]))
    rounds: dict[int, list[Iterator[Task]]] = {}
    for stage in layout.stages:
        kernels = everything if stage is SUMMARY_STAGE else chosen
        rounds.setdefault(_round_of(stage), []).append(_tasks(stage, layout, kernels))
    return [chain(*rounds[number]) for number in sorted(rounds)]


def tasks_of(layout: Layout, label: str) -> Iterator[Task]:
    """Yield every task of one kernel. The last round comes first, since its results are the likeliest to be missing."""
    kernels = [layout.axes["kernel"].index(label)]
    for stage in sorted(layout.stages, key=_round_of, reverse=True):
        yield from _tasks(stage, layout, kernels)


def _tasks(stage: Stage, layout: Layout, kernels: list[int]) -> Iterator[Task]:
    """Return a stage's tasks for those of the kernels at these positions that have its marker."""
    return TASKS[stage](layout, [kernel for kernel in kernels if stage.marker.name in layout.variables_of(kernel)])


def _round_of(stage: Stage) -> int:
    """Return the number of the first round that follows every stage which this one reads."""
    return max((_round_of(earlier) + 1 for earlier in stage.reads), default=0)
