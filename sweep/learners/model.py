"""A kernel model of finite rank, fitted to a table's inputs and labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.features.featurizer import Featurizer
from sweep.features.nystroem import Nystroem
from sweep.features.similarities import Similarities
from sweep.learners.base import Learner
from sweep.learners.labels import LabelEncoding
from sweep.learners.preparation import LabelledRows, Preparation, examples_of, feature_blocks
from sweep.learners.recipe import Loss, Recipe
from sweep.learners.ridge import Ridge


def learner_of(loss: Loss) -> type[Learner]:
    """Return the learner that minimises a loss."""
    if loss == "squared":
        return Ridge
    # These import SciPy's optimisers, which ridge regression does without.
    from sweep.learners.margins import Hinge, Perceptron

    return {"hinge": Hinge, "perceptron": Perceptron}[loss]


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
        learner: type[Learner] | None = None,
        weights: Array | None = None,
    ) -> Self:
        """Fit at the recipe's rank and ridge. With a `class_count`, the labels are classes numbered from 0.

        The `learner` is by default that of the recipe's loss.
        """
        learner = learner or learner_of(recipe.loss)
        prepared = Preparation.of(recipe, LabelledRows(inputs, labels, weights, class_count=class_count))
        if learner is Ridge and prepared.has_full_rank and recipe.ridge:
            model = cls.fit_full_rank(prepared, np.array([recipe.ridge]))
            if np.isfinite(model.learner.coefficients).all():
                return model
        featurizer = prepared.featurizer()
        # Multiplying the kernel by a weight has the same effect as dividing the ridge by it.
        ridge = recipe.ridge / featurizer.feature_map.weight(recipe.rank)
        examples = examples_of(prepared.rows, featurizer, prepared.encoding)
        fitted = learner.fit_one(examples, ridge)
        if recipe.loss != "squared" and np.isnan(fitted.coefficients).any():
            raise InputError(f"The {recipe.loss} loss has no solution at the ridge {ridge:g}. Give a larger ridge.")
        return cls(featurizer, prepared.encoding, fitted)

    @classmethod
    def fit_full_rank(cls, prepared: Preparation, ridges: Array) -> Self:
        """Fit ridge regression with every row as a landmark, at a few nearby ridges, from the kernel matrix."""
        similarities, rows = prepared.similarities(), prepared.rows
        labels = prepared.encoding.encode(rows.labels)
        learner = Ridge.from_kernel_matrix(similarities.lower_matrix(), labels, rows.weights, ridges)
        return cls(Featurizer(prepared.training.scaling, similarities), prepared.encoding, learner)

    def __repr__(self) -> str:
        return f"Model(learner={type(self.learner).__name__}, features={self.featurizer.count})"

    def compact(self) -> Self:
        """Return the same function, with any Nyström features folded into one coefficient for each landmark.

        It then holds no M × M matrix, and a prediction costs M kernel values and no more.
        """
        features = self.featurizer.feature_map
        if not isinstance(features, Nystroem):
            return self
        featurizer = Featurizer(self.featurizer.scaling, Similarities(features.kernel, features.landmarks))
        coefficients = features.landmark_coefficients(self.learner.coefficients)
        return replace(self, featurizer=featurizer, learner=replace(self.learner, coefficients=coefficients))

    def scores_by_ridge(self, inputs: Array) -> Array:
        """Return the scores at each ridge that was fitted, over (ridge, row, output)."""
        model = self.compact()
        _, ridges, outputs, _ = model.learner.coefficients.shape
        scores = np.empty((ridges, len(inputs), outputs))
        for block, features in feature_blocks(model.featurizer, inputs):
            scores[:, block] = model.learner.predict(features)[0].swapaxes(1, 2)
        return scores

    def residuals(self, rows: LabelledRows) -> Array:
        """Return the encoded labels of `rows` minus their scores, over (ridge, row, output)."""
        return self.encoding.encode(rows.labels) - self.scores_by_ridge(rows.inputs)

    def scores(self, inputs: Array) -> Array:
        """Return the learner's scores over (row, output), before they are decoded as labels."""
        scores = self.scores_by_ridge(inputs)[0]
        failed = np.flatnonzero(~np.isfinite(scores).all(axis=1))
        if len(failed):
            raise InputError(f"The kernel overflows on row {failed[0] + 1}. Check that row for a wrong value.")
        return scores

    def class_scores(self, inputs: Array) -> Array:
        """Return the scores with the labels' mean added back, which is how a calibration takes them."""
        return self.scores(inputs) + self.encoding.mean

    def predict(self, inputs: Array) -> Array:
        """Return the predicted label of each input: a number, or the number of a class."""
        return self.encoding.decode(self.scores(inputs))
