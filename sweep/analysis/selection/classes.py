"""The kernels of a cube that predict classes, and the sentences that say what is undefined for them."""

from collections.abc import Iterable

import xarray as xr

from sweep.analysis.selection.kernels import kernel_specs
from sweep.bounds.bound import Bound
from sweep.problems.spec import error_words

NOISE_NOTE = "Label noise cannot be added to classes, so their errors are undefined where noise_var is above 0."
SPLIT_NOTE = (
    "An error rate has no split into bias and variance: its bias is the error rate, and its variance undefined."
)
DECAY_NOTE = "The limit of an error rate as N grows is not known, so its rate of decay is undefined."


def has_classes(cube: xr.Dataset) -> bool:
    """Return whether any kernel of the cube predicts classes."""
    return any(spec.classifier for spec in kernel_specs(cube).values())


def has_only_classes(cube: xr.Dataset) -> bool:
    """Return whether every kernel of the cube predicts classes, so that all its errors are error rates."""
    return all(spec.classifier for spec in kernel_specs(cube).values())


def in_words_of(cube: xr.Dataset, words: str) -> str:
    """Return `words` about a squared error as they apply to the cube's kernels."""
    return error_words([spec.classifier is not None for spec in kernel_specs(cube).values()], words)


def risk_name(cube: xr.Dataset, component: str = "risk") -> str:
    """Return the words for a component. The risk of classes is their error rate."""
    return "error rate" if component == "risk" and has_only_classes(cube) else component


def is_about(bound: Bound, cube: xr.Dataset) -> bool:
    """Return whether a bound applies to any kernel of the cube."""
    return any(bound.applies_to(spec.classifier) for spec in kernel_specs(cube).values())


def undefined_notes(cube: xr.Dataset, variables: Iterable[str] = (), bounds: Iterable[Bound] = ()) -> list[str]:
    """Return a sentence for each reason why these variables and bounds are NaN for some of the cube's kernels."""
    notes = []
    if has_classes(cube) and (cube.noise_var > 0).any():
        notes.append(NOISE_NOTE)
    if has_classes(cube) and any(name == "bias" or "variance" in name for name in variables):
        notes.append(SPLIT_NOTE)
    for bound in bounds:
        others = [label for label, spec in kernel_specs(cube).items() if not bound.applies_to(spec.classifier)]
        if others:
            names = others[0] if len(others) == 1 else f"{others[0]} and {len(others) - 1:,} more"
            notes.append(f"The {bound.name} bound is undefined for {names}, since it is about {bound.scope}.")
    return notes
