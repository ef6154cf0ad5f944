"""The results of a search."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.learners.metrics import squared_errors, standard_error
from sweep.learners.model import Model
from sweep.learners.splitting import HOLDOUT, held_out_rows, training_rows
from sweep.tables import Schema
from sweep.tuning.folds import SplitTable
from sweep.tuning.options import Options
from sweep.tuning.scoring import ScoredCandidate


@dataclass(frozen=True, repr=False)
class Errors:
    """A model's mean squared errors, in the square of the target's units.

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
    def of(cls, cv_error: float, test_squares: Array, split: SplitTable) -> Self:
        """Summarise a model's errors, given the squared error of each test row."""
        # Copies of a row have the same error, so the standard error counts each group of them as one observation.
        groups = split.groups[held_out_rows(split.folds)]
        return cls(float(cv_error), float(test_squares.mean()), standard_error(test_squares, groups))

    @classmethod
    def of_the_mean(cls, split: SplitTable) -> Self:
        """Return the errors of a model that always predicts the training rows' mean label."""
        labels, folds = split.labels, split.folds

        def squares(fold: int) -> Array:
            return squared_errors(labels[training_rows(folds, fold)].mean(), labels[held_out_rows(folds, fold)])

        return cls.of(np.mean([squares(fold).mean() for fold in range(folds.max() + 1)]), squares(HOLDOUT), split)


def contenders(trials: list[ScoredCandidate], options: Options) -> list[ScoredCandidate]:
    """Return the trials that can win. The linear model is only a baseline unless `options.kernels` names it."""
    return [trial for trial in trials if trial.candidate.function.name in options.kernels]


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """The record of a search, which is the `search_` of the model that `sweep.tune` returns.

    Attributes
    ----------
    options : Options
        The options of the search.
    trials : list of ScoredCandidate
        Every candidate in the order of the search: the linear model, the method's candidates, and the finalists.
    resumed : int
        How many of the trials an earlier run had already scored.
    winner : ScoredCandidate
        The trial with the least cross-validated error.
    errors : Errors
        The winner's errors.
    baselines : dict of Errors
        The errors of the "linear" model, where the inputs are numbers, and of predicting the "mean".
    folds : ndarray
        Each row's fold, or −1 for a test row.
    model : Model
        The winner, fitted to every row.
    schema : Schema
        How the table's columns were encoded.
    """

    options: Options
    trials: list[ScoredCandidate]
    resumed: int
    winner: ScoredCandidate
    errors: Errors
    baselines: dict[str, Errors]
    folds: Array
    model: Model
    schema: Schema

    def __repr__(self) -> str:
        return (
            f"Search(trials={len(self.trials)}, cv_error={self.errors.cv_error:.4g}, "
            f"test_error={self.errors.test_error:.4g}, winner={self.winner.best!r})"
        )

    @property
    def contenders(self) -> list[ScoredCandidate]:
        """The trials that could win."""
        return contenders(self.trials, self.options)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the FiniteRankKRR that rebuilds the winner."""
        return self.winner.best.parameters()

    def summary(self) -> dict[str, Any]:
        """Summarise the search in plain values, as `sweep tune --json` prints it.

        Returns
        -------
        dict
            The winner's `parameters` and errors, the `baselines`, the numbers of `rows`, the `inputs`, the `options`,
            how many trials were `resumed`, and the best setting of each of the `trials`.

        Examples
        --------
        >>> table = {"x": range(40), "y": [x**2 for x in range(40)]}
        >>> sweep.tune(table, "y", budget=2, store=None, workers=1, progress=False).search_.summary()["rows"]
        {'search': 36, 'test': 4}
        """
        test_rows = len(held_out_rows(self.folds))
        return {
            "parameters": self.parameters,
            **asdict(self.errors),
            "baselines": {name: asdict(errors) for name, errors in self.baselines.items()},
            "rows": {"search": len(self.folds) - test_rows, "test": test_rows},
            "inputs": [column.name for column in self.schema.columns],
            "options": self.options.model_dump(mode="json"),
            "resumed": self.resumed,
            "trials": [
                {**trial.best.parameters(), "cv_error": trial.cv_error if np.isfinite(trial.cv_error) else None}
                for trial in self.contenders
            ],
        }
