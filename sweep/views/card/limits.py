"""The part of a model card that says what its figures do not show."""

import numpy as np

from sweep.fairness.display.wording import NO_VERDICT
from sweep.tables.description import listed
from sweep.tuning.outcome import Search

FEW_TEST_ROWS = 100


def limits(search: Search) -> list[str]:
    """Return the limits of this model and its evidence, with the most serious first."""
    return [*_weak_evidence(search), *_scope(search), *_groups(search)]


def _weak_evidence(search: Search) -> list[str]:
    found, errors = [], search.errors
    if errors.test_error + 2 * errors.test_standard_error >= search.baselines["mean"].test_error > 0:
        found.append("The test does not clearly show that this model is better than one that ignores every input.")
    if search.test_rows < FEW_TEST_ROWS:
        found.append(f"The test has only {search.test_rows} rows, so its error is a rough estimate.")
    if errors.test_error - 3 * errors.test_standard_error > errors.cv_error:
        found.append("The test error is well above the cross-validated one, so new rows may differ from the table's.")
    if (classes := search.unseen.classes) is not None:
        counts, fewest = np.bincount(search.unseen.labels, minlength=len(classes)), search.audit.standard.min_rows
        if rare := [repr(name) for name, count in zip(classes, counts, strict=True) if count < fewest]:
            found.append(f"Too few rows were judged to say how well it finds the class(es) {listed(rare)}.")
    return found


def _scope(search: Search) -> list[str]:
    found, options = [], search.options
    found.append(
        "The errors hold for new rows that arise as the table's did. Check them again for another population or way of "
        "measuring, and as time passes."
    )
    if options.split_by is None and search.facts.test_source is None:
        found.append("If several rows describe one person or thing, the errors on new ones may be much larger.")
    if options.time is None and search.facts.test_source is None:
        found.append("The rows were not split by time, so these errors do not measure how well it predicts the future.")
    found.append(
        "Nothing here tests the model beyond the ranges of the columns, or on a category that the table lacks."
    )
    if search.classification is not None:
        found.append("Its probabilities assume that each class is as common among new rows as it was in the table.")
    found.append(
        "The model reproduces the target as it was recorded, with any bias in it. It does not say what would happen if "
        "an input were changed."
    )
    return found


def _groups(search: Search) -> list[str]:
    name = search.facts.groups
    if name is None:
        return ["No groups were compared, so the model may be much worse for some than it is overall."]
    found = [f"Only the groups of {name!r} were compared. Other groups, and parts of these, may fare worse."]
    if name in search.importance:
        found.append(f"{name!r} is an input, so rows that differ only in their group can get different predictions.")
    else:
        found.append(
            f"{name!r} is not an input. That does not remove its effect, as other columns can stand in for it."
        )
    if search.facts.test_source is None:
        found.append(
            "The folds helped to choose the model's settings, so the errors by group may be a little optimistic. Their "
            "intervals allow for chance in the rows that are judged, and not in those that were trained on."
        )
    return found + [NO_VERDICT] * (search.audit.classes is not None)
