"""The function `sweep.audit`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sweep.fairness import CONFIDENCE, MIN_ROWS
from sweep.fairness.measures import Standard
from sweep.fairness.reading import Question, read_predictions
from sweep.fairness.results import Audit
from sweep.parsing.reading import Name
from sweep.tables.labels import LearningTask


def audit(
    table: Any,
    target: Name,
    prediction: Name | None = None,
    *,
    groups: Name | Sequence[Name],
    score: Name | None = None,
    threshold: float | None = None,
    positive: Any = None,
    task: LearningTask = "auto",
    weights: Name | None = None,
    subjects: Name | None = None,
    confidence: float = CONFIDENCE,
    min_rows: int = MIN_ROWS,
    **options: Any,
) -> Audit:
    """Compare any model's errors between groups of rows, with a confidence interval for each error and each gap.

    Parameters
    ----------
    table : path, DataFrame or dict of arrays
        Rows that the model did not train on, with its predictions.
    target : str or int
        The column of the true classes or numbers.
    prediction : str or int, optional
        The column of the predicted ones. With two classes, a `score` can take its place.
    groups : str, int or list
        The column that puts the rows into groups. Several columns give a group for each combination of their values.
    score : str or int, optional
        The column of the positive class's probability, or of any score that rises with it. With more than two classes
        and no positive one, it is the score of the class that was predicted.
    threshold : float, optional
        Without a `prediction`, the least score that is selected. The default for probabilities is 0.5.
    positive : str, int or bool, optional
        The class that counts as being selected. The default is the later of two classes in sorted order, such as 1,
        "yes" or true. With more classes, the default is to judge each against the others.
    task : {"auto", "classification", "regression"}
        "auto" gives classes for text, for two whole numbers, and where the target and the predictions together are at
        most 20 whole numbers.
    weights : str or int, optional
        A column that says how much each row counts.
    subjects : str or int, optional
        A column that names each row's subject. The intervals then allow for a subject's rows being alike.
    confidence : float, default 0.95
        The probability with which each interval should hold the true value.
    min_rows : int, default 30
        A value that rests on fewer rows is marked as too small to judge, and is left out of the gaps.
    **options
        The options of `sweep.tables.Reading` that do not concern inputs, such as `missing="drop"`.

    Returns
    -------
    Audit
        The results. Print it, or read the DataFrames `by_group`, `gaps`, `by_class`, `calibration` and `thresholds`.

    Raises
    ------
    InputError
        If the table or an option is wrong.

    Examples
    --------
    >>> table = {"y": [0, 1] * 100, "p": [0, 1] * 75 + [1] * 50, "site": ["north"] * 100 + ["south"] * 100}
    >>> found = sweep.audit(table, "y", "p", groups="site")
    >>> found.positive, found.by_group.false_positive_rate.to_dict()
    ('1', {'north': 0.0, 'south': 0.5})
    >>> found.gaps.loc["false_positive_rate", ["low", "high"]].astype(float).round(2).tolist()
    [0.34, 0.64]
    """
    standard = Standard(confidence, min_rows)
    columns: Any = groups if isinstance(groups, list | tuple) else [groups]
    question = Question(target, prediction, columns, score, weights, subjects, threshold, positive, task)
    predictions, notices = read_predictions(table, question, options)
    return Audit.of(predictions, standard, tuple(notices))
