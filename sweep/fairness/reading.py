"""Reads the true labels, predictions, scores and groups from the columns of a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.fairness import READING_OPTIONS
from sweep.fairness.predictions import Predictions, categories_of, positive_class
from sweep.parsing.reading import Name, Reading, setting
from sweep.tables.columns.categories import Categories
from sweep.tables.description import listed
from sweep.tables.encoding import Encoder
from sweep.tables.extra_rows import ExtraRows
from sweep.tables.formats.sources import TableSource, open_frame
from sweep.tables.frame import Request
from sweep.tables.labels import MAX_CLASSES, MAX_GROUPS, MAX_LABEL, LearningTask, read_groups, read_side
from sweep.tables.refusal import Refusal

MOST_IMPLIED_CLASSES = 20
"""Whole numbers are taken as classes if the target and the predictions have at most this many distinct values."""
DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Question:
    """What an audit is asked to read. The docstring of `sweep.audit` describes each field."""

    target: Name
    prediction: Name | None
    groups: Sequence[Name]
    score: Name | None
    weights: Name | None
    subjects: Name | None
    threshold: float | None
    positive: object
    task: LearningTask

    def __post_init__(self) -> None:
        for key, name in [*self.columns.items(), *(("groups", name) for name in self.groups)]:
            if not isinstance(name, str | Integral):
                raise InputError(f"{key} is a {type(name).__name__}. Put it in the table, and give its column's name.")
        if not self.groups:
            raise InputError("No groups were given. Name the column that puts the rows into groups.")
        if self.task not in get_args(LearningTask):
            raise InputError(f"The task {self.task!r} is unknown. {suggest(self.task, get_args(LearningTask))}.")
        if self.prediction is None and self.score is None:
            raise InputError("There is nothing to audit. Name the column of the prediction, of the score, or both.")
        if self.threshold is not None and self.prediction is not None:
            raise InputError("A threshold makes the predictions from the scores. Give it or a prediction, not both.")
        if self.threshold is not None and not (isinstance(self.threshold, Real) and np.isfinite(self.threshold)):
            raise InputError(f"The threshold is {self.threshold!r}. Give a finite number.")
        if self.task == "regression" and self.needs_classes:
            raise InputError("A score and a positive class apply only to classes. Leave them out for regression.")

    @property
    def columns(self) -> dict[str, Name]:
        """The column that was named for each purpose other than the groups."""
        optional = {key: getattr(self, key) for key in ("prediction", "score", "weights", "subjects")}
        return {"target": self.target} | {key: name for key, name in optional.items() if name is not None}

    @property
    def needs_classes(self) -> bool:
        return self.score is not None or self.positive is not None


def read_predictions(source: TableSource, question: Question, options: dict[str, Any]) -> tuple[Predictions, list[str]]:
    """Return the table's predictions, and notices about how they were read. `options` are those of `Reading`."""
    for key in options.keys() - READING_OPTIONS:
        raise InputError(f"{key} is not an option for reading predictions. {suggest(key, READING_OPTIONS)}.")
    reader = _Reader(source, question, Reading(**options))
    return reader.read(), reader.notices


class _Reader:
    def __init__(self, source: TableSource, question: Question, reading: Reading) -> None:
        frame = open_frame(source, Request([*question.columns.values(), *question.groups], reading))
        self.question, self.source = question, frame.source
        self.names = {key: frame.find_one(key, name) for key, name in question.columns.items()}
        self.group_columns = frame.find("groups", question.groups)
        self.declared = frame.categorical.union(frame.find("categories", reading.categories))
        for key in ("prediction", "score"):
            if self.names.get(key) == self.names["target"]:
                raise InputError(f"{key} names the target, {self.names[key]!r}. Name another column.")
        used = list(dict.fromkeys([*self.names.values(), *self.group_columns]))
        frame.check_lengths(used)
        extra = ExtraRows(frame, used, reading.decimal, self.declared)
        frame = frame if extra.is_example.all() else frame.take(np.flatnonzero(extra.is_example))
        self.encoder = Encoder(frame, used, reading, Refusal(frame.source))
        self.notices = [*frame.notices, *extra.notices]
        self._check_rows()

    def read(self) -> Predictions:
        encoder, has_classes = self.encoder, self._has_classes()
        cells: dict[str, Any] = {}
        groups = []
        for key in self.names:
            with encoder.refusal.gathering():
                cells[key] = self._column(key, has_classes)
        for name in self.group_columns:
            with encoder.refusal.gathering():
                groups.append(read_groups(encoder, name, name in self.declared))
        self.notices += encoder.settle_missing()
        encoder.refusal.raise_if_any()
        if "weights" in cells:
            self._leave_out_weightless(cells["weights"])
        self._check_rows()
        cells = {key: values[encoder.kept] for key, values in cells.items()}
        shared: dict[str, Any] = {
            "groups": self._combined([names[encoder.kept] for names in groups]),
            "weights": cells.get("weights"),
            "subjects": categories_of(cells["subjects"]).positions if "subjects" in cells else None,
        }
        if not has_classes:
            return Predictions(cells["target"], cells["prediction"], **shared)
        return Predictions(**self._classes(cells), **shared)

    def _check_rows(self) -> None:
        if (rows := np.count_nonzero(self.encoder.kept)) < 2:
            raise InputError(f"{self.source} has {rows} usable row(s), which is too few. Give a longer table.")

    def _has_classes(self) -> bool:
        """Return whether the target holds classes. Where the task is not given, the predictions help to tell."""
        question, parser, target = self.question, self.encoder.parser, self.names["target"]
        if question.task != "auto":
            return question.task == "classification"
        if question.needs_classes or target in self.declared or parser.is_boolean(target) or parser.is_text(target):
            return True
        labels, predicted = (np.unique(parser.read_leniently(self.names[key])) for key in ("target", "prediction"))
        labels, values = labels[np.isfinite(labels)], np.union1d(labels, predicted)
        values = values[np.isfinite(values)]
        if (labels % 1 != 0).any():
            return False
        if len(labels) <= 2:
            return True
        has_classes = len(values) <= MOST_IMPLIED_CLASSES and not (values % 1).any()
        if has_classes:
            self.notices.append(
                f"The target and the predictions are {len(values)} whole numbers, which were taken as classes. If they "
                f"are amounts, set {setting('task', 'regression')}."
            )
        return has_classes

    def _column(self, key: str, has_classes: bool) -> Array:
        """Read the column for one purpose, as numbers or as each row's text."""
        encoder, name = self.encoder, self.names[key]
        if key == "subjects":
            return read_side(encoder, key, name, "label")[1]
        if key in ("score", "weights") or not has_classes:
            values = read_side(encoder, key, name, "number")[1]
            encoder.frame.refuse_beyond(name, values, MAX_LABEL)
            return values
        if key == "prediction":
            self._refuse_scores_as_classes(name)
        remedy = f"As classes, it may have at most {MAX_CLASSES:,}: name another column"
        classes = encoder.categories(name, name in self.declared, MAX_CLASSES, remedy, fillable=False)
        return classes.names[classes.positions]

    def _refuse_scores_as_classes(self, name: str) -> None:
        labels, predicted = (self.encoder.parser.read_leniently(column) for column in (self.names["target"], name))
        is_fraction = np.isfinite(predicted) & (predicted != np.floor(predicted)) & ~np.isin(predicted, labels)
        if is_fraction.any():
            remedy = f"Name that column as the score, or set {setting('task', 'regression')} if the target is an amount"
            raise self.encoder.frame.fault(name, is_fraction, f"is not a class of the target. {remedy}")

    def _leave_out_weightless(self, weights: Array) -> None:
        kept = self.encoder.kept
        if (is_negative := kept & (weights < 0)).any():
            raise self.encoder.frame.fault(self.names["weights"], is_negative, "is negative. Give weights of 0 or more")
        if count := np.count_nonzero(kept & (weights == 0)):
            self.notices.append(f"Left out {count:,} row(s) with a weight of 0.")
            kept &= weights != 0

    def _combined(self, columns: list[Array]) -> Categories:
        """Return one group for each combination of the columns' values that occurs."""
        names = columns[0]
        for column in columns[1:]:
            names = names + " & " + column
        groups = categories_of(names)
        if len(groups.names) > MAX_GROUPS:
            raise InputError(
                f"{listed(list(map(repr, self.group_columns)))} make {len(groups.names):,} groups together, and the "
                f"most is {MAX_GROUPS}. Name fewer columns."
            )
        return groups

    def _classes(self, cells: dict[str, Array]) -> dict[str, Any]:
        """Return the fields of `Predictions` that hold the classes and the scores."""
        truth, scores, threshold = categories_of(cells["target"]), cells.get("score"), None
        classes = ("false", "true") if self.encoder.parser.is_boolean(self.names["target"]) else tuple(truth.names)
        if "prediction" in cells:
            guesses = categories_of(cells["prediction"])
            classes += self._classes_only_predicted(guesses, classes)
        if len(classes) < 2:
            raise InputError(
                f"The target {self.names['target']!r} has the one class {classes[0]!r} in {self.source}. Give rows of "
                "at least two classes."
            )
        positive = positive_class(classes, self.question.positive)
        if "prediction" in cells:
            predicted = guesses.codes(classes)
        else:
            threshold = self._threshold(classes, cells["score"])
            predicted = np.where(cells["score"] >= threshold, positive == 1, positive == 0).astype(int)
        if scores is not None and positive is not None:
            self._check_direction(scores, predicted == positive, truth.codes(classes) == positive, classes[positive])
        found = {"classes": classes, "positive": positive, "scores": scores, "threshold": threshold}
        return {"labels": truth.codes(classes), "predicted": predicted, **found}

    def _classes_only_predicted(self, guesses: Categories, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Return the predicted classes that no row has. They are refused where they look like other names for some."""
        is_new = guesses.codes(classes) < 0
        if not is_new.any():
            return ()
        new = tuple(guesses.names[np.unique(guesses.positions[is_new])])
        if len(classes) == 2 or (is_new.all() and len(classes) + len(new) > 2):
            flagged = self.encoder.kept.copy()
            flagged[flagged] = is_new
            complaint = f"is not a class of the target. Write the predictions as {listed(list(map(repr, classes)))}"
            raise self.encoder.frame.fault(self.names["prediction"], flagged, complaint)
        self.notices.append(f"No row's target is {listed(list(map(repr, new)))}, which some rows have as prediction.")
        return new

    def _threshold(self, classes: tuple[str, ...], scores: Array) -> float:
        """Return the threshold that makes predictions from the scores."""
        if len(classes) > 2:
            raise InputError(f"One score cannot choose among {len(classes):,} classes. Name the prediction's column.")
        if self.question.threshold is not None:
            return float(self.question.threshold)
        if scores.min() < 0 or scores.max() > 1:
            raise InputError(
                f"The scores run from {scores.min():g} to {scores.max():g}, so they are not probabilities. Give a "
                "threshold, or name the prediction's column."
            )
        return DEFAULT_THRESHOLD

    def _check_direction(self, scores: Array, is_selected: Array, is_positive: Array, positive: str) -> None:
        """Refuse scores that are plainly those of another class, and point out ones that may be."""
        remedy = "Give the score of that class, or choose the positive class that this score is for"
        column = f"Column {self.names['score']!r}"
        if is_selected.any() and not is_selected.all() and scores[is_selected].max() < scores[~is_selected].min():
            raise InputError(f"{column} is lowest where the prediction is the positive class, {positive!r}. {remedy}.")
        if is_positive.any() and not is_positive.all() and scores[is_positive].mean() < scores[~is_positive].mean():
            self.notices.append(f"{column} is lower on average for the positive class, {positive!r}. {remedy}.")
