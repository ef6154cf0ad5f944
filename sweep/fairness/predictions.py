"""The predictions that an audit judges, wherever they came from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.fairness.statistics.averages import Grouping
from sweep.tables.arrow import from_texts
from sweep.tables.columns.categories import Categories


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Each row's true label, prediction and group. Classes are given by their positions in `classes`."""

    labels: Array
    predicted: Array
    groups: Categories | None
    """None where only the errors over all the rows are wanted."""
    classes: tuple[str, ...] | None = None
    positive: int | None = None
    """The class that counts as being selected. Two classes always have one, and more classes may."""
    scores: Array | None = None
    """Each row's score for the positive class or, where there is none, for the class that was predicted."""
    threshold: float | None = None
    """The least score that is selected, if that is known."""
    weights: Array | None = None
    subjects: Array | None = None
    """A number that rows share if they are not independent."""

    @property
    def task(self) -> Literal["regression", "classification"]:
        return "regression" if self.classes is None else "classification"

    @property
    def group_names(self) -> tuple[str, ...]:
        return () if self.groups is None else tuple(self.groups.names)

    @property
    def outcomes(self) -> Array:
        """Whether each row truly has the class that its score is for."""
        return self.labels == (self.predicted if self.positive is None else self.positive)

    @property
    def has_probabilities(self) -> bool:
        return self.scores is not None and bool(self.scores.min() >= 0 and self.scores.max() <= 1)

    def groupings(self, parts: Array | int = 0, count: int = 1) -> list[Grouping]:
        """Return the rows as one group, and then by group. Each group may be divided further, into `count` parts."""
        divisions = [(np.zeros(len(self.labels), int), 1)]
        if self.groups is not None:
            divisions.append((self.groups.positions, len(self.groups.names)))
        return [Grouping(at * count + parts, size * count, self.weights, self.subjects) for at, size in divisions]


def categories_of(names: Array) -> Categories:
    """Return the distinct values among each row's text, and each row's position among them."""
    return Categories.of(from_texts(names.tolist()))


def positive_class(classes: tuple[str, ...], named: object = None) -> int | None:
    """Return the position of the class that is `named`. By default, it is the later of two classes in sorted order."""
    if named is not None:
        position = int(categories_of(np.array([str(named)], object)).codes(classes)[0])
        if position < 0:
            raise InputError(f"The positive class {str(named)!r} is not one of the classes. {suggest(named, classes)}.")
        return position
    if len(classes) != 2:
        return None
    try:
        return int(float(classes[1]) > float(classes[0]))
    except ValueError:
        return int(classes[1].casefold() > classes[0].casefold())
