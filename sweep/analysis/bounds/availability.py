"""Which built-in bounds a cube has, which of them to show by default, and how to get one that it lacks."""

from collections.abc import Iterable

import xarray as xr

from sweep.analysis.selection.selecting import trial_count
from sweep.bounds.bound import Bound
from sweep.bounds.registry import BOUNDS, GUARANTEED_BOUNDS, TRUE_BOUNDS
from sweep.bounds.trials import fewest_trials
from sweep.store.reading.cube import workflow_of
from sweep.store.variables import VARIABLES


def missing_bound(cube: xr.Dataset, bound: Bound) -> str:
    """Return the sentences that say how to get a bound that the cube lacks, or "" if it has the bound."""
    for needed in bound.needs:
        if needed not in cube:
            return f"The store does not have the {bound.name} bound. {VARIABLES[needed].presence.remedy}."
    return ""


def available_bounds(cube: xr.Dataset, component: str = "risk") -> list[str]:
    """Return the built-in formulas that have this component, and for which the cube holds what they need."""
    return [
        name for name in TRUE_BOUNDS if component in BOUNDS[name].components and not missing_bound(cube, BOUNDS[name])
    ]


def guaranteed_bounds(cube: xr.Dataset) -> list[str]:
    """Return the cube's bounds that are proven in every setting and read no trial, with the tightest first."""
    return [name for name in GUARANTEED_BOUNDS if not missing_bound(cube, BOUNDS[name])]


def tighter_bound_hint(cube: xr.Dataset) -> str:
    """Return the sentences that say how to get the tightest guaranteed bound, or "" if the cube has it."""
    missing = missing_bound(cube, BOUNDS[GUARANTEED_BOUNDS[0]])
    return missing and f"{missing} It is proven, and often far tighter than certified."


def default_bound(part: xr.Dataset, side: str = "upper") -> str:
    """Return the tightest guaranteed bound that has this side, and has values somewhere in a small part of a cube.

    A bound has none while the stage that computes it has yet to run.
    """
    for name in guaranteed_bounds(part):
        bound = BOUNDS[name]
        if side in bound.sides and all(part[needed].notnull().any() for needed in bound.needs):
            return name
    return GUARANTEED_BOUNDS[-1]


def too_few_trials(cube: xr.Dataset, bound: Bound) -> str:
    """Return the words that say how many trials a bound needs, or "" if the cube has enough."""
    tau, count = workflow_of(cube).tau, trial_count(cube)
    if not bound.statistic or count >= fewest_trials(tau):
        return ""
    return f"needs {fewest_trials(tau):,} trials at τ = {tau:g}, and has {count:,}"


def bound_note(cube: xr.Dataset, bounds: Iterable[Bound]) -> dict[str, str]:
    """Return the attribute `bound_note`, which explains the NaNs of a bound that is made from the trials, if any is."""
    for bound in bounds:
        if shortage := too_few_trials(cube, bound):
            return {"bound_note": f"The {bound.name} bound {shortage}. Raise trials, and run the sweep again."}
        if bound.statistic:
            return {"bound_note": f"The {bound.name} bound has no coverage, since it is made from these trials."}
    return {}
