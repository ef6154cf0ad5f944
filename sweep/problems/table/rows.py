"""Decides which rows of a table are held out, and the order in which each trial draws the others."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.learners.splitting import assign_folds, held_out_rows, training_rows
from sweep.problems.inputs import Inputs, Stream, generator


@dataclass(frozen=True, eq=False)
class Rows(Inputs):
    """The uniform distribution on the rows in `population`, drawn without replacement.

    An input is a row's position in the table.
    """

    population: Array
    discrete = True

    @property
    def limit(self) -> float:
        return len(self.population)

    def stream(self, seed: int, trial: int) -> Stream:
        remaining = generator(seed, "rows", trial).permutation(self.population)

        def take(count: int) -> Array:
            nonlocal remaining
            taken, remaining = remaining[:count], remaining[count:]
            return taken

        return take

    def fixed_sample(self, count: int) -> Array:
        # This avoids `stream`, which would shuffle the whole population.
        return generator(0, "fixed rows").choice(self.population, min(count, len(self.population)), replace=False)


def split_rows(rows: int, held_out: int, seed: int) -> tuple[Array, Array]:
    """Return the rising positions of the rows in the population, and of the `held_out` rows in the holdout."""
    order = generator(seed, "holdout").permutation(rows)
    split = assign_folds(np.argsort(order), held_out)
    return training_rows(split), held_out_rows(split)
