"""Times `sweep run` and the two programs of `benchmarks.peer_programs`, as whole processes on the same cores.

python -m benchmarks.peers [WORKLOAD ...]    # names from `benchmarks.workloads`, or workflow files
"""

import argparse
import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from statistics import median

from benchmarks.measure import SWEEP, Measurement, measure, write_workflow
from benchmarks.workloads import HEADLINE, WORKLOADS

WORKERS = 2
PEERS = ["ridge_path", "per_cell"]


def time_sweep(workflow: dict, folder: Path, fluctuation: bool) -> Measurement:
    path = write_workflow(folder / "workflow.toml", workflow | {"fluctuation": fluctuation})
    run = measure(*SWEEP, "run", path, "--store", folder / "store.zarr", "--workers", WORKERS)
    shutil.rmtree(folder / "store.zarr")
    return run


def time_peer(peer: str, workflow: dict, folder: Path, trials: int) -> tuple[float, float]:
    """Return a peer's seconds for the whole workflow, extrapolated from `trials`, and its seconds per trial."""
    from sweep.workflow.schema import load_workflow

    (folder / "peer.json").write_text(json.dumps(load_workflow(workflow).resolved() | {"trials": trials}))
    run = measure(sys.executable, "-m", "benchmarks.peer_programs", peer, folder / "peer.json", WORKERS)
    each = float(run.output) / trials
    return run.seconds + each * (workflow["trials"] - trials), each


def compare(workflow: dict, folder: Path, peers: list[str], rounds: int, budget: float) -> None:
    """Print the times of `sweep run` and the peers. A peer runs as many trials as fit in `budget` seconds.

    A machine's speed drifts, so each round runs every program, and ratios are taken within a round.
    """
    affordable = {peer: int(budget / time_peer(peer, workflow, folder, 1)[1]) for peer in peers}
    trials = {peer: min(max(count, 1), workflow["trials"]) for peer, count in affordable.items()}
    ours: list[Measurement] = []
    others: dict[str, list[float]] = {name: [] for name in ("with fluctuation", *peers)}
    for _ in range(rounds):
        others["with fluctuation"].append(time_sweep(workflow, folder, True).seconds)
        ours.append(time_sweep(workflow, folder, False))
        for peer in peers:
            others[peer].append(time_peer(peer, workflow, folder, trials[peer])[0])
    typical = sorted(ours, key=lambda run: run.seconds)[rounds // 2]
    load = f"largest process {typical.peak_megabytes:.0f} MB, cores {typical.busy:.0%} busy"
    print(f"  {'sweep run':<16}{typical.seconds:10.2f} s   {load}")
    for name, times in others.items():
        scaled = f", from {trials[name]} of {workflow['trials']} trials" if name in peers else ""
        print(f"  {name:<16}{median(times):10.2f} s   {_ratio(times, [run.seconds for run in ours])}{scaled}")
        if name in peers:
            print(f"{'':33}{_ratio(times, others['with fluctuation'])} as the sweep with fluctuation", flush=True)


def _ratio(times: list[float], reference_times: list[float]) -> str:
    """Describe how many times as long each round's time was as that round's reference."""
    ratios = [seconds / reference for seconds, reference in zip(times, reference_times, strict=True)]
    return f"{median(ratios):.2f}× as long ({min(ratios):.2f} to {max(ratios):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=HEADLINE)
    parser.add_argument("--quick", action="store_true", help="a tiny grid, to check that the benchmark runs")
    parser.add_argument("--peers", nargs="*", default=PEERS[:1], choices=PEERS, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--peer-seconds", type=float, default=10, help="a slower peer runs fewer trials, and its time is scaled up"
    )
    options = parser.parse_args()
    method = (PEERS, 1, 0) if options.quick else (options.peers, options.rounds, options.peer_seconds)
    names = ["tiny"] if options.quick else options.workloads
    for name in names:
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            compare(WORKLOADS.get(name) or tomllib.loads(Path(name).read_text()), Path(scratch), *method)


if __name__ == "__main__":
    main()
