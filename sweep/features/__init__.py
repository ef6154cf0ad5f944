"""Finite-rank approximations of a kernel on rows of numbers."""

from sweep.arrays import Array
from sweep.features.base import FeatureMap
from sweep.features.eigen import KernelModes, LinearModes
from sweep.features.nystroem import Nystroem
from sweep.features.random import RandomFeatures
from sweep.kernels.base import Features, Kernel

__all__ = ["FeatureMap", "feature_map"]


def feature_map(function: Kernel, kind: Features, rows: Array, count: int, seed: int) -> FeatureMap:
    """Up to `count` features of `function`, fitted to `rows`."""
    kinds = {
        "eigen": LinearModes if function.kernel == "linear" else KernelModes,
        "nystroem": Nystroem,
        "random": RandomFeatures,
    }
    return kinds[kind](function, rows, count, seed)
