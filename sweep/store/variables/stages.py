"""The stages of a sweep, as far as a store must know them to tell finished values from unfinished and lost ones."""

from collections.abc import Callable
from dataclasses import dataclass

from sweep.arrays import Array
from sweep.cell_status import Status
from sweep.store.variables.axes import CELL, MAP, PROBLEM, SETTING
from sweep.store.variables.declaration import (
    WITH_SHARP,
    BoundSummary,
    ProblemVariable,
    SharpVariable,
    SummaryVariable,
    TrialVariable,
    Variable,
)
from sweep.workflow.schema import Workflow


@dataclass(frozen=True, eq=False)
class Stage:
    """The variables that one kind of task writes together, and the rule by which they count as finished."""

    marker: Variable
    """The variable that a task writes last, to record that the others are complete. Its `presence` says which
    kernels have the stage."""
    variable_types: tuple[type[Variable], ...]
    """The classes with which the stage's other variables are declared."""
    is_finished: Callable[[Array, Variable, Workflow], Array]
    """Says where a variable of the stage is finished, given the marker's values, that variable and the workflow."""
    block_axes: tuple[str, ...]
    """The axes along which `sweep.verify` checks the stage one chunk at a time, and makes damaged blocks pending."""
    reads: tuple["Stage", ...] = ()
    """Every stage whose results this one depends on. It runs after them, and is repeated where one of them is."""


def _has_present_tau(marks: Array, variable: Variable, workflow: Workflow) -> Array:
    return marks == workflow.tau


def _is_solved(marks: Array, variable: Variable, workflow: Workflow) -> Array:
    if "ridge" in variable.dims:
        return marks == Status.DONE
    # A draw has its statistics even where its cells are unresolved.
    return (marks == Status.DONE) | (marks == Status.UNRESOLVED)


def _has_every_trial(marks: Array, variable: Variable, workflow: Workflow) -> Array:
    return marks == workflow.trials


PROBLEM_STAGE = Stage(
    marker=Variable(
        "certified_tau", (*PROBLEM, "N"), "failure probability τ of the certified limits", depends_on_tau=True
    ),
    variable_types=(ProblemVariable,),
    is_finished=_has_present_tau,
    block_axes=("kernel", "M"),
)
TRIAL_STAGE = Stage(
    marker=Variable(
        "status",
        CELL,
        "status of the cell",
        dtype="int8",
        column=1,
        attributes={
            "flag_values": [int(code) for code in Status],
            "flag_meanings": " ".join(code.name.lower() for code in Status),
        },
    ),
    variable_types=(TrialVariable,),
    is_finished=_is_solved,
    block_axes=("kernel", "M", "N", "trial"),
)
SHARP_STAGE = Stage(
    marker=Variable(
        "sharp_tau", SETTING, "failure probability τ of the sharp bound", presence=WITH_SHARP, depends_on_tau=True
    ),
    variable_types=(SharpVariable,),
    is_finished=_has_present_tau,
    block_axes=("kernel", "M", "N", "ridge"),
)
SUMMARY_STAGE = Stage(
    marker=Variable("summary_trials", MAP, "trials behind the summaries, or 0 until all are in", dtype="int32"),
    variable_types=(SummaryVariable, BoundSummary),
    is_finished=_has_every_trial,
    block_axes=("kernel", "M", "N", "ridge"),
    reads=(PROBLEM_STAGE, TRIAL_STAGE, SHARP_STAGE),
)
STAGES = (PROBLEM_STAGE, TRIAL_STAGE, SHARP_STAGE, SUMMARY_STAGE)
"""Every stage, each after those that it reads."""
