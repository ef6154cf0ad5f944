"""Measures the building of each type of kernel, its eigenfunctions, and kernel matrices.

python -m benchmarks.kernels [--quick]
"""

import argparse
import time
import tracemalloc
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from sweep.kernels.registry import parse_kernel
from sweep.problems.building import build_problems
from sweep.workflow.labels import parse_kernels

KERNELS = {
    "circle, Matérn": {"type": "circle", "kernel": "matern"},
    "sphere 3, NTK depth 3": {"type": "sphere", "dim": 3, "kernel": "ntk", "depth": 3},
    "sphere 100, RBF": {"type": "sphere", "dim": 100, "kernel": "rbf"},
    "hypercube 100, Laplace": {"type": "hypercube", "dim": 100, "kernel": "laplace"},
    "hermite 10, RBF": {"type": "hermite", "dim": 10, "kernel": "rbf"},
    "gaussian, k^-2": {"type": "gaussian", "spectrum": {"power": 2}},
}
INPUTS = 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    quick = parser.parse_args().quick
    ranks = [200] if quick else [200, 2000, 20_000]
    print(f"{'kernel':24}{'M':>7}{'build ms':>10}{'ns a value':>12}{'peak bytes a value':>20}")
    for label, table in KERNELS.items():
        spec = parse_kernels({"k": table | {"target": {"coefficients": [1]}}}, Path.cwd())["k"]
        build_problems(label, spec, [1], 0)
        for rank in ranks:
            start = time.perf_counter()
            basis = build_problems(label, spec, [rank], 0)[rank].basis
            features = partial(basis.features, basis.inputs.stream(0, 0)(INPUTS), rank)
            features()
            build = time.perf_counter() - start
            seconds = min(repeat(features, number=1, repeat=5))
            tracemalloc.start()
            features()
            peak, values = tracemalloc.get_traced_memory()[1], rank * INPUTS
            tracemalloc.stop()
            print(f"{label:24}{rank:7}{1e3 * build:10.0f}{1e9 * seconds / values:12.1f}{peak / values:20.0f}")

    X, Z = np.split(np.random.default_rng(0).standard_normal((400 if quick else 6000, 100)), 2)
    names = ("rbf", "laplace", "matern", "ntk")
    jobs = {name: partial(parse_kernel({"kernel": name, "lengthscale": 10}).matrix, X, Z) for name in names}
    print(f"\n{f'matrix of {len(X)} × {len(Z)}':24}{'ms':>7}")
    for name, job in (jobs | {"scikit-learn's rbf": partial(rbf_kernel, X, Z, 1 / 200)}).items():
        print(f"{name:24}{1e3 * min(repeat(job, number=1, repeat=3)):7.1f}")


if __name__ == "__main__":
    main()
