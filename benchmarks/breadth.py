"""Times every command and Python entry point, on a small and a large input.

python -m benchmarks.breadth [small] [large] [--only WORD ...] [--keep FOLDER] [--quick]

A command is timed as a whole process. A Python call is timed twice in a new process: first with its imports, then warm.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd

from benchmarks.measure import SWEEP, measure, write_workflow
from benchmarks.workloads import geometric

SIZES = {
    "small": {"rows": 500, "columns": 5, "trials": 6, "values": 4, "top": 24},
    "large": {"rows": 60_000, "columns": 24, "trials": 120, "values": 18, "top": 110},
}
COMMANDS = [
    "--help",
    "init example.toml",
    "plan workflow.toml",
    "run workflow.toml --store s.zarr",
    "run workflow.toml --store s.zarr --workers 2",  # nothing is left to do
    "status s.zarr",
    "status s.zarr --verify",
    "query s.zarr --sel kernel=wave --sel ridge=1 --bound certified",
    "query s.zarr --bound certified --format csv",
    "query s.zarr --sel kernel=rows --var holdout_error --format json",
    "findings s.zarr",
    "advise s.zarr",
    "advise s.zarr --target-risk 0.05",
    "export s.zarr out.parquet --force",
    "export s.zarr out.csv --sel kernel=wave --force",
    "export s.zarr out.nc --force",
    "export s.zarr out.zarr --force",
    "report s.zarr",
    "tune table.csv --target y --store scores --predict table.csv --out predictions.csv --plot search.png",
]
PLOTS = (
    "tightness_map coverage_map tightest_map risk_map learning_curves risk_against_ridge risk_against_rank "
    "bias_variance spectrum trials paper_figure_2 paper_figure_3"
)
ANALYSES = (
    "tightness_map coverage tightest learning_curves best_ridge double_descent decay_exponents fluctuation spectrum "
    "training holdout groups"
)
CALLS = [
    "sweep.plan('workflow.toml')",
    "sweep.run('workflow.toml', 's.zarr')",
    "sweep.open('s.zarr')",
    "sweep.status('s.zarr')",
    "sweep.verify('s.zarr')",
    "sweep.draw('s.zarr', 'rows', 3, 100)",
    "sweep.summary(cube).load()",
    "sweep.tightness(cube, bound='certified').load()",
    "sweep.query(cube, {'kernel': 'wave'}, 'bias', bounds=['per_draw']).load()",
    "sweep.export(cube, 'out.parquet', summary=True, overwrite=True)",
    "sweep.advise(cube, 0.05)",
    "sweep.analysis.select(cube, {'N': slice(50, None)})",
    "sweep.analysis.default_selection(cube)",
    "sweep.analysis.default_values(cube)",
    *(f"sweep.analysis.{name}(cube).load()" for name in ANALYSES.split()),
    "sweep.analysis.failures(cube, 'cheng_sums')",
    "sweep.analysis.along(cube, M='N/20').load()",
    "sweep.analysis.findings(cube)",
    *(f"sweep.plot.{name}(cube)" for name in PLOTS.split()),
    "sweep.plot.group_map(cube, kernel='rows')",
    "sweep.plot.group_curves(cube, kernel='rows')",
    "sweep.plot.save(sweep.plot.risk_map(cube), 'map.pdf')",
    "sweep.report('s.zarr', 'report.html')",
    "sweep.dashboard('s.zarr', 0).stop()",
    "sweep.plot.search_history(sweep.tune('table.csv', 'y', store='scores'))",
    "sweep.FiniteRankKRR().fit(X, y).predict(X)",
]
TIMER = """
import json, sys, time, numpy, sweep
names = {"sweep": sweep, **(numpy.load("table.npz") if "X" in sys.argv[1] else {})}
if "cube" in sys.argv[1]:
    names["cube"] = sweep.open("s.zarr")
seconds = []
for _ in range(2):
    start = time.perf_counter()
    eval(sys.argv[1], names)
    seconds.append(time.perf_counter() - start)
print(json.dumps(seconds))
"""
"""The program that times the Python expression in its first argument twice."""


def write_inputs(rows: int, columns: int, trials: int, values: int, top: int) -> None:
    """Write a table and a workflow here. M and N each have `values` values, and M goes up to `top`."""
    random = np.random.default_rng(1)
    inputs = random.lognormal(0, 0.5, (rows, columns))
    labels = np.sin(2 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] / 2 + 0.1 * random.standard_normal(rows)
    np.savez("table.npz", X=inputs, y=labels)
    frame = pd.DataFrame(inputs).add_prefix("x").assign(site=random.choice(list("abcde"), rows), y=labels)
    frame.to_csv("table.csv", index=False, float_format="%.5g")
    grid = {
        "M": geometric(3, top, values),
        "N": geometric(12, 15 * top, values),
        "ridge": geometric(1e-7, 1, 2 * values),
        "noise_var": [0, 0.02, 0.3],
    }
    kernels = {
        "wave": {"type": "fourier", "spectrum": {"power": 3}, "target": "sqrt(abs(sin(x)))"},
        "ball": {
            "type": "sphere",
            "dim": 6,
            "kernel": "matern",
            "nu": [0.5, 2.5],
            "target": {"power": 1, "modes": 150},
        },
        "rows": {"type": "table", "data": "table.csv", "target": "y", "kernel": "rbf", "groups": "site"},
    }
    write_workflow(Path("workflow.toml"), {"trials": trials, "grid": grid, "kernels": kernels})


def time_dashboard() -> float:
    """Return the seconds until `sweep dashboard` has served its first page."""
    start = time.perf_counter()
    with subprocess.Popen([*SWEEP, "dashboard", "s.zarr", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            urlopen(server.stdout.readline().split()[2]).read()
            return time.perf_counter() - start
        finally:
            server.terminate()


def time_all(words: list[str]) -> None:
    """Time each command and call that contains one of the words. The sweep is run anyway if there is no store."""

    def is_chosen(text: str) -> bool:
        return any(word in text for word in words)

    Path("example.toml").unlink(missing_ok=True)
    for line in COMMANDS:
        if is_chosen(f"sweep {line}") or (line.startswith("run") and not Path("s.zarr").exists()):
            run = measure(*SWEEP, *shlex.split(line))
            print(f"{run.seconds:7.2f}{'':7}{run.peak_megabytes:7.0f}  sweep {line}", flush=True)
    if is_chosen("sweep dashboard"):
        print(f"{time_dashboard():7.2f}{'':14}  sweep dashboard s.zarr", flush=True)
    for call in filter(is_chosen, CALLS):
        run = measure(sys.executable, "-c", TIMER, call)
        first, warm = json.loads(run.output)
        print(f"{first:7.2f}{warm:7.2f}{run.peak_megabytes:7.0f}  {call}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES))
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="time what has one of these words")
    parser.add_argument("--keep", type=Path, help="keep the inputs and stores here, for the next run")
    parser.add_argument("--quick", action="store_true", help="a few entries, to check that the benchmark runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sizes = ["small"] if options.quick else options.sizes
        for size in sizes:
            folder = Path(options.keep or scratch, size)
            folder.mkdir(parents=True, exist_ok=True)
            with chdir(folder):
                write_inputs(**SIZES[size])
                print(f"{size}\n{'s':>7}{'warm s':>7}{'MB':>7}")
                time_all(["sweep.open"] if options.quick else options.only)


if __name__ == "__main__":
    main()
