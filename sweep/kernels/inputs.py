"""Collections of a kernel's inputs, which need not be numbers."""

from typing import Any

from sweep.arrays import Array

InputCollection = Any
"""Anything with a length that can be indexed by position, such as a matrix of rows or a list of strings or graphs."""


def take(inputs: InputCollection, positions: Array) -> InputCollection:
    """Return the inputs at these positions: as an array if `inputs` has a shape, as arrays do, and else as a list."""
    if hasattr(inputs, "iloc"):
        # pandas would look the positions up as labels.
        return inputs.iloc[positions].to_numpy()
    if hasattr(inputs, "shape"):
        return inputs[positions]
    return [inputs[position] for position in positions.tolist()]
