"""Inputs from a user's own sampler, and calls into the code of their basis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.parsing.loading import describe_failure
from sweep.problems.inputs import Inputs, Stream, generator

SAMPLED_AT_ONCE = 1024


@dataclass(frozen=True)
class SampledInputs(Inputs):
    """The inputs that a user's function `sample(rng, n)` draws."""

    sample: Callable[[np.random.Generator, int], Array]

    @property
    def width(self) -> int:
        return self.stream(0, 0)(1).size

    def stream(self, seed: int, trial: int) -> Stream:
        # A sampler may use its generator in any way, so it is always asked for the same number of inputs.
        random = generator(seed, "custom", trial)
        held = self._block(random)

        def draw(count: int) -> Array:
            nonlocal held
            if count > len(held):
                held = np.concatenate([held, *(self._block(random) for _ in range(len(held), count, SAMPLED_AT_ONCE))])
            drawn, held = held[:count], held[count:]
            return drawn

        return draw

    def _block(self, random: np.random.Generator) -> Array:
        block = call_checked("sample(rng, n)", self.sample, random, SAMPLED_AT_ONCE)
        if block.shape[:1] != (SAMPLED_AT_ONCE,):
            raise ProblemError(f"basis: sample(rng, {SAMPLED_AT_ONCE}) gave shape {block.shape}. Return n inputs")
        return block.astype(float) if block.dtype.kind == "f" else block


def call_checked(name: str, function: Callable[..., Any], *arguments: Any) -> Array:
    """Call a function of the user's basis, and refuse a failure or a result that is not finite real numbers."""
    try:
        values = np.asarray(function(*arguments))
    except Exception as error:
        raise ProblemError(f"basis: {name} raised {describe_failure(error)}. Correct it") from None
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise ProblemError(f"basis: {name} gave something other than finite real numbers. Correct it")
    return values
