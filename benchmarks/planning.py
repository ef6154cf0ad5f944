"""Compares what `sweep plan` predicts with the memory and CPU time that a run takes. It needs Linux.

python -m benchmarks.planning [--quick] [--workers K] [NAME ...]
"""

import argparse
import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import sweep
from benchmarks.measure import SWEEP, write_workflow
from benchmarks.workloads import WORKLOADS, every, geometric

DIAMONDS = Path(__file__).parents[1] / "data" / "diamonds.csv"
MEMORY_FACTOR, TIME_FACTOR = 2.5, 3
"""A case is reported if its plan is off by more than these factors."""
RIDGES = geometric(1e-6, 1, 7)
POWER = {"spectrum": {"power": 2}}
SHORT_TARGET, LONG_TARGET = {"coefficients": [1, 0.5, 0.2]}, {"power": 1.5, "modes": 16384}


def case(trials: int, M: object, N: object, *kernels: dict, ridge: object = RIDGES, noise_var: object = 0.1) -> dict:
    grid = {"M": M, "N": N, "ridge": ridge, "noise_var": noise_var}
    return {"trials": trials, "grid": grid, "kernels": {f"k{at}": kernel for at, kernel in enumerate(kernels)}}


def mercer(kind: str, target: object = SHORT_TARGET, **keys: object) -> dict:
    """Return the entry of a Mercer kernel, with a power-law spectrum unless `keys` give a kernel or a spectrum."""
    return {"type": kind, "target": target, **(keys if "kernel" in keys else POWER | keys)}


def diamonds(**keys: object) -> dict:
    return {"type": "table", "data": str(DIAMONDS), "target": "price", "kernel": "laplace", **keys}


def generated(name: str, **keys: object) -> dict:
    return {"type": "table", "data": f"{name}.csv", "target": "y", "ignore": ["group"], "kernel": "rbf", **keys}


TABLES = {"grouped": (4000, 8), "tall": (300_000, 8), "wide": (10_000, 400)}
"""The rows and input columns of each generated table. Each also has 200 groups."""
CASES = {
    "tiny": WORKLOADS["tiny"],
    "map": WORKLOADS["map"] | {"trials": 8},
    "tall": WORKLOADS["tall"] | {"trials": 16},
    "ranks": WORKLOADS["ranks"] | {"trials": 8},
    "noise-values": case(10, [3, 7, 15], every(200, 10), mercer("tntk"), noise_var=geometric(1e-4, 1, 400)),
    "many-trials": case(20_000, 3, 10, mercer("tntk"), ridge=1e-3, noise_var=[0, 0.1, 0.2, 0.3]),
    "many-ridges": case(8, [16, 64], every(400, 50), mercer("tntk"), ridge=geometric(1e-6, 1, 2000)),
    "many-kernels": case(2, [3, 7], [10, 40], mercer("fourier", spectrum={"power": every(40)})),
    "many-sizes": case(1, every(40), every(3000, 10), mercer("legendre", "abs(x)"), ridge=1e-3),
    "fourier-long": case(1, 64, 10**8, mercer("fourier", "abs(x - pi)")),
    "circle-long": case(1, 64, 10**8, mercer("circle", "abs(x - pi)")),
    "mixed": case(2, 64, 10**6, mercer("fourier", spectrum={"power": [1, 2, 3]}), mercer("sphere", dim=5)),
    "large-M": case(1, 2500, 5000, {"type": "legendre", "target": "abs(x)"}, ridge=[1e-6, 1e-3]),
    "large-M-singular": case(1, 2500, 5000, mercer("legendre", "abs(x)"), ridge=[1e-6, 1e-3]),
    "M-above-N": case(2, 6000, [100, 500], mercer("tntk", "abs(x - pi)")),
    "ridgeless": case(2, 600, [550, 600, 650], mercer("legendre", "abs(x)"), ridge=0),
    "sphere": case(4, [16, 128], [1000, 10**5], mercer("sphere", dim=3, kernel="ntk")),
    "sphere-wide": case(2, [16, 64], [1000, 50_000], mercer("sphere", dim=1024, kernel="rbf")),
    "sphere-target": case(2, 32, [100, 5000], mercer("sphere", LONG_TARGET, dim=10)),
    "hypercube": case(8, [16, 128], [100, 10**5], mercer("hypercube", dim=30, kernel="rbf")),
    "hermite": case(8, [8, 32], [100, 10**5], mercer("hermite", "abs(x)", kernel="rbf")),
    "hermite-target": case(4, 32, [100, 50_000], mercer("hermite", {"power": 1.5}, dim=5)),
    "gaussian": case(4, [64, 256], [100, 50_000], mercer("gaussian")),
    "gaussian-wide": case(2, 1500, [1000, 2000], mercer("gaussian", LONG_TARGET), ridge=1e-3),
    "fourier-target": case(4, 16, [100, 5 * 10**6], mercer("fourier", LONG_TARGET)),
    "table": case(10, [16, 64, 256], [100, 400, 1600], diamonds(groups="cut"), diamonds(features="random")),
    "table-eigen": case(4, [16, 256], [100, 1600], diamonds(features="eigen")),
    "table-ranks": case(2, every(200, 4), [100, 1600], diamonds()),
    "table-depths": case(1, [500, 600, 700], 1000, diamonds(groups="depth"), ridge=1e-3),
    "table-groups": case(1, 1000, 2000, generated("grouped", groups="group", ignore=[]), ridge=1e-3),
    "table-group-cells": case(
        8, [4, 8], every(200, 20), generated("grouped", groups="group", ignore=[]), ridge=geometric(1e-6, 1, 50)
    ),
    "table-tall": case(2, [32, 100], [1000, 10**5], generated("tall")),
    "table-tall-M": case(2, 256, [1000, 10**5], generated("tall", features="random")),
    "table-tall-trials": case(300, 4, 100, generated("tall", kernel="linear"), ridge=1e-3),
    "table-kernels": case(1, every(300, 20), 200, diamonds(lengthscale=every(24), groups="cut"), ridge=1e-3),
    "table-smooth": case(2, [64, 256, 512], [100, 1600], diamonds(kernel="rbf", lengthscale=[10, 30])),
    "table-wide": case(4, [32, 400], [1000, 8000], generated("wide", kernel="linear")),
}
QUICK = ["tiny", "noise-values", "circle-long", "sphere-target", "table"]


@dataclass(frozen=True)
class Usage:
    """What a run used: the CPU time of all processes, and the peak memory of the driver and of the largest worker."""

    cpu_seconds: float
    driver_bytes: int
    worker_bytes: int


def write_table(path: Path, rows: int, columns: int) -> None:
    inputs = np.random.default_rng(0).standard_normal((rows, columns))
    values = np.column_stack([inputs, np.sin(inputs[:, :4].sum(axis=1)), np.arange(rows) % 200])
    header = ",".join([*(f"x{column}" for column in range(columns)), "y", "group"])
    np.savetxt(path, values, "%.5g", ",", header=header, comments="")


def prepare(name: str, folder: Path) -> Path:
    """Write a case's workflow, and the tables that it needs."""
    for kernel in CASES[name]["kernels"].values():
        if "data" not in kernel:
            continue
        table = folder / kernel["data"]
        if not table.exists():
            write_table(table, *TABLES[table.stem])
    return write_workflow(folder / f"{name}.toml", CASES[name])


def measure_run(workflow: Path, workers: int) -> Usage:
    """Run a workflow and return what it used. Unlike wall time, CPU time is not changed by other work."""
    command = [*SWEEP, "run", workflow, "--store", workflow.with_suffix(".zarr"), "--workers", str(workers)]
    log = workflow.with_suffix(".log")
    seconds, peaks = {}, {}
    with log.open("w") as output:
        # Idle BLAS threads would count as CPU time.
        driver = psutil.Popen(command, stdout=output, stderr=output, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        while driver.poll() is None:
            with suppress(psutil.Error, OSError):
                for process in (driver, *driver.children(recursive=True)):
                    seconds[process.pid] = sum(process.cpu_times()[:2])
                    if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                        peaks[process.pid] = 1024 * int(peak[1])
            time.sleep(0.1)
    if driver.returncode:
        sys.exit(log.read_text())
    return Usage(sum(seconds.values()), peaks.pop(driver.pid), max(peaks.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--quick", action="store_true", help="only five of the cases")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    print(f"{'planned / measured':18}{'worker MiB':>22}{'driver MiB':>22}{'CPU seconds':>22}")
    understated, missed = [], []
    with TemporaryDirectory() as folder:
        for name in options.names or (QUICK if options.quick else CASES):
            workflow = prepare(name, Path(folder))
            plan, used = sweep.plan(workflow, options.workers), measure_run(workflow, options.workers)
            pairs = [
                (plan.task_bytes / 2**20, used.worker_bytes / 2**20),
                (plan.driver_bytes / 2**20, used.driver_bytes / 2**20),
                (plan.driver_seconds + plan.core_seconds, used.cpu_seconds),
            ]
            columns = (f"{planned:.0f} / {measured:.0f} = {planned / measured:.2f}" for planned, measured in pairs)
            print(f"{name:18}" + "".join(f"{column:>22}" for column in columns), flush=True)
            *memory, duration = (planned / measured for planned, measured in pairs)
            if min(memory) < 1:
                understated.append(name)
            if max(memory) > MEMORY_FACTOR or max(duration, 1 / duration) > TIME_FACTOR:
                missed.append(name)
    if missed:
        print(f"Beyond {MEMORY_FACTOR} times the memory or {TIME_FACTOR} times the time: {', '.join(missed)}.")
    if understated:
        sys.exit(f"The plan understates the memory of: {', '.join(understated)}.")


if __name__ == "__main__":
    main()
