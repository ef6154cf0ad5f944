"""The values of a basis's modes at the nodes of a quadrature rule, a block of nodes at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from sweep.arrays import Array, spans
from sweep.bounds.sharp.limits import BLOCK_NODES, NODE_BATCH_VALUES
from sweep.problems.basis import Basis


class NodeBlock(NamedTuple):
    """Some consecutive nodes of a rule."""

    span: slice
    weights: Array
    modes: Array
    """The values ψ_k(x), over (mode, node)."""
    squares: Array
    """The squares of those values."""


class Nodes:
    """A rule whose weighted sums are expectations over the inputs. Iterating over it yields its blocks."""

    def __init__(self, basis: Basis, rank: int, inputs: Array, weights: Array) -> None:
        self.basis, self.rank, self.inputs, self.weights = basis, rank, inputs, weights
        self._batches = spans(len(weights), BLOCK_NODES * max(1, NODE_BATCH_VALUES // (BLOCK_NODES * rank)))
        self._kept = list(self._blocks()) if len(self._batches) == 1 else None

    def __iter__(self) -> Iterator[NodeBlock]:
        return iter(self._kept or self._blocks())

    def _blocks(self) -> Iterator[NodeBlock]:
        for batch in self._batches:
            values = self.basis.features(self.inputs[batch], self.rank)
            for part in spans(values.shape[1], BLOCK_NODES):
                span = slice(batch.start + part.start, batch.start + part.stop)
                modes = values[:, part].copy()
                yield NodeBlock(span, self.weights[span], modes, modes**2)
