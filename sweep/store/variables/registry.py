"""Collecting the declarations in `declared`, and the lists of variables that follow from them."""

from collections.abc import Sequence

from sweep.imports import modules_of
from sweep.store.variables import declared
from sweep.store.variables.declaration import NoisyError, Variable
from sweep.store.variables.stages import PROBLEM_STAGE, SHARP_STAGE, STAGES, SUMMARY_STAGE, TRIAL_STAGE, Stage


def _find_declarations() -> Sequence[Variable | NoisyError]:
    """Return what the files in `declared` list, and then the stages' markers."""
    found = [item for module in modules_of(declared) for item in module.VARIABLES]
    found += [stage.marker for stage in STAGES]
    names = [item.name for item in found]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"The variable {min(repeated)} is declared twice in sweep/store/variables.")
    return found


def _variables_of(stage: Stage) -> dict[str, Variable]:
    """Return a stage's variables by name, with its marker last."""
    members = [item for item in _DECLARATIONS if isinstance(item, stage.variable_types)]
    return {variable.name: variable for variable in (*members, stage.marker)}


def _export_columns() -> tuple[str, ...]:
    places = {item.name: item.column for item in _DECLARATIONS if item.column is not None}
    return tuple(sorted(places, key=places.__getitem__))


_DECLARATIONS = _find_declarations()
VARIABLES = {name: variable for stage in STAGES for name, variable in _variables_of(stage).items()}
"""Every stored variable, by name."""
STAGE_OF = {name: stage for stage in STAGES for name in _variables_of(stage)}
"""The stage that writes each stored variable."""
PROBLEM_VARIABLES = _variables_of(PROBLEM_STAGE)
TRIAL_VARIABLES = _variables_of(TRIAL_STAGE)
SHARP_VARIABLES = _variables_of(SHARP_STAGE)
SUMMARY_VARIABLES = _variables_of(SUMMARY_STAGE)
MARKERS = tuple(stage.marker.name for stage in STAGES)
"""The name of each stage's marker, in the order of the stages."""
NOISY_ERRORS = {item.name: item for item in _DECLARATIONS if isinstance(item, NoisyError)}
"""The errors that `sweep.open` adds to the stored variables, by name."""
EXPORT_COLUMNS = _export_columns()
"""The variables that a CSV or Parquet export has by default, in order, as far as the store has them."""
