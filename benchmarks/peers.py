"""Whole-process times of `sweep run` beside two peers, on the same cores.

python -m benchmarks.peers [WORKLOAD ...]    # names from `benchmarks.workloads`, or workflow files
"""

import argparse
import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.measure import SWEEP, Measurement, measure, write_workflow
from benchmarks.workloads import HEADLINE, WORKLOADS

WORKERS = 2


def time_sweep(workflow: dict, folder: Path, repeats: int) -> Measurement:
    """The median of some runs, each into a new store."""
    path, store = write_workflow(folder / "workflow.toml", workflow), folder / "store.zarr"
    runs = []
    for _ in range(repeats):
        runs.append(measure(*SWEEP, "run", path, "--store", store, "--workers", WORKERS))
        shutil.rmtree(store)
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def time_peer(peer: str, workflow: dict, folder: Path, budget: float) -> tuple[float, int]:
    """Seconds for every trial, and how many trials were really run."""
    from sweep.workflow.schema import load_workflow

    resolved, trials = load_workflow(workflow).resolved(), 1
    while True:
        (folder / "peer.json").write_text(json.dumps(resolved | {"trials": trials}))
        run = measure(sys.executable, "-m", "benchmarks.peer_programs", peer, folder / "peer.json", WORKERS)
        computing = float(run.output)
        affordable = min(resolved["trials"], int(trials * budget / computing))
        if affordable < min(2 * trials, resolved["trials"]) or affordable == trials:
            return run.seconds + computing * (resolved["trials"] / trials - 1), trials
        trials = affordable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=HEADLINE)
    parser.add_argument("--quick", action="store_true", help="a tiny grid, to check that the benchmark runs")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--once", action="store_true", help="one run of the sweep, not the median of three")
    parser.add_argument(
        "--peer-seconds", type=float, default=10, help="a slower peer runs fewer trials, and its time is scaled up"
    )
    options = parser.parse_args()
    repeats, budget = 1 if options.quick or options.once else 3, 0 if options.quick else options.peer_seconds
    for name in ["tiny"] if options.quick else options.workloads:
        workflow = WORKLOADS[name] if name in WORKLOADS else tomllib.loads(Path(name).read_text())
        with tempfile.TemporaryDirectory() as scratch:
            plain = time_sweep(workflow | {"fluctuation": False}, Path(scratch), repeats)
            full = time_sweep(workflow | {"fluctuation": True}, Path(scratch), 1)
            load = f"largest process {plain.peak_megabytes:.0f} MB, cores {plain.busy:.0%} busy"
            print(f"{name}\n  sweep run         {plain.seconds:8.2f} s   {load}")
            print(f"  with fluctuation  {full.seconds:8.2f} s   {full.seconds / plain.seconds:.2f}× as long")
            # One kernel's trial of `tall` or `ranks` alone would keep the per-cell peer busy for minutes.
            peers = ["ridge_path"] + ["per_cell"] * (Path(name).stem in ("map", "tiny"))
            for peer in [] if options.no_peers else peers:
                seconds, trials = time_peer(peer, workflow, Path(scratch), budget)
                scaled = f"scaled from {trials} of {workflow['trials']} trials"
                print(f"  {peer:<16}  {seconds:8.2f} s   {seconds / plain.seconds:.1f}× as long ({scaled})", flush=True)


if __name__ == "__main__":
    main()
