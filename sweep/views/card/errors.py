"""The parts of a model card that give its errors over all the rows."""

from dataclasses import replace

import numpy as np

from sweep.fairness.display.layout import Cell, Row, Section, sections
from sweep.fairness.display.wording import amount, percent, printable
from sweep.fairness.results import Audit
from sweep.fairness.scores import bands_of
from sweep.tables.columns.categories import Categories
from sweep.tuning.outcome import ClassErrors, Errors, Search

MOST_CROSSED_CLASSES = 10
"""With more classes than this, the commonest mistakes are listed in place of a table of every pair."""
LISTED_MISTAKES = 12


def summary(search: Search) -> list[str]:
    """Return sentences on how good the model is."""
    errors, baseline, overall = search.errors, search.baselines["mean"], search.audit.comparison.overall
    tested = f"On {search.test_rows:,} {'' if search.options.weights is None else 'weighted '}test rows"
    judged = f"Over {search.audit.rows:,} rows that it had not trained on"
    if not (isinstance(errors, ClassErrors) and isinstance(baseline, ClassErrors)):
        return [
            f"{tested}, its root mean squared error is {amount(errors.test_error**0.5)}, in the units of the target. "
            f"Always predicting the mean gives {amount(baseline.test_error**0.5)}.",
            f"{judged}, a prediction was off by {amount(overall['mean_absolute_error'].value)} on average.",
        ]
    sentences = [
        f"{tested}, {percent(errors.test_error_rate)} of its predictions are wrong. Ignoring the inputs gives "
        f"{percent(baseline.test_error_rate)}."
    ]
    if search.options.costs:
        sentences.append(
            f"Mistakes differ in cost. Its mean cost is {amount(errors.test_cost)}, and ignoring the inputs "
            f"gives {amount(baseline.test_cost)}."
        )
    if search.audit.positive is not None:
        missed, raised = (percent(overall[key].value) for key in ("false_negative_rate", "false_positive_rate"))
        sentences.append(
            f"The positive class is {search.audit.positive!r}. {judged}, it missed {missed} of the positive ones, and "
            f"wrongly selected {raised} of the others."
        )
    return sentences


def against_baselines(search: Search) -> Section:
    """Return the table of the model's errors beside those of simpler models."""
    has_classes = search.classification is not None
    names = {"linear": "linear model", "mean": "ignoring the inputs" if has_classes else "always the mean"}
    models = {"this model": search.errors} | {names[key]: found for key, found in search.baselines.items()}

    def cells(found: Errors) -> dict[str, Cell]:
        by_heading = {
            "cross-validation": Cell(amount(found.cv_error)),
            "test": Cell(amount(found.test_error), f"± {amount(found.test_standard_error, 2)}"),
        }
        if isinstance(found, ClassErrors):
            by_heading["error rate in the test"] = Cell(percent(found.test_error_rate))
            if search.options.costs:
                by_heading["mean cost in the test"] = Cell(amount(found.test_cost))
        return by_heading

    rows = [Row((name,), list(cells(found).values()), found is search.errors) for name, found in models.items()]
    measure = "log losses, which are lower for better probabilities" if has_classes else "squared errors"
    explanation = (
        f"The first two columns are {'' if search.options.weights is None else 'weighted '}mean {measure}, and ± gives "
        "one standard error. The cross-validated one is a little optimistic, since the model was chosen by it."
    )
    return Section("baselines", "Against simpler models", explanation, ("", *cells(search.errors)), rows)


def judged_rows(search: Search) -> str:
    """Return a sentence on the rows that the search's audit judges."""
    rows = f"{search.audit.rows:,} rows"
    if search.facts.test_source is not None:
        return f"The tables below judge the {rows} of the test table."
    return f"The tables below judge the {rows} of the folds and the test, each by a fit that did not train on it."


def breakdown(search: Search) -> Section:
    """Return the table that shows where the errors fall."""
    unseen = search.unseen
    if unseen.classes is None:
        return _by_size_of_prediction(search)
    names, counts = list(map(printable, unseen.classes)), np.zeros((len(unseen.classes),) * 2, int)
    np.add.at(counts, (unseen.labels, unseen.predicted), 1)
    if len(names) <= MOST_CROSSED_CLASSES:
        rows = [Row((name,), [Cell(f"{count:,}") for count in row]) for name, row in zip(names, counts, strict=True)]
        explanation = "Each line is a true class, and each column counts its rows that were predicted to be that class."
        headings = ("true class", *names)
        return Section("breakdown", "What was predicted for each class", explanation, headings, rows)
    mistakes = counts - np.diag(counts.diagonal())
    commonest = np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:LISTED_MISTAKES], mistakes.shape)
    rows = [
        Row((names[true], names[guess]), [Cell(f"{counts[true, guess]:,}"), Cell(f"{counts[true].sum():,}")])
        for true, guess in zip(*commonest, strict=True)
        if mistakes[true, guess]
    ]
    explanation = "These classes were most often taken for others." if rows else "No prediction was wrong."
    headings = ("true class", "predicted class", "rows", "all rows of the true class")
    return Section("breakdown", "The commonest mistakes", explanation, headings, rows)


def _by_size_of_prediction(search: Search) -> Section:
    positions, starts, ends = bands_of(search.unseen.predicted)
    names = [f"{amount(start)} to {amount(end)}" for start, end in zip(starts, ends, strict=True)]
    # Rounded ranges can coincide, so the bands are audited by their numbers.
    bands = Categories(np.array(list(map(str, range(len(names)))), object), positions)
    (table,) = sections(Audit.of(replace(search.unseen, groups=bands), search.audit.standard))
    rows = [replace(row, labels=(name,)) for name, row in zip(names, table.rows, strict=False)]
    explanation = "The rows are divided by their prediction, to show where the model is least accurate."
    return Section("breakdown", "By the size of the prediction", explanation, ("prediction", *table.headings[1:]), rows)
