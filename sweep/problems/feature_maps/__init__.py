"""Finite-rank approximations of a kernel on rows of numbers."""

from sweep.arrays import Array
from sweep.problems.feature_maps.base import FeatureMap
from sweep.problems.feature_maps.eigen import KernelModes, LinearModes
from sweep.problems.feature_maps.nystroem import Nystroem
from sweep.problems.feature_maps.random import RandomFeatures
from sweep.workflow.kernel_function import Features, KernelFunction

__all__ = ["FeatureMap", "feature_map"]


def feature_map(function: KernelFunction, kind: Features, rows: Array, count: int, seed: int) -> FeatureMap:
    """Up to `count` features of `function`, fitted to `rows`."""
    kinds = {
        "eigen": LinearModes if function.kernel == "linear" else KernelModes,
        "nystroem": Nystroem,
        "random": RandomFeatures,
    }
    return kinds[kind](function, rows, count, seed)
