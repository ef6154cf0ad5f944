"""The parts of a model card that give its errors over all the rows."""

from dataclasses import replace

import numpy as np

from sweep.fairness.display.layout import Cell, Row, Section, sections
from sweep.fairness.display.wording import amount
from sweep.fairness.results import Audit
from sweep.fairness.scores import bands_of
from sweep.tables.columns.categories import Categories
from sweep.tuning.outcome import Search

BASELINES = {"linear": "linear model", "mean": "always the mean"}


def summary(search: Search) -> list[str]:
    """Return sentences on how good the model is."""
    error, baseline = search.errors.test_error, search.baselines["mean"].test_error
    absolute = search.audit.comparison.overall["mean_absolute_error"]
    return [
        f"On {search.test_rows:,} test rows, its root mean squared error is {amount(error**0.5)}, in the units of the "
        f"target. Always predicting the mean gives {amount(baseline**0.5)}.",
        f"Over {absolute.rows:,} rows that it had not trained on, a prediction was off by {amount(absolute.value)} on "
        "average.",
    ]


def against_baselines(search: Search) -> Section:
    """Return the table of the model's errors beside those of simpler models."""
    models = {"this model": search.errors} | {BASELINES[name]: found for name, found in search.baselines.items()}
    rows = [
        Row(
            (name,),
            [Cell(amount(found.cv_error)), Cell(amount(found.test_error), f"± {amount(found.test_standard_error, 2)}")],
            is_summary=found is search.errors,
        )
        for name, found in models.items()
    ]
    explanation = (
        f"These are {'' if search.options.weights is None else 'weighted '}mean squared errors, and ± gives one "
        "standard error. The cross-validated error is a little optimistic, since the model was chosen by it."
    )
    return Section("baselines", "Against simpler models", explanation, ("", "cross-validation", "test"), rows)


def judged_rows(search: Search) -> str:
    """Return a sentence on the rows that the search's audit judges."""
    rows = f"{search.audit.rows:,} rows"
    if search.facts.test_source is not None:
        return f"The tables below judge the {rows} of the test table."
    return f"The tables below judge the {rows} of the folds and the test, each by a fit that did not train on it."


def breakdown(search: Search) -> Section:
    """Return the table of the errors at each size of prediction."""
    unseen = search.unseen
    positions, starts, ends = bands_of(unseen.predicted)
    names = [f"{amount(start)} to {amount(end)}" for start, end in zip(starts, ends, strict=True)]
    # Rounded ranges can coincide, so the bands are audited by their numbers.
    bands = Categories(np.array(list(map(str, range(len(names)))), object), positions)
    (table,) = sections(Audit.of(replace(unseen, groups=bands), search.audit.standard))
    rows = [replace(row, labels=(name,)) for name, row in zip(names, table.rows, strict=False)]
    explanation = "The rows are divided by their prediction, to show where the model is least accurate."
    return Section("breakdown", "By the size of the prediction", explanation, ("prediction", *table.headings[1:]), rows)
