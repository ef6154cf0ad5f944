"""The workflows that `benchmarks.peers` times."""

KERNELS = {"tntk": {"type": "tntk", "target": "abs(x - pi)"}, "legendre": {"type": "legendre", "target": "abs(x)"}}


def geometric(start: float, stop: float, num: int) -> dict:
    """Return a workflow's range of `num` values that are evenly spaced on a log scale."""
    return {"start": start, "stop": stop, "num": num, "log": True}


def every(stop: int, step: int = 1) -> dict:
    """Return a workflow's range of the multiples of `step` up to `stop`."""
    return {"start": step, "stop": stop, "step": step}


def workload(trials: int, ranks: object, sizes: object, ridges: object) -> dict:
    grid = {"M": ranks, "N": sizes, "ridge": ridges, "noise_var": [0, 0.01, 0.05, 0.25]}
    return {"trials": trials, "grid": grid, "kernels": KERNELS}


HEADLINE = ["map", "tall", "ranks"]
"""The workloads that `make bench` times."""
WORKLOADS = {
    "map": workload(64, geometric(4, 256, 16), geometric(32, 8192, 16), geometric(1e-8, 1, 32)),
    "tall": workload(48, [8, 16, 32, 64, 128], geometric(1e3, 1e6, 7), geometric(1e-8, 1, 16)),
    "ranks": workload(96, every(256), [512, 1024, 2048, 4096], geometric(1e-6, 1, 4)),
    # Shapes between those three.
    "map-ranks": workload(48, every(200, 5), geometric(100, 5000, 8), geometric(1e-7, 1, 10)),
    "map-tall": workload(48, geometric(6, 180, 9), geometric(100, 1e5, 10), geometric(1e-8, 1, 24)),
    "tall-ranks": workload(48, every(100), geometric(1e3, 2e5, 5), geometric(1e-6, 1, 6)),
    "small-cells": workload(1000, [3, 7, 15], every(200, 10), geometric(1e-6, 1, 13)),
    "one-trial": workload(1, geometric(16, 1024, 24), geometric(64, 16384, 24), geometric(1e-7, 1, 32)),
    # A very large N, a very large M, and a grid for checking that the benchmark runs.
    "long": workload(1, 64, 10**8, 1e-3),
    "wide": workload(1, 4096, 8192, [1e-6, 1e-3]),
    "tiny": workload(2, [3, 7], [5, 40], [1e-3, 1]),
}
