"""Times `sweep run` with and without the sharp bound, as whole processes side by side.

python -m benchmarks.sharp [WORKLOAD ...]    # names from `benchmarks.workloads`
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.peers import time_sweep
from benchmarks.workloads import HEADLINE, WORKLOADS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=HEADLINE)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in options.workloads:
        with tempfile.TemporaryDirectory() as scratch:
            rounds = [
                [time_sweep(WORKLOADS[name] | {"sharp": sharp}, Path(scratch), False) for sharp in (False, True)]
                for _ in range(options.rounds)
            ]
        without, with_sharp = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
        memory = max(run.peak_megabytes for _, run in rounds)
        print(f"{name}: {without:.1f} s without the sharp bound, and {with_sharp:.1f} s and {memory:.0f} MB with it")


if __name__ == "__main__":
    main()
