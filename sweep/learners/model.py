"""A kernel model of finite rank, fitted to a table's inputs and labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from sweep.arrays import Array, row_blocks
from sweep.errors import InputError, ProblemError
from sweep.features.featurizer import Featurizer, TrainingInputs, column_count, root_of_columns
from sweep.kernels.base import Features
from sweep.kernels.registry import AnyKernel
from sweep.learners.base import Examples, Learner
from sweep.learners.labels import LabelEncoding
from sweep.learners.metrics import total_squared_error
from sweep.learners.ridge import Ridge
from sweep.parsing.section import Count, Number, Section

MAX_MODEL_RANK = 16_384
"""The highest rank of a model. At this rank the Gram matrix alone takes 2 GB."""

Rank = Annotated[Count, Field(le=MAX_MODEL_RANK)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


def with_python_scalars(values: dict[str, Any]) -> dict[str, Any]:
    """Replace NumPy scalars, such as the items of a parameter grid, by the Python ones that strict fields need."""
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in values.items()}


class Recipe(Section):
    """The settings that decide a model, given its training rows. `function` is its kernel."""

    function: AnyKernel
    features: Features
    rank: Rank
    ridge: Annotated[Number, Field(ge=0)] = 0.0
    standardize: bool = True
    random_state: Seed

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{name}={value!r}' for name, value in self.parameters().items())})"

    def parameters(self) -> dict[str, Any]:
        """Return the arguments of the FiniteRankKRR that follows this recipe."""
        return self.function.model_dump(exclude_unset=True) | self.model_dump(exclude={"function", "standardize"})


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model: it turns inputs into features, the features into scores, and the scores into labels."""

    featurizer: Featurizer
    encoding: LabelEncoding
    learner: Learner

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        inputs: Array,
        labels: Array,
        class_count: int | None = None,
        learner: type[Learner] = Ridge,
    ) -> Self:
        """Fit at the recipe's rank and ridge. With a `class_count`, the labels are classes numbered from 0."""
        featurizer, encoding, examples = _prepare(recipe, inputs, labels, class_count)
        # Multiplying the kernel by a weight has the same effect as dividing the ridge by it.
        ridge = recipe.ridge / featurizer.feature_map.weight(recipe.rank)
        return cls(featurizer, encoding, learner.fit_one(examples, ridge))

    def __repr__(self) -> str:
        return f"Model(learner={type(self.learner).__name__}, features={self.featurizer.count})"

    def scores(self, inputs: Array) -> Array:
        """Return the learner's scores over (row, output), before they are decoded as labels."""
        scores = np.empty((len(inputs), len(self.encoding.mean)))
        for block, features in _feature_blocks(self.featurizer, inputs):
            scores[block] = self.learner.predict(features)[0, 0].T
        failed = np.flatnonzero(~np.isfinite(scores).all(axis=1))
        if len(failed):
            raise InputError(f"The kernel overflows on row {failed[0] + 1}. Check that row for a wrong value.")
        return scores

    def predict(self, inputs: Array) -> Array:
        """Return the predicted label of each input: a number, or the number of a class."""
        return self.encoding.decode(self.scores(inputs))


def validation_errors(
    recipe: Recipe, training: tuple[Array, Array], validation: tuple[Array, Array], ranks: Array, ridges: Array
) -> Array:
    """Fit ridge regression to `training`, and return its mean squared error on `validation` over (rank, ridge).

    Both are pairs of inputs and labels. A rank above the number of features uses them all. The recipe may not use
    random features, whose weight changes with the rank.
    """
    featurizer, encoding, examples = _prepare(recipe, *training, class_count=None)
    learner = Ridge.fit(examples, np.minimum(ranks, featurizer.count), ridges)
    held_out = _examples(featurizer, encoding, *validation)
    totals = np.zeros((len(ranks), len(ridges)))
    for features, encoded in held_out.blocks():
        totals += total_squared_error(learner.predict(features), encoded.T).sum(axis=-1)
    return totals / held_out.row_count


def _prepare(
    recipe: Recipe, inputs: Array, labels: Array, class_count: int | None
) -> tuple[Featurizer, LabelEncoding, Examples]:
    """Learn the features and the encoding of the labels from training rows, and give those rows as examples."""
    training = TrainingInputs.fit(inputs, recipe.standardize)
    try:
        featurizer = Featurizer.fit(
            recipe.function, recipe.features, training, recipe.rank, recipe.random_state, root_of_columns
        )
    except ProblemError as error:
        raise InputError(f"{error}.") from None
    encoding = LabelEncoding.fit(labels, recipe.standardize, class_count)
    return featurizer, encoding, _examples(featurizer, encoding, inputs, labels)


def _examples(featurizer: Featurizer, encoding: LabelEncoding, inputs: Array, labels: Array) -> Examples:
    def blocks() -> Iterator[tuple[Array, Array]]:
        for block, features in _feature_blocks(featurizer, inputs):
            yield features, encoding.encode(labels[block])

    return Examples(blocks, len(labels), featurizer.count, len(encoding.mean))


def _feature_blocks(featurizer: Featurizer, inputs: Array) -> Iterator[tuple[slice, Array]]:
    """Yield each block of rows with its features, so that those of all the rows are never held at once."""
    for block in row_blocks(len(inputs), max(featurizer.count, column_count(inputs))):
        yield block, featurizer(inputs[block])
