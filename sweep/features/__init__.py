"""Feature maps, which approximate a kernel by one of finite rank."""

from sweep.features.base import FeatureMap
from sweep.features.eigen import KernelModes, LinearModes
from sweep.features.nystroem import Nystroem
from sweep.features.random import RandomFeatures
from sweep.kernels.base import Features, Kernel
from sweep.kernels.inputs import InputCollection

__all__ = ["FeatureMap", "feature_map"]


def feature_map(kernel: Kernel, kind: Features, inputs: InputCollection, count: int, seed: int) -> FeatureMap:
    """Return a map to at most `count` features of `kernel`, fitted to `inputs`, which may be of any kind it takes."""
    kinds = {
        "eigen": LinearModes if kernel.is_linear else KernelModes,
        "nystroem": Nystroem,
        "random": RandomFeatures,
    }
    return kinds[kind](kernel, inputs, count, seed)
