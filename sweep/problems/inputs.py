"""Input distributions, and each trial's stream of inputs."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from sweep.arrays import Array

Stream = Callable[[int], Array]
"""A function that returns the next n inputs, along the first axis. The sequence is the same for any choice of n."""


def generator(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """Return a generator that depends only on the seed, the name of its purpose, and indices such as the trial."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *indices)))


class Inputs(ABC):
    """A distribution of inputs, from which each trial draws its training inputs."""

    discrete = False
    """Whether there are finitely many inputs, so that a sample can be exactly singular."""

    @property
    def limit(self) -> float:
        """The largest N that can be drawn. Cells beyond it are undefined."""
        return np.inf

    @property
    def width(self) -> int:
        """The count of numbers in one input. It limits how many inputs are held in memory at once."""
        return 1

    @abstractmethod
    def stream(self, seed: int, trial: int) -> Stream:
        """Return the stream of a trial's inputs, starting at the first."""

    def fixed_sample(self, count: int) -> Array:
        """Return up to `count` inputs, which are the same at every call."""
        return self.stream(0, 0)(count)


@dataclass(frozen=True)
class Uniform(Inputs):
    """Numbers that are uniform on [low, high). Inputs with the same `name` share their random numbers."""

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
    """Inputs that are vectors of `dim` numbers."""

    dim: int

    @property
    def width(self) -> int:
        return self.dim


class Normal(Vectors):
    """Vectors of independent standard Gaussians. The first columns do not depend on `dim`."""

    def stream(self, seed: int, trial: int) -> Stream:
        # Each group of columns has its own generator. Groups double, so at most half of the draws are wasted.
        widths = [1, *(2**power for power in range((self.dim - 1).bit_length()))]
        groups = [(generator(seed, "normal", trial, group), width) for group, width in enumerate(widths)]
        return lambda count: np.hstack([random.standard_normal((count, n)) for random, n in groups])[:, : self.dim]


class NormalLine(Inputs):
    """Standard Gaussian numbers: the draws of `Normal(1)`, without the axis of coordinates."""

    def stream(self, seed: int, trial: int) -> Stream:
        rows = Normal(1).stream(seed, trial)
        return lambda count: rows(count)[:, 0]


class Sphere(Vectors):
    """Vectors that are uniform on the unit sphere."""

    def stream(self, seed: int, trial: int) -> Stream:
        random = generator(seed, "sphere", trial)

        def draw(count: int) -> Array:
            x = random.standard_normal((count, self.dim))
            x /= np.linalg.norm(x, axis=1, keepdims=True)
            return x

        return draw


class Hypercube(Vectors):
    """Vectors of independent signs, each −1 or 1."""

    discrete = True

    def stream(self, seed: int, trial: int) -> Stream:
        bits = generator(seed, "hypercube", trial).bit_generator

        def draw(count: int) -> Array:
            words = np.asarray(bits.random_raw((count, ceil(self.dim / 64))), "<u8")
            return 1.0 - 2.0 * np.unpackbits(words.view(np.uint8), axis=1, count=self.dim)

        return draw
