"""Measures the time and peak memory of analyses of a large store: `python -m benchmarks.analysis [--quick]`."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sweep
from sweep import analysis

CELLS_PER_TRIAL = 2 * 10 * 25 * 200
PLANE = {"kernel": "tntk", "ridge": 1e-8, "noise_var": 0.05}
JOBS = {
    "one map": lambda cube, folder: analysis.tightness_map(cube),
    "one map of the tightest bound": lambda cube, folder: analysis.tightest(cube.sel(PLANE)).load(),
    "one map of a user's bound": lambda cube, folder: analysis.tightness_map(cube, bound=lambda s: s.M / s.N),
    "decay exponents of one map": lambda cube, folder: analysis.decay_exponents(cube.sel(PLANE)).load(),
    "best ridge, whole store": lambda cube, folder: analysis.best_ridge(cube).load(),
    "findings": lambda cube, folder: analysis.findings(cube),
    "advise with a target": lambda cube, folder: sweep.advise(cube, 0.02),
    "export a kernel's risk, .parquet": lambda cube, folder: _export(cube, folder / "out.parquet"),
    "export a kernel's risk, .nc": lambda cube, folder: _export(cube, folder / "out.nc"),
}


def _export(cube: Any, path: Path) -> None:
    sweep.export(cube, path, {"kernel": "tntk", "noise_var": 0.05}, "risk").unlink()


def _workflow(trials: int) -> dict[str, Any]:
    grid = {
        "M": {"start": 2, "stop": 20, "step": 2},
        "N": {"start": 40, "stop": 4000, "num": 25, "log": True},
        "ridge": {"start": 1e-8, "stop": 1, "num": 200, "log": True},
        "noise_var": [0, 0.05],
    }
    kernels = {"tntk": {"type": "tntk", "target": "abs(x - pi)"}, "legendre": {"type": "legendre", "target": "abs(x)"}}
    return {"trials": trials, "fluctuation": False, "grid": grid, "kernels": kernels}


def _measure(job: str, store: Path, folder: Path) -> tuple[float, float]:
    """Return a job's seconds, not counting the opening of the store, and the process's peak memory in MB."""
    cube = sweep.open(store)
    start = time.perf_counter()
    JOBS[job](cube, folder)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small store, and the first job alone")
    parser.add_argument("--cells", type=float, default=1e7, help="1e8 needs about 4 GB of disk")
    parser.add_argument("--store", type=Path, help="keep the store here, for the next run")
    options = parser.parse_args()
    trials = 1 if options.quick else max(round(options.cells / CELLS_PER_TRIAL), 1)
    with TemporaryDirectory() as folder:
        store = options.store or Path(folder, "large.zarr")
        sweep.run(_workflow(trials), store, progress=False)
        print(f"{trials * CELLS_PER_TRIAL:,} cells\n{'job':<36}{'seconds':>8}{'peak MB':>9}")
        # A fresh process for each job, so that the peak is its own.
        with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
            for job in list(JOBS)[: 1 if options.quick else None]:
                seconds, megabytes = pool.submit(_measure, job, store, Path(folder)).result()
                print(f"{job:<36}{seconds:>8.2f}{megabytes:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
