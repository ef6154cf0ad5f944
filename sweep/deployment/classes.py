"""The output of a classifier: how its scores become probabilities, and those a predicted class."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from sweep.arrays import Array
from sweep.deployment.parts import Matrix, Part, require

BEND_WIDTH = 0.2


def class_name(label: Any) -> str:
    """Return a class as a table writes it."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    return str(label) if isinstance(label, str) else str(label).removesuffix(".0")


def scores_by_class(scores: Array) -> Array:
    """Return one score for each class. Two classes share one score, whose sign the first of them changes."""
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def bent(scores: Array) -> Array:
    """Return a rising function that is steepest at −1, where a small change in a score multiplies a probability."""
    return np.arcsinh((scores + 1) / BEND_WIDTH)


def log_shares(logits: Array) -> Array:
    """Return the logarithms of the softmax of each row."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


class Calibration(Part):
    """For each class, the numbers that turn its score s into the logit intercept + slope·s + bend·bent(s)."""

    intercepts: list[float]
    slopes: list[float]
    bends: list[float]

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_even = len(self.intercepts) == len(self.slopes) == len(self.bends)
        require(is_even, "the calibration should have as many intercepts as slopes and bends")
        return self

    def log_probabilities(self, scores: Array) -> Array:
        """Return the logarithm of each class's probability, over (row, class)."""
        scores = scores_by_class(scores)
        return log_shares(scores * self.slopes + bent(scores) * self.bends + self.intercepts)


class ClassOutput(Part):
    """The output of a classifier, which predicts the class whose expected cost is least."""

    type: Literal["classes"] = "classes"
    classes: list[str] | list[bool] | list[int] | list[float]
    calibration: Calibration
    costs: Matrix | None = None
    """The cost of each outcome, over (true class, predicted class). By default every mistake costs 1."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.classes))

    @property
    def labels(self) -> Array:
        """The classes as an array."""
        return np.array(self.classes, object if isinstance(self.classes[0], str) else None)

    def check(self, inputs: int | None, scores: int) -> None:
        count = len(self.classes)
        require(len(set(self.names)) == count >= 2, "there should be at least two classes, and no two alike")
        require(scores == (1 if count == 2 else count), "the scores do not match the classes")
        require(len(self.calibration.slopes) == count, "the calibration does not match the classes")
        require(self.costs is None or self.costs.shape == (count, count), "the costs do not match the classes")

    def probabilities(self, scores: Array) -> Array:
        """Return each class's probability, over (row, class)."""
        return np.exp(self.calibration.log_probabilities(scores))

    def columns(self, inputs: Array, scores: Array, level: float | None) -> dict[str, Array]:
        """Return the predicted class, and then the probability of each class, by the name of its column."""
        probabilities = self.probabilities(scores)
        by_class = {f"probability[{name}]": column for name, column in zip(self.names, probabilities.T, strict=True)}
        return {"prediction": self.labels[cheapest_classes(probabilities, self.costs)], **by_class}


def cheapest_classes(probabilities: Array, costs: Array | None) -> Array:
    """Return the position of the class with the least expected cost in each row. A tie goes to the first."""
    return probabilities.argmax(axis=1) if costs is None else (probabilities @ costs).argmin(axis=1)
