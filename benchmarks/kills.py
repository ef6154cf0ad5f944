"""Kills the driver or a worker at seeded moments, and checks that the resumed sweep equals an uninterrupted one.

python -m benchmarks.kills [--kills 100] [--quick]

Half of the sweeps start a new store, and the others grow an existing one.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

import sweep
from sweep.risk.accuracy import TRAIN_FLOOR

KERNEL = '[kernels.{}]\ntype = "{}"\ntarget = "cos(x)"\n'
SMALL = "trials = 2\n[grid]\nM = [3, 9]\nN = [6, 20]\nridge = [0, 0.1]\n" + KERNEL.format("a", "tntk")
LARGE = (
    "trials = 20\n[grid]\nM = [3, 5, 9]\nN = [4, 6, 20]\nridge = [0, 0.01, 0.1]\nnoise_var = [0, 0.5]\n"
    + KERNEL.format("a", "tntk")
    + KERNEL.format("b", "legendre")
)
STAGES = {
    "creating": (".*.partial", 0.05),
    "locking": ("cube.zarr/*.lock", 0.05),
    "growing": ("cube.zarr/bias/zarr.json", 0.01),
    "problems": ("cube.zarr/eigenvalue/c/1", 0.05),
    "trials": ("cube.zarr/bias/c/1", 0.1),
    "summaries": ("cube.zarr/risk_mean/c/*", 0.15),
}
"""For each stage of a run, the files whose writing starts it, and the longest delay in seconds before the kill."""


def assert_same_results(cube: xr.Dataset, reference: xr.Dataset) -> None:
    """Assert that two cubes are equal up to round-off, which depends on the cells that were computed together."""
    assert set(cube.variables) == set(reference.variables)
    cube, reference = cube.compute(), reference.compute()
    training = ["train_bias", "train_error"]
    xr.testing.assert_allclose(cube.drop_vars(training), reference.drop_vars(training), rtol=1e-6, atol=1e-12)
    floor = TRAIN_FLOOR * float(reference.target_norm.min())
    xr.testing.assert_allclose(cube[training], reference[training], rtol=1e-6, atol=floor)


def start(workflow: Path, store: Path) -> psutil.Popen:
    command = [sys.executable, "-m", "sweep", "run", str(workflow), "--store", str(store), "--workers", "2"]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for_write(driver: psutil.Popen, folder: Path, pattern: str, since: float = 0) -> None:
    """Wait until a file that matches `pattern` is written after the time `since`, or the driver ends."""
    while driver.poll() is None:
        with suppress(FileNotFoundError):
            if any(path.stat().st_mtime > since for path in folder.glob(pattern)):
                return
        time.sleep(0.003)


def workers_of(driver: psutil.Process) -> list[psutil.Process]:
    """Return a driver's local workers, which are the children of its fork server."""
    return [worker for child in driver.children() for worker in child.children()]


class Experiment:
    """A workflow with the results of its uninterrupted run, to which interrupted runs are compared."""

    def __init__(self, folder: Path, run: Callable[[Path, Path], xr.Dataset]) -> None:
        self.folder, self.run, self.workflow = folder, run, folder / "large.toml"
        self.workflow.write_text(LARGE)
        (folder / "small.toml").write_text(SMALL)
        run(folder / "small.toml", folder / "small.zarr")
        self.reference = run(self.workflow, folder / "reference.zarr").compute()

    def kill(self, seed: int) -> tuple[str, str, str]:
        """Interrupt one run, check the partial store, finish the run and compare its results.

        Returns the kind of run, the process that was killed, and the stage that it had reached.
        """
        generator = random.Random(seed)
        kind, victim = ("run", "growth")[seed % 2], generator.choice(["driver", "driver", "worker"])
        early = []
        if victim == "driver":
            early = ["locking", "creating" if kind == "run" else "growing"]
        stage = generator.choice([*early, "problems", "trials", "summaries"])
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            store = Path(name) / "cube.zarr"
            if kind == "growth":
                shutil.copytree(self.folder / "small.zarr", store)
            since, driver = time.time(), start(self.workflow, store)
            pattern, delay = STAGES[stage]
            wait_for_write(driver, store.parent, pattern, since)
            time.sleep(generator.uniform(0, delay))
            try:
                (driver if victim == "driver" else generator.choice(workers_of(driver))).kill()
            except (psutil.NoSuchProcess, IndexError):
                stage = "after the end"
            # The pipe closes only once every descendant has gone, so an orphan would time this out.
            errors = driver.communicate(timeout=120)[1]
            assert victim == "driver" or driver.returncode == 0, errors
            if store.exists():
                self._check_partial(sweep.open(store), least_done=16 if kind == "growth" else 0)
                assert sweep.verify(store) == []
            assert_same_results(self.run(self.workflow, store), self.reference)
        return kind, victim, stage

    def _check_partial(self, cube: xr.Dataset, least_done: int) -> None:
        """Assert that an interrupted store has lost no cells, and that every cell which it shows is right."""
        assert np.count_nonzero(cube.status != sweep.Status.PENDING) >= least_done
        shown = cube.risk.compute()
        expected = self.reference.risk.sel(shown.indexes).where(cube.status.compute() == sweep.Status.DONE)
        xr.testing.assert_allclose(shown, expected, rtol=1e-6, atol=1e-12)


def main() -> None:
    from sweep.execution.cluster.local import local_client

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--quick", action="store_const", const=1, dest="kills")
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder, local_client(1) as client:
        experiment = Experiment(Path(folder), lambda *paths: sweep.run(*paths, client=client, progress=False))
        outcomes: Counter[tuple[str, str, str]] = Counter()
        for seed in range(kills):
            outcomes[experiment.kill(seed)] += 1
            print(f"{seed + 1} of {kills}", end="\r", file=sys.stderr, flush=True)
    for (kind, victim, stage), count in sorted(outcomes.items()):
        print(f"{kind:8}{victim:8}{stage:15}{count:4}")
    print(f"All {kills} ended equal to an unbroken run.")


if __name__ == "__main__":
    main()
