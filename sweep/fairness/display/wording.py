"""The words for an audit's measures, and the sentences that state what it found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sweep.fairness.measures import Comparison
from sweep.tables.description import listed

if TYPE_CHECKING:
    from sweep.fairness.results import Audit

EVERYONE = "(all rows)"
NO_VERDICT = (
    "Where base rates differ, a model cannot have equal selection rates, equal errors of both kinds and calibration "
    "together. These figures therefore cannot show that a model is fair."
)


@dataclass(frozen=True)
class Words:
    """What a measure is called and what it means."""

    label: str
    meaning: str
    is_share: bool = True


MEASURES = {
    "selection_rate": Words("selection rate", "the share of rows that were predicted to be positive"),
    "error_rate": Words("error rate", "the share of rows whose prediction was wrong"),
    "false_positive_rate": Words("false-positive rate", "the share of negative rows that were selected"),
    "false_negative_rate": Words("false-negative rate", "the share of positive rows that were not selected"),
    "base_rate": Words("base rate", "the share of rows that are positive"),
    "precision": Words("precision", "the share of the selected rows that are positive"),
    "false_omission_rate": Words("false omission rate", "the share of the rows not selected that are positive"),
    "calibration_error": Words("calibration error", "the mean score minus how often the outcome came true"),
    "mean_squared_error": Words("mean squared error", "in the square of the target's units", False),
    "mean_absolute_error": Words("mean absolute error", "how far a prediction is from the target on average", False),
    "mean_error": Words("mean error", "above 0 where the predictions are too high on average", False),
}


def percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{share:z.1%}"


def amount(value: float, digits: int = 4) -> str:
    """Format a number to `digits` significant digits, or as a whole number with commas if it is large."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e11 else f"{value:z.{digits}g}"


def formatter(measure: str) -> Callable[[float], str]:
    return percent if MEASURES[measure].is_share else amount


def printable(name: str) -> str:
    """Return a user's text with an escape in place of each character that could move a cursor or break a line."""
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in name)


def introduction(audit: Audit) -> list[str]:
    """Return sentences on which class is positive, and on how to read the tables."""
    sentences, groups = [], audit.comparison.groups
    if audit.positive is not None:
        rule = "its prediction is that class"
        if audit.threshold is not None:
            rule = f"its score is at least {audit.threshold:.6g}"
        sentences.append(f"The positive class is {audit.positive!r}, and a row is selected if {rule}.")
    elif audit.classes is not None:
        sentences.append(f"There are {len(audit.classes):,} classes, and none was chosen as the positive one.")
        if audit.bands:
            sentences.append("The score is taken to be that of the class that was predicted.")
    sentences.append(f"Brackets hold {audit.standard.confidence * 100:g}% confidence intervals.")
    if len(groups) > 1:
        unit = "" if audit.classes is None else ", in percentage points"
        sentences.append(f"A gap is the highest group's value minus the lowest group's{unit}.")
    return sentences


def mark_meaning(audit: Audit) -> str:
    return (
        f"* Too small to judge: it rests on fewer than {audit.standard.min_rows:,} independent rows, and is left out "
        "of the gaps."
    )


def findings(audit: Audit) -> list[str]:
    """Return sentences on the gaps that chance does not explain, and on the groups that cannot be judged."""
    comparison = audit.comparison
    if not comparison.groups:
        return []
    sentences = _clear_gaps(comparison)
    if not any(comparison.gaps.values()):
        sentences.append("Fewer than two groups are large enough to judge, so there are no gaps.")
    elif not sentences:
        measures = "their overall error rate" if audit.class_comparisons else "any of these measures"
        sentences.append(
            f"The groups do not clearly differ in {measures}. The intervals show how much they still could."
        )
    by_class = audit.class_comparisons.items()
    if uneven := [
        repr(name) for name, found in by_class if _differs(found, "false_positive_rate", "false_negative_rate")
    ]:
        sentences.append(
            f"The false-positive or false-negative rate clearly differs for the class(es) {listed(uneven)}."
        )
    if ratio := comparison.gaps.get("selection_ratio"):
        interval = f"{ratio.low:.2f} to {ratio.high:.2f}"
        sentences.append(f"The lowest selection rate is {ratio.value:.2f} ({interval}) times the highest.")
    groups = comparison.groups.items()
    if small := [repr(name) for name, estimates in groups if all(found.too_small for found in estimates.values())]:
        sentences.append(f"Too small to judge: {listed(small)}.")
    return sentences


def _differs(comparison: Comparison, *measures: str) -> bool:
    return any(gap and gap.clearest for gap in map(comparison.gaps.get, measures))


def _clear_gaps(comparison: Comparison) -> list[str]:
    sentences = []
    for key, gap in comparison.gaps.items():
        if key in MEASURES and gap and gap.clearest:
            high, low = (f"{name!r} ({formatter(key)(comparison.groups[name][key].value)})" for name in gap.clearest)
            sentences.append(f"The {MEASURES[key].label} is clearly higher for {high} than for {low}.")
    return sentences
