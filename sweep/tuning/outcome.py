"""What a search found."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.learners.model import Model
from sweep.tables import Schema
from sweep.tuning.folds import TEST, Split
from sweep.tuning.options import Options
from sweep.tuning.trials import Trial


@dataclass(frozen=True)
class Errors:
    """Mean squared errors, in the target's units."""

    cv_error: float
    test_error: float
    test_standard_error: float

    @classmethod
    def of(cls, cv_error: float, test_squares: Array, split: Split) -> Self:
        # Copies of a row have the same error, so the standard error counts each group of them as one observation.
        groups = np.unique(split.groups[split.folds == TEST], return_inverse=True)[1]
        deviations = np.bincount(groups, test_squares - test_squares.mean())
        spread = deviations.std(ddof=1) * np.sqrt(len(deviations)) / len(test_squares)
        return cls(float(cv_error), float(test_squares.mean()), float(spread))

    @classmethod
    def of_the_mean(cls, split: Split) -> Self:
        """Those of predicting the training rows' mean label."""
        labels, folds = split.labels, split.folds

        def squares(fold: int) -> Array:
            return (labels[folds == fold] - labels[(folds != fold) & (folds != TEST)].mean()) ** 2

        return cls.of(np.mean([squares(fold).mean() for fold in range(folds.max() + 1)]), squares(TEST), split)


@dataclass(frozen=True, eq=False)
class Search:
    options: Options
    trials: list[Trial]
    """In the order of the search: the linear model, the method's candidates, and the finalists."""
    resumed: int
    """How many of them an earlier run had scored."""
    winner: Trial
    errors: Errors
    baselines: dict[str, Errors]
    folds: Array
    """Each row's fold, or −1 for a test row."""
    model: Model
    """The winner, fitted to every row."""
    schema: Schema

    @property
    def contenders(self) -> list[Trial]:
        """The trials that could win: the linear model is only a baseline where `kernels` leaves it out."""
        return [trial for trial in self.trials if trial.candidate.function.name in self.options.kernels]

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the FiniteRankKRR that rebuilds the winner."""
        return self.winner.best.parameters()

    def summary(self) -> dict[str, Any]:
        """What `sweep tune --json` prints."""
        test_rows = int(np.sum(self.folds == TEST))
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
