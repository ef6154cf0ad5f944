"""The part of a description that says how inputs are scaled and warped before the kernel sees them."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from sweep.arrays import Array
from sweep.deployment.parts import Matrix, Part, Vector, require
from sweep.features.scaling import Scaling
from sweep.features.warp import Warp


class WarpedInputs(Part):
    """The positions of the inputs that are warped, and for each a row of rising `knots` with the rank at each."""

    positions: list[int]
    knots: Matrix
    ranks: Matrix

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.knots.shape == self.ranks.shape and self.knots.shape[1], "the knots and the ranks do not match")
        require(len(self.knots) == len(set(self.positions)) == len(self.positions), "each input needs a row of knots")
        require((np.diff(self.knots) >= 0).all(), "the knots do not rise")
        return self


class ColumnScaling(Part):
    """The map from each input x to (x − centre)·factor, which the `warp` then changes further for some of them."""

    type: Literal["columns"] = "columns"
    centre: Vector
    factor: Vector
    warp: WarpedInputs | None = None

    @classmethod
    def of(cls, scaling: Scaling) -> Self:
        warp = None
        if isinstance(scaling, Warp):
            warp = WarpedInputs(positions=scaling.warped.tolist(), knots=scaling.knots, ranks=scaling.ranks)
        return cls(centre=scaling.centre, factor=scaling.factor, warp=warp)

    def check_inputs(self, count: int | None) -> None:
        require(len(self.centre) == len(self.factor) == count, "the scaling does not match the inputs")
        positions = self.warp.positions if self.warp else []
        require(all(0 <= position < len(self.centre) for position in positions), "the warp does not match the inputs")

    def __call__(self, inputs: Array) -> Array:
        if self.warp is None:
            return Scaling(self.centre, self.factor)(inputs)
        return Warp(self.centre, self.factor, np.array(self.warp.positions), self.warp.knots, self.warp.ranks)(inputs)
