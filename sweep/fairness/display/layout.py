"""Arranges an audit as tables of text, which the terminal and the model card both show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sweep.fairness.display.wording import EVERYONE, MEASURES, amount, formatter, percent, printable
from sweep.fairness.measures import Comparison, Estimate
from sweep.fairness.statistics.gaps import Gap

if TYPE_CHECKING:
    from sweep.fairness.results import Audit

DECISIONS = ("selection_rate", "error_rate", "false_positive_rate", "false_negative_rate")
CALIBRATION = ("base_rate", "precision", "false_omission_rate", "calibration_error")
CLASS_RATES = ("selection_rate", "false_positive_rate", "false_negative_rate", "precision")


@dataclass(frozen=True)
class Cell:
    """A value as text, with its interval, and whether too few rows lie behind it."""

    text: str
    interval: str = ""
    too_small: bool = False


@dataclass(frozen=True)
class Row:
    labels: tuple[str, ...]
    cells: list[Cell]
    is_summary: bool = False


@dataclass(frozen=True)
class Section:
    """A table with its title. `headings` names the labels of a row and then its cells."""

    name: str
    title: str
    explanation: str
    headings: tuple[str, ...]
    rows: list[Row]

    @property
    def has_marks(self) -> bool:
        return any(cell.too_small for row in self.rows for cell in row.cells)


def sections(audit: Audit) -> list[Section]:
    """Return the tables that this audit has, in the order in which to read them."""
    keys = list(audit.comparison.overall)
    if audit.positive is None:
        found = [_measures_section("errors", "Average errors", audit.comparison, keys)]
    else:
        found = [
            _measures_section("errors", "Decisions and errors", audit.comparison, DECISIONS),
            _measures_section("outcomes", "Outcomes", audit.comparison, [key for key in CALIBRATION if key in keys]),
        ]
    if audit.class_comparisons:
        found.append(_classes_section(audit))
    if audit.bands:
        found.append(_calibration_section(audit))
    if audit.tradeoff is not None:
        found.append(_thresholds_section(audit))
    return found


def _cell(estimate: Estimate | Gap | None, show: Callable[[float], str]) -> Cell:
    if estimate is None or np.isnan(estimate.value):
        return Cell("-")
    ends = f"{show(estimate.low).rstrip('%')} to {show(estimate.high).rstrip('%')}"
    too_small = isinstance(estimate, Estimate) and estimate.too_small
    return Cell(show(estimate.value), "" if np.isnan(estimate.low) else ends, too_small)


def _comparison_rows(comparison: Comparison, keys: Sequence[str], *labels: str) -> list[Row]:
    """Return a row for each group, one for all the rows, and one for the gaps."""

    def row(name: str, estimates: dict[str, Estimate], is_summary: bool = False) -> Row:
        size = Cell(f"{max(estimate.rows for estimate in estimates.values()):,}")
        return Row((*labels, name), [size, *(_cell(estimates[key], formatter(key)) for key in keys)], is_summary)

    rows = [row(printable(name), estimates) for name, estimates in comparison.groups.items()]
    rows.append(row(EVERYONE, comparison.overall, is_summary=bool(rows)))
    if len(comparison.groups) > 1:
        gaps = [_cell(comparison.gaps[key], formatter(key)) for key in keys]
        rows.append(Row((*labels, "(gap)"), [Cell(""), *gaps], is_summary=True))
    return rows


def _explained(keys: Sequence[str]) -> str:
    return " ".join(f"The {MEASURES[key].label} is {MEASURES[key].meaning}." for key in keys)


def _measures_section(name: str, title: str, comparison: Comparison, keys: Sequence[str]) -> Section:
    headings = ("group", "rows", *(MEASURES[key].label for key in keys))
    return Section(name, title, _explained(keys), headings, _comparison_rows(comparison, keys))


def _classes_section(audit: Audit) -> Section:
    comparisons = audit.class_comparisons.items()
    rows = [row for name, found in comparisons for row in _comparison_rows(found, CLASS_RATES, printable(name))]
    headings = ("class", "group", "rows", *(MEASURES[key].label for key in CLASS_RATES))
    explanation = f"Each class in turn is the positive one. {_explained(CLASS_RATES)}"
    return Section("classes", "Each class against the others", explanation, headings, rows)


def _calibration_section(audit: Audit) -> Section:
    rows = []
    # The bands come group by group, and are compared score by score.
    for band in sorted(audit.bands, key=lambda band: (band.least_score, band.group is None)):
        if band.outcome_rate.rows:
            scores = " to ".join(dict.fromkeys(map(amount, (band.least_score, band.greatest_score))))
            mean = percent(band.mean_score) if audit.has_probabilities else amount(band.mean_score)
            cells = [Cell(f"{band.outcome_rate.rows:,}"), Cell(mean), _cell(band.outcome_rate, percent)]
            name = EVERYONE if band.group is None else printable(band.group)
            rows.append(Row((scores, name), cells, band.group is None and bool(audit.comparison.groups)))
    outcome = "were predicted correctly" if audit.positive is None else "are positive"
    explanation = f"The outcome rate is the share of the rows with these scores that {outcome}. "
    if audit.has_probabilities:
        explanation += "Where the scores are calibrated, it is close to the mean score."
    else:
        explanation += "Where a score means the same in every group, their rates are close."
    headings = ("scores", "group", "rows", "mean score", "outcome rate")
    return Section("calibration", "Calibration at each score", explanation, headings, rows)


def _thresholds_section(audit: Audit) -> Section:
    tradeoff, has_gaps = audit.tradeoff, len(audit.comparison.groups) > 1
    assert tradeoff is not None
    columns = {}
    for key in DECISIONS:
        columns[MEASURES[key].label, ""] = tradeoff.rates[key][0]
        if has_gaps:
            columns["gap", key] = audit.tradeoff_gaps(key)
    rows = []
    for at in tradeoff.listed:
        is_used = tradeoff.thresholds[at] == audit.threshold
        label = f"{tradeoff.thresholds[at]:.6g} (in use)" if is_used else f"{tradeoff.thresholds[at]:.12g}"
        rows.append(Row((label,), [Cell(percent(values[at])) for values in columns.values()], is_used))
    explanation = "These are the rates over all rows if those with at least this score were selected"
    explanation += ", each with its gap between the groups. " if has_gaps else ". "
    explanation += "A higher threshold gives fewer false positives and more false negatives."
    if len(audit.classes or ()) > 2:
        explanation += " Here the error rate leaves out mistakes between two of the other classes."
    headings = ("threshold", *(heading for heading, _ in columns))
    return Section("thresholds", "Moving the threshold", explanation, headings, rows)
