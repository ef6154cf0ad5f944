"""Input distributions, and each trial's stream of inputs."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array

Stream = Callable[[int], Array]
"""Gives the next n inputs, along the first axis. The sequence does not depend on how it is cut into calls."""


def generator(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """Random numbers that depend on the seed, a purpose and indices such as the trial, and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *indices)))


class Inputs(ABC):
    """The distribution ρ."""

    @property
    def limit(self) -> float:
        """The largest N that can be drawn. Cells beyond it are undefined."""
        return np.inf

    @abstractmethod
    def stream(self, seed: int, trial: int) -> Stream:
        """The trial's inputs, from the first on."""


@dataclass(frozen=True)
class Uniform(Inputs):
    """Uniform on [low, high)."""

    name: str
    low: float
    high: float

    def stream(self, seed: int, trial: int) -> Stream:
        random = generator(seed, self.name, trial)
        return lambda count: self.low + (self.high - self.low) * random.random(count)


CIRCLE = Uniform("circle", 0.0, 2 * np.pi)
INTERVAL = Uniform("interval", -1.0, 1.0)
