"""The variables of a store. Each is declared once, in a file in `declared`, and the registry finds it there."""

from sweep.store.variables.axes import AXIS_NAMES, CELL, CLASS_AXES, MAP, TEXT_AXES
from sweep.store.variables.declared.summaries import ALL_STATISTICS, STATISTIC_NAMES
from sweep.store.variables.registry import (
    EXPORT_COLUMNS,
    MARKERS,
    NOISY_ERRORS,
    PROBLEM_VARIABLES,
    SHARP_VARIABLES,
    STAGE_OF,
    SUMMARY_VARIABLES,
    TRIAL_VARIABLES,
    VARIABLES,
)
from sweep.store.variables.settings import at_infinite_N, for_bounds

__all__ = [
    "ALL_STATISTICS",
    "AXIS_NAMES",
    "CELL",
    "CLASS_AXES",
    "EXPORT_COLUMNS",
    "MAP",
    "MARKERS",
    "NOISY_ERRORS",
    "PROBLEM_VARIABLES",
    "SHARP_VARIABLES",
    "STAGE_OF",
    "STATISTIC_NAMES",
    "SUMMARY_VARIABLES",
    "TEXT_AXES",
    "TRIAL_VARIABLES",
    "VARIABLES",
    "at_infinite_N",
    "for_bounds",
]
