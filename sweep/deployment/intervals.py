"""The part of a description that gives conformal intervals, whose width follows an estimate of the local noise."""

from fractions import Fraction
from math import ceil, floor
from numbers import Real
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sweep.arrays import Array
from sweep.deployment.parts import Part, Vector, require
from sweep.errors import InputError

FEW_INDEPENDENT = 100
"""Intervals that rest on fewer independent rows or subjects come with a notice."""


def check_level(level: float, independent: int | None = None) -> Fraction:
    """Return a level as the decimal that the user wrote. Refuse one that so many `independent` rows cannot support."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"An interval's level of {level!r} is not allowed. Give a share between 0 and 1, such as 0.9.")
    exact = Fraction(str(level))
    needed = ceil(exact / (1 - exact))
    if independent is not None and independent < needed:
        highest = floor(1000 * independent / (independent + 1)) / 1000
        raise InputError(
            f"An interval at the level {level} needs the errors of {needed:,} independent rows or subjects, and there "
            f"are {independent:,}. Give a level of at most {highest}, or tune on more of them."
        )
    return exact


class Steps(Part):
    """A step function of the input at some position, of the prediction, or of the sum of the "earlier" functions.

    Its value is values[k], where k is the number of `edges` that are below its argument.
    """

    argument: Annotated[int, Field(ge=0)] | Literal["prediction", "earlier"]
    edges: Vector
    values: Vector

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.values) == len(self.edges) + 1, "there should be one more value than edges")
        require((np.diff(self.edges) > 0).all(), "the edges do not rise")
        return self

    def __call__(self, inputs: Array, predictions: Array, earlier: Array) -> Array:
        if isinstance(self.argument, int):
            return self.values[np.searchsorted(self.edges, inputs[:, self.argument])]
        return self.values[np.searchsorted(self.edges, predictions if self.argument == "prediction" else earlier)]


class Intervals(Part):
    """The intervals prediction ± q·noise, where q is a quantile of the `ratios` and log noise is the sum of `noise`."""

    type: Literal["scaled_residuals"] = "scaled_residuals"
    noise: list[Steps]
    ratios: Vector
    """The size of each held-out residual over the noise at its row, in rising order."""
    independent: Annotated[int, Field(ge=1)]
    """How many independent rows or subjects the ratios come from."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.independent <= len(self.ratios), "there are too few ratios")
        require((np.diff(self.ratios, prepend=0) >= 0).all(), "the ratios do not rise from 0")
        return self

    def check_inputs(self, count: int | None) -> None:
        used = [steps.argument for steps in self.noise if isinstance(steps.argument, int)]
        require(all(position < (count or 0) for position in used), "the noise does not match the inputs")

    def quantile(self, level: float) -> float:
        """Return the ⌈level·(n + 1)⌉-th smallest of n independent ratios, or the one at that share of related ones."""
        share = check_level(level, self.independent) * Fraction(self.independent + 1, self.independent)
        return float(self.ratios[ceil(share * len(self.ratios)) - 1])

    def notices(self, level: float) -> list[str]:
        """Return a sentence that says how far the coverage may be from `level`, if there were few rows."""
        if self.independent >= FEW_INDEPENDENT:
            return []
        from scipy.special import betaincinv

        # The coverage of the k-th smallest of n ratios has the distribution Beta(k, n + 1 − k).
        rank = float(level) * (self.independent + 1)
        low, high = betaincinv(rank, self.independent + 1 - rank, [0.025, 0.975])
        return [
            f"The intervals rest on only {self.independent} independent rows or subjects, so they may cover anywhere "
            f"from {low:.0%} to {high:.0%} of new rows."
        ]

    def half_widths(self, inputs: Array, predictions: Array, level: float) -> Array:
        """Return the distance from each prediction to either end of its interval."""
        log_noise = np.zeros(len(predictions))
        for steps in self.noise:
            log_noise += steps(inputs, predictions, log_noise)
        return self.quantile(level) * np.exp(log_noise)
