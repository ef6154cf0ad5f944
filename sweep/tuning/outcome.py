"""The results of a search."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.deployment.calibration import HeldOutRows
from sweep.deployment.classes import ClassOutput, cheapest_classes
from sweep.deployment.describing import saved_model
from sweep.deployment.description import NumberOutput
from sweep.deployment.inputs import TableInputs
from sweep.deployment.predictor import SavedModel
from sweep.fairness.measures import Standard
from sweep.fairness.predictions import Predictions
from sweep.fairness.results import Audit
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.classes.costs import named_costs
from sweep.learners.labels import LabelEncoding
from sweep.learners.metrics import mean_squared_error, standard_error
from sweep.learners.model import Model
from sweep.learners.splitting import HOLDOUT, held_out_rows
from sweep.tables import Schema
from sweep.tuning.classes.judging import Classification, log_losses
from sweep.tuning.evidence import TableFacts
from sweep.tuning.folds import SplitTable
from sweep.tuning.options import Options
from sweep.tuning.scoring import ScoredCandidate


@dataclass(frozen=True, repr=False)
class Errors:
    """A model's mean squared errors, in the square of the target's units, or for classes its log losses.

    Attributes
    ----------
    cv_error : float
        The mean of the errors on the folds.
    test_error, test_standard_error : float
        The error on the test rows, and its standard error.
    """

    cv_error: float
    test_error: float
    test_standard_error: float

    def __repr__(self) -> str:
        return f"Errors({', '.join(f'{name}={value:.4g}' for name, value in asdict(self).items())})"

    @classmethod
    def of(cls, cv_error: float, test_residuals: Array, split: SplitTable) -> Self:
        """Summarise a model's errors, given the residuals of the test rows, over (row, output)."""
        return cls(float(cv_error), *_test_mean(np.vecdot(test_residuals, test_residuals), split))

    @classmethod
    def of_the_mean(cls, split: SplitTable) -> Self:
        """Return the errors of a model that always predicts the training rows' mean label."""

        def residuals(fold: int) -> Array:
            rows = split.training_rows(fold)
            weights = None if split.weights is None else split.weights[rows]
            centring = LabelEncoding.fit(split.labels[rows], True, weights=weights)
            return centring.encode(split.labels[held_out_rows(split.folds, fold)])

        errors = [mean_squared_error(residuals(fold), split.held_out_weights(fold)) for fold in split.fold_numbers]
        return cls.of(float(np.mean(errors)), residuals(HOLDOUT), split)


@dataclass(frozen=True, repr=False)
class ClassErrors(Errors):
    """A classifier's log losses, with how often its predictions for the test rows are wrong.

    Attributes
    ----------
    test_error_rate : float
        The share of the test rows whose predicted class is wrong.
    test_cost : float
        Their mean cost. It is the error rate unless the search was given costs.
    """

    test_error_rate: float
    test_cost: float

    @classmethod
    def of_probabilities(cls, cv_error: float, logs: Array, split: SplitTable, costs: Array | None) -> Self:
        """Summarise a classifier's errors, given the logarithms of its probabilities over (row, class)."""
        rows = held_out_rows(split.folds)
        labels, predicted = split.labels[rows], cheapest_classes(np.exp(logs[rows]), costs)
        rate = _test_mean(labels != predicted, split)[0]
        cost = rate if costs is None else _test_mean(costs[labels, predicted], split)[0]
        return cls(cv_error, *_test_mean(log_losses(split, logs, HOLDOUT), split), rate, cost)


def _test_mean(errors: Array, split: SplitTable) -> tuple[float, float]:
    """Return the weighted mean of the test rows' errors, and its standard error."""
    # The errors of a row's copies, or of a subject's rows, are alike, so each group counts as one observation.
    groups, weights = split.groups[held_out_rows(split.folds)], split.held_out_weights()
    return float(np.average(errors, weights=weights)), standard_error(errors, groups, weights)


def contenders(trials: list[ScoredCandidate], options: Options) -> list[ScoredCandidate]:
    """Return the trials that can win. The linear model is only a baseline unless `options.kernels` names it."""
    return [trial for trial in trials if trial.name != Linear.name or Linear.name in options.kernels]


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """The record of a search, which is the `search_` of the model that `sweep.tune` returns.

    Attributes
    ----------
    options : Options
        The options of the search.
    trials : list of ScoredCandidate
        Every candidate in the order of the search: the linear model, the kernels with learned lengthscales, the
        method's candidates, and its finalists.
    resumed : int
        How many of the trials an earlier run had already scored.
    winner : ScoredCandidate
        The trial with the least cross-validated error.
    errors : Errors
        The winner's errors.
    baselines : dict of Errors
        The errors of the "linear" model, where the inputs are numbers, and of predicting the "mean". For classes,
        that gives each class its share of the rows as its probability.
    folds : ndarray
        Each row's fold, or −1 for a test row. It is −2 for a row that only trains: one of the earliest in a split by
        time, or one with no weight.
    test_rows : int
        The number of test rows, which may come from another table.
    residuals : ndarray or None
        Each row's label minus its prediction by a model that did not train on it, on its subject or on later rows. It
        is NaN where the fold is −2. Classes have none.
    classification : Classification or None
        For classes, their names, each row's held-out probabilities and predicted class, and the threshold.
    importance : dict of float
        Each input column's share of the change in the predictions when one column is shuffled, greatest first.
    model : Model
        The winner, fitted to every row.
    schema : Schema
        How the table's columns were encoded.
    facts : TableFacts
        The table's name and size, and the range of each column.
    unseen : Predictions
        The rows that `audit` judges, with their predictions by models that did not train on them.
    held_out : HeldOutRows or None
        Up to 20,000 of the rows that have a residual, on which intervals are calibrated. Classes have none.
    """

    options: Options
    trials: list[ScoredCandidate]
    resumed: int
    winner: ScoredCandidate
    errors: Errors
    baselines: dict[str, Errors]
    folds: Array
    test_rows: int
    residuals: Array | None
    classification: Classification | None
    importance: dict[str, float]
    model: Model
    schema: Schema
    facts: TableFacts
    unseen: Predictions
    held_out: HeldOutRows | None

    def __repr__(self) -> str:
        return (
            f"Search(trials={len(self.trials)}, cv_error={self.errors.cv_error:.4g}, "
            f"test_error={self.errors.test_error:.4g}, winner={self.winner!r})"
        )

    @property
    def contenders(self) -> list[ScoredCandidate]:
        """The trials that could win."""
        return contenders(self.trials, self.options)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the estimator that rebuilds the winner."""
        best = self.winner.best
        if self.classification is None:
            return best.parameters()
        output = self.classification.output
        costs = {} if output.costs is None else {"costs": named_costs(self.options.costs)}
        return {**best.parameters(), "loss": best.loss, **costs, "calibration": output.calibration.model_dump()}

    @property
    def call(self) -> str:
        """The Python call that makes that estimator."""
        estimator = "FiniteRankKRR" if self.classification is None else "FiniteRankClassifier"
        return f"sweep.{estimator}({', '.join(f'{name}={value!r}' for name, value in self.parameters.items())})"

    @cached_property
    def audit(self) -> Audit:
        """The winner's errors on unseen rows, overall and in any `groups`, as `sweep.audit` gives them."""
        return Audit.of(self.unseen, Standard())

    def as_saved(self, with_intervals: bool = True, output: ClassOutput | None = None) -> SavedModel:
        """Return the winner as `sweep.load` would. Calibrating its intervals takes a moment the first time.

        An `output` takes the place of a classifier's own, to give it other costs.
        """
        numbers = NumberOutput(intervals=self.held_out.intervals if with_intervals and self.held_out else None)
        own = numbers if self.classification is None else self.classification.output
        return saved_model(self.model, TableInputs.of(self.schema), output or own, **asdict(self.errors))

    def summary(self) -> dict[str, Any]:
        """Summarise the search in plain values, as `sweep tune --json` prints it.

        Returns
        -------
        dict
            The `task`, the winner's `parameters` and errors, the `baselines`, the numbers of `rows`, the `inputs` and
            their `importance`, the `options`, how many trials were `resumed`, and the best setting of each of the
            `trials`. With `groups`, it also has the keys of the audit's summary. For classes it has the `classes`, the
            `positive` one and its `threshold`.

        Examples
        --------
        >>> table = {"x": range(40), "y": [x**2 for x in range(40)]}
        >>> sweep.tune(table, "y", budget=2, store=None, workers=1, progress=False).search_.summary()["rows"]
        {'search': 36, 'test': 4}
        """
        costs = self.options.costs
        return {
            **({} if self.options.groups is None else self.audit.summary()),
            **self._task_summary(),
            "parameters": self.parameters | ({"costs": named_costs(costs, as_text=True)} if costs else {}),
            **asdict(self.errors),
            "baselines": {name: asdict(errors) for name, errors in self.baselines.items()},
            "rows": {"search": int(np.count_nonzero(self.folds != HOLDOUT)), "test": self.test_rows},
            "inputs": [column.name for column in self.schema.columns],
            "importance": self.importance,
            "options": self.options.model_dump(mode="json"),
            "resumed": self.resumed,
            "trials": [
                {**trial.best.parameters(), "cv_error": trial.cv_error if np.isfinite(trial.cv_error) else None}
                for trial in self.contenders
            ],
        }

    def _task_summary(self) -> dict[str, Any]:
        found = self.classification
        if found is None:
            return {"task": "regression"}
        positive = None if found.positive is None else found.classes[found.positive]
        classes = {"classes": list(found.classes), "positive": positive, "threshold": found.threshold}
        return {"task": "classification", **classes}
