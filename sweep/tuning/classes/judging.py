"""Turns the residuals of a model of classes into probabilities, and measures its errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.deployment.classes import Calibration, ClassOutput, cheapest_classes
from sweep.learners.classes.calibrating import ScoredRows, calibrate, class_shares
from sweep.learners.classes.costs import threshold_of
from sweep.learners.labels import LabelEncoding
from sweep.learners.splitting import HOLDOUT
from sweep.tuning.assignment import UNSCORED
from sweep.tuning.classes.target import ClassTarget
from sweep.tuning.folds import SplitTable


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Each row's scores from a model that did not train on it, over (row, output). They are NaN where it has none."""

    split: SplitTable
    scores: Array

    @classmethod
    def of(cls, split: SplitTable, residuals: Array) -> Self:
        return cls(split, LabelEncoding.fit(split.labels, False, split.class_count).encode(split.labels) - residuals)

    def calibration(self, is_used: Array) -> Calibration:
        """Learn a calibration from some of the rows."""
        split = self.split
        weights = None if split.weights is None else split.weights[is_used]
        return calibrate(ScoredRows.of(self.scores[is_used], split.labels[is_used], weights, split.groups[is_used]))

    def pooled_loss(self) -> float:
        """Return the folds' log loss under one calibration for them all. That is quick, and a little optimistic."""
        is_used = self.split.folds >= 0
        if not np.isfinite(self.scores[is_used]).all():
            return np.nan
        return cv_log_loss(self.split, self.calibration(is_used).log_probabilities(self.scores))

    def log_probabilities(self) -> Array:
        """Return the logarithms over (row, class), with each fold and any test calibrated on the other folds."""
        split = self.split
        logs = np.full((len(split.folds), split.class_count or 0), np.nan)
        for fold in (*split.fold_numbers, HOLDOUT):
            is_scored = split.folds == fold
            if np.isfinite(self.scores[is_scored]).all():
                others = (split.folds >= 0) & ~is_scored
                # A time column with few values can give just one fold.
                calibration = self.calibration(others if others.any() else is_scored)
                logs[is_scored] = calibration.log_probabilities(self.scores[is_scored])
        return logs


def log_losses(split: SplitTable, log_probabilities: Array, fold: int) -> Array:
    """Return the log loss of each row of a fold."""
    rows = np.flatnonzero(split.folds == fold)
    return -log_probabilities[rows, split.labels[rows]]


def cv_log_loss(split: SplitTable, log_probabilities: Array) -> float:
    """Return the mean over the folds of their weighted mean log loss."""
    by_fold = [(log_losses(split, log_probabilities, at), split.held_out_weights(at)) for at in split.fold_numbers]
    return float(np.mean([np.average(losses, weights=weights) for losses, weights in by_fold]))


def log_shares_by_fold(split: SplitTable) -> Array:
    """Return the logarithms of the probabilities of a model that only knows its training rows' class shares."""
    count = split.class_count or 0
    logs = np.full((len(split.folds), count), np.nan)
    for fold in (*split.fold_numbers, HOLDOUT):
        rows = split.training_rows(fold)
        weights = None if split.weights is None else split.weights[rows]
        logs[split.folds == fold] = np.log(class_shares(split.labels[rows], weights, count))
    return logs


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """What a search for classes found, which is its `classification`.

    Attributes
    ----------
    classes : tuple of str
        The names of the classes.
    probabilities : ndarray
        Each row's probabilities over (row, class), from a model and a calibration that did not see it. They are NaN
        where the fold is −2. The rows of a test table follow those of the table.
    predicted : ndarray
        The position in `classes` of each row's predicted class, or −1 where it has no probabilities.
    positive : int or None
        The position of the class that counts as being selected.
    threshold : float or None
        With two classes, the probability of the positive one above which it is predicted.
    output : ClassOutput
        The final model's classes, calibration and costs.
    """

    probabilities: Array
    predicted: Array
    positive: int | None
    output: ClassOutput

    @classmethod
    def of(cls, scores: HeldOutScores, log_probabilities: Array, target: ClassTarget) -> Self:
        """Gather the winner's results. The final model is calibrated on all the table's own rows that have scores."""
        split, probabilities = scores.split, np.exp(log_probabilities)
        is_scored = split.folds != UNSCORED
        calibration = scores.calibration(is_scored & (np.arange(len(is_scored)) < len(split.own_rows)))
        output = ClassOutput(classes=target.classes, calibration=calibration, costs=target.costs)
        predicted = np.where(is_scored, cheapest_classes(probabilities, target.costs), -1)
        return cls(probabilities, predicted, target.positive, output)

    def __repr__(self) -> str:
        return f"Classification(classes={self.classes}, threshold={self.threshold})"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.output.names

    @property
    def threshold(self) -> float | None:
        is_binary = len(self.classes) == 2
        return threshold_of(self.output.costs, self.positive) if is_binary and self.positive is not None else None
