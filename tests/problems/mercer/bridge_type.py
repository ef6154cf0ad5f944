"""A Mercer type that the package does not have. A test copies this file to `types/bridge.py`."""

from dataclasses import dataclass

import numpy as np

from sweep.parsing.section import Positive
from sweep.problems.basis import Basis
from sweep.problems.inputs import Uniform
from sweep.problems.mercer.spec import MercerSpec


@dataclass(frozen=True)
class Sines(Basis):
    inputs: Uniform

    def features(self, x, count):
        return np.sqrt(2) * np.sin(np.pi * np.outer(np.arange(1, count + 1), x) / self.inputs.high)

    def suprema(self, weights, ranks):
        return 2 * np.cumsum(weights)[ranks - 1]


class BridgeSpec(MercerSpec):
    """The Brownian bridge's kernel, min(x, x′) − x·x′/length, with x uniform on [0, length]."""

    length: Positive = 1.0

    def eigensystem(self, rank):
        basis = Sines(Uniform("bridge", 0.0, self.length))
        if self.spectrum:
            return basis, self.spectrum.eigenvalues(rank)
        return basis, self.length / (np.pi * np.arange(1, rank + 1)) ** 2
