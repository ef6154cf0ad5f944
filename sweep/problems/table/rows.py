"""Which rows of a table are held out, and the order in which each trial draws the others."""

from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.problems.inputs import Inputs, Stream, generator


@dataclass(frozen=True, eq=False)
class Rows(Inputs):
    """Uniform on `population`, drawn without replacement. An input is a row's position in the table."""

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
        # A stream would shuffle the whole population.
        return generator(0, "fixed rows").choice(self.population, min(count, len(self.population)), replace=False)


def split_rows(rows: int, held_out: int, seed: int) -> tuple[Array, Array]:
    """The rising positions of the population and of the holdout."""
    order = generator(seed, "holdout").permutation(rows)
    return np.sort(order[held_out:]), np.sort(order[:held_out])
