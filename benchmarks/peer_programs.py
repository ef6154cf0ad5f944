"""The two programs that `sweep run` is compared with. Each prints the seconds that it spent on trials.

python -m benchmarks.peer_programs ridge_path|per_cell RESOLVED_WORKFLOW.json WORKERS

`ridge_path` fits every ridge with one call of scikit-learn. `per_cell` evaluates the exact risk one cell at a time.
"""

import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from sweep.problems.building import build_problems
from sweep.workflow.schema import load_workflow

WORKFLOW = load_workflow(json.loads(Path(sys.argv[2]).read_text()))
GRID = WORKFLOW.grid


@cache
def problem_of(label):
    """Return a kernel's problem. The peers use this project's features and targets, so only the solving differs."""
    return build_problems(label, WORKFLOW.kernels[label], GRID.M, WORKFLOW.seed)[GRID.M[-1]]


def ridge_path_trial(solver, label, trial):
    """Fit one trial's coefficients, without their risk: one scikit-learn call for all ridges at each (M, N)."""
    problem, ridges = problem_of(label), np.array(GRID.ridge)
    x = problem.basis.inputs.stream(WORKFLOW.seed, trial)(GRID.N[-1])
    features = np.empty((len(x), problem.rank))
    for block, values in problem.basis.blocks(x, problem.rank):
        features[block] = values.T * np.sqrt(problem.eigenvalues)
    labels = np.repeat(problem.target(x)[:, None], len(ridges), axis=1)
    for rank in GRID.M:
        for size in GRID.N:
            solver(features[:size, :rank], labels[:size], size * ridges, solver="cholesky", check_input=False)


def one_cell(kernel, M, N, ridge, trial):
    """Return one cell's bias and variance per unit of noise, directly from Theorem C.8 of Cheng et al. (2023)."""
    problem = problem_of(kernel)
    x = problem.basis.inputs.stream(WORKFLOW.seed, trial)(N)
    features, gamma, penalty = problem.basis.features(x, M), problem.coefficients[:M], ridge / problem.eigenvalues[:M]
    gram = features @ features.T / N
    inverse = np.linalg.inv(gram + np.diag(penalty))
    miss = inverse @ (penalty * gamma - features @ (problem.target(x) - gamma @ features) / N)
    return problem.tails[M] + miss @ miss, np.sum(inverse @ gram * inverse) / N


def main():
    pool = ProcessPoolExecutor(int(sys.argv[3]), multiprocessing.get_context("fork"))
    labels, trials = list(WORKFLOW.kernels), range(WORKFLOW.trials)
    for label in labels:
        problem_of(label)
    if sys.argv[1] == "ridge_path":
        from sklearn.linear_model import ridge_regression

        start = time.perf_counter()
        jobs = [(label, trial) for trial in trials for label in labels]
        list(pool.map(partial(ridge_path_trial, ridge_regression), *zip(*jobs, strict=True)))
        print(time.perf_counter() - start)
    else:
        import xyzpy

        start = time.perf_counter()
        grid = {"kernel": labels, "M": GRID.M, "N": GRID.N, "ridge": GRID.ridge, "trial": trials}
        cube = xyzpy.Runner(one_cell, ["bias", "variance_per_noise"]).run_combos(grid, executor=pool, verbosity=0)
        print(time.perf_counter() - start)
        cube.to_zarr(Path(sys.argv[2]).with_suffix(".zarr"), mode="w")
    pool.shutdown()


if __name__ == "__main__":
    main()
