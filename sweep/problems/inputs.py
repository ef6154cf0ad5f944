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

    discrete = False
    """Whether there are finitely many inputs, so that a sample can be exactly singular."""

    @property
    def limit(self) -> float:
        """The largest N that can be drawn. Cells beyond it are undefined."""
        return np.inf

    @property
    def width(self) -> int:
        """How many numbers make one input, which bounds how many inputs to hold at once."""
        return 1

    @abstractmethod
    def stream(self, seed: int, trial: int) -> Stream:
        """The trial's inputs, from the first on."""

    def fixed_sample(self, count: int) -> Array:
        """Up to `count` inputs, which are the same at every call."""
        return self.stream(0, 0)(count)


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


@dataclass(frozen=True)
class Vectors(Inputs):
    """Rows of `dim` numbers."""

    dim: int

    @property
    def width(self) -> int:
        return self.dim


class Normal(Vectors):
    """Independent standard Gaussians. The first columns do not depend on `dim`."""

    def stream(self, seed: int, trial: int) -> Stream:
        # Each group of columns has its own generator. Groups double, so at most half of the draws are wasted.
        widths = [1, *(2**power for power in range((self.dim - 1).bit_length()))]
        groups = [(generator(seed, "normal", trial, group), width) for group, width in enumerate(widths)]
        return lambda count: np.hstack([random.standard_normal((count, n)) for random, n in groups])[:, : self.dim]


class NormalLine(Inputs):
    """`Normal(1)`, as plain numbers."""

    def stream(self, seed: int, trial: int) -> Stream:
        rows = Normal(1).stream(seed, trial)
        return lambda count: rows(count)[:, 0]


class Sphere(Vectors):
    """Uniform on the unit sphere."""

    def stream(self, seed: int, trial: int) -> Stream:
        random = generator(seed, "sphere", trial)

        def draw(count: int) -> Array:
            x = random.standard_normal((count, self.dim))
            x /= np.linalg.norm(x, axis=1, keepdims=True)
            return x

        return draw


class Hypercube(Vectors):
    """Independent signs."""

    discrete = True

    def stream(self, seed: int, trial: int) -> Stream:
        bits = generator(seed, "hypercube", trial).bit_generator

        def draw(count: int) -> Array:
            words = np.asarray(bits.random_raw((count, -(-self.dim // 64))), "<u8")
            return 1.0 - 2.0 * np.unpackbits(words.view(np.uint8), axis=1, count=self.dim)

        return draw
