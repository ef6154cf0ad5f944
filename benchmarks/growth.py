"""Measures how the time and memory of `sweep run` grow when one size of the workflow is multiplied by ten.

python -m benchmarks.growth [AXIS ...] [--quick]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import SWEEP, Measurement, measure, write_workflow
from benchmarks.workloads import geometric

AXES = ("trials", "kernels", "ranks", "sizes", "ridges", "noises", "top M", "top N", "table rows", "table columns")


def workflow(folder: Path, axis: str | None, is_table: bool, trials: int) -> dict:
    """Return the base workflow, with the size named by `axis` multiplied by ten. A table is written to `folder`."""

    def grown(name: str, value: int) -> int:
        return value * (10 if name == axis else 1)

    powers = np.linspace(1.5, 3, grown("kernels", 2)).tolist()
    kernel = {"type": "circle", "spectrum": {"power": powers}, "target": "abs(x - 2)"}
    if is_table:
        inputs = np.random.default_rng(0).standard_normal((grown("table rows", 40_000), grown("table columns", 20)))
        np.savez(folder / "table.npz", X=inputs, y=np.sin(inputs[:, :3]).sum(axis=1))
        kernel = {"type": "table", "data": "table.npz", "target": "y", "kernel": "rbf"}
    top, count = grown("top M", 150), grown("ranks", 6)
    grid = {
        "M": np.linspace(top / count, top, count).astype(int).tolist(),
        "N": geometric(2000, grown("top N", 30_000), grown("sizes", 6)),
        "ridge": geometric(1e-6, 1, grown("ridges", 12)),
        "noise_var": geometric(0.01, 1, grown("noises", 3)),
    }
    return {"trials": grown("trials", trials), "grid": grid, "kernels": {"k": kernel}}


def run(folder: Path, axis: str | None, is_table: bool, trials: int) -> Measurement:
    path = write_workflow(folder / "workflow.toml", workflow(folder, axis, is_table, trials))
    measured = measure(*SWEEP, "run", path, "--store", folder / "store.zarr", "--workers", 2)
    shutil.rmtree(folder / "store.zarr")
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", default=AXES, help=", ".join(AXES))
    parser.add_argument("--quick", action="store_true", help="one axis of a small grid, to check that it runs")
    options = parser.parse_args()
    trials, bases = 1 if options.quick else 24, {}
    print(f"{'ten times the':<15}{'seconds':^24}{'MB in the largest process':^27}")
    with tempfile.TemporaryDirectory() as scratch:
        axes = ["ridges"] if options.quick else options.axes
        for axis in axes:
            is_table = axis.startswith("table")
            if is_table not in bases:
                bases[is_table] = run(Path(scratch), None, is_table, trials)
            before, after = bases[is_table], run(Path(scratch), axis, is_table, trials)
            pairs = (before.seconds, after.seconds), (before.peak_megabytes, after.peak_megabytes)
            print(f"{axis:<15}", *(f"{a:7.1f} →{b:7.1f}{b / a:7.1f}×" for a, b in pairs), flush=True)


if __name__ == "__main__":
    main()
