"""Seeded histories of runs, growth, kills, lost files, verification and export.

After each step a reader gets the right number, no number or a clear error. After a last run the store equals
a fresh one.
"""

import os
import random
import shutil
from contextlib import nullcontext, suppress
from functools import cache

import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from sweep.risk.accuracy import TRAIN_FLOOR
from sweep.store.reading.cube import as_cube
from tests.store.interruption import client_in_process, killed_after, run_until
from tests.store.test_formats import FIXTURE, KERNELS, TABLE

HISTORIES = int(os.environ.get("SWEEP_HISTORIES", "9"))
STEPS = 7
ALL_KERNELS = KERNELS | {"whole": {"type": "table", "data": TABLE, "target": "y", "kernel": "laplace", "holdout": 0}}
# The last value of M, of noise_var and of trials each needs a further chunk.
AXES = {"M": [2, 20, 70], "N": [4, 20, 50], "ridge": [0.0, 1e-3, 0.1], "noise_var": [0.0, 0.05, 0.5]}
TRIALS, TAUS = (3, 18), (0.05, 1e-6)
KILL_POINTS = ("/", "/c/", "zarr.json", "backup", "/gram_", "certified_tau/c", "/status/c", "/bias/c", "/delta/c",
               "summary_trials/c", "/bound_", "/risk_", "/eigenvalue/c", "/N/", "/sharp_", "sharp_tau/c")  # fmt: skip


@pytest.fixture(scope="module")
def threads():
    with client_in_process() as client:
        yield client


@pytest.fixture(scope="module")
def reference(run):
    """The whole grid, run once into a new store for each number of trials and τ."""
    whole = {"sharp": True, "grid": AXES, "kernels": ALL_KERNELS}
    return cache(lambda trials, tau: run(whole | {"trials": trials, "tau": tau}).load())


def assert_right_or_absent(found, expected, where=True, floor=1e-12):
    found, expected = xr.align(found, expected, join="left")
    shown = found.notnull() & where
    xr.testing.assert_allclose(found.where(shown), expected.where(shown), rtol=1e-6, atol=floor)


class History:
    def __init__(self, seed, folder, client, reference):
        self.dice, self.folder, self.client, self.reference = random.Random(seed), folder, client, reference
        self.store = folder / "cube.zarr"
        if seed % 3 == 2:
            shutil.copytree(FIXTURE, self.store)
            labels, grid = list(KERNELS), {axis: values[:2] for axis, values in AXES.items()} | {"N": AXES["N"]}
        else:
            labels = [("legendre", self.dice.choice(["table", "whole"]))[seed % 3]]
            grid = {axis: self.dice.sample(values, self.dice.randint(1, 2)) for axis, values in AXES.items()}
        self.workflow = {
            "trials": TRIALS[0],
            "tau": TAUS[0],
            "fluctuation": self.store.exists() or self.dice.random() < 0.3,
            "sharp": self.dice.random() < 0.3,
            "grid": grid,
            "kernels": {label: ALL_KERNELS[label] for label in labels},
        }
        self.has_lost_files = False

    def step(self):
        steps = [self.run, self.grow, self.grow, self.change_tau, self.change_tau, self.turn_on_fluctuation]
        steps += [self.turn_on_sharp]
        if self.store.exists():
            steps += [self.remove_a_file, self.remove_a_file, self.remove_a_file, self.verify, self.export]
        step = self.dice.choice(steps)
        print(step.__name__)
        step()

    def run(self):
        """Half of all runs are killed."""
        if self.dice.random() < 0.5:
            part, count = self.dice.choice(KILL_POINTS), self.dice.choice([1, 1, 2, 3, 5, 13, 40])
            print(f"  killed after {count} of {part}")
            run_until(part, count, self.workflow, self.store, self.client)
        else:
            sweep.run(self.workflow, self.store, client=self.client, progress=False)
            self.has_lost_files = False

    def grow(self):
        for axis in self.dice.sample([*AXES, "trials", "kernels"], 2):
            if axis == "trials":
                self.workflow["trials"] = TRIALS[1]
            elif axis == "kernels":
                self.workflow["kernels"] |= dict([self.dice.choice(list(ALL_KERNELS.items()))])
            else:
                self.workflow["grid"][axis] = [*self.workflow["grid"][axis], self.dice.choice(AXES[axis])]
        self.run()

    def change_tau(self):
        self.workflow["tau"] = TAUS[self.workflow["tau"] == TAUS[0]]
        self.run()

    def turn_on_fluctuation(self):
        self.workflow["fluctuation"] = True
        self.run()

    def turn_on_sharp(self):
        self.workflow["sharp"] = True
        self.run()

    def remove_a_file(self):
        files = sorted(path for path in self.store.rglob("*") if path.is_file())
        roots = [path for path in files if path.parent == self.store]
        chunks = [path for path in files if path.name.isdigit()]
        path = self.dice.choice(self.dice.choice([roots, files, chunks, chunks]))
        # With neither the root nor its backup, nothing is left to say what the chunks mean.
        if path not in roots or {"zarr.json", "sweep-backup.json"} <= {root.name for root in roots}:
            print(f"  {path.relative_to(self.store)}")
            path.unlink()
            self.has_lost_files = True

    def verify(self):
        if self.dice.random() < 0.3:
            with killed_after("/", self.dice.randint(1, 4), self.store, self.client):
                sweep.verify(self.store)
        elif self.has_lost_files:
            sweep.verify(self.store)
            assert sweep.verify(self.store) == []
        else:
            assert sweep.verify(self.store) == []

    def export(self):
        with self.clear_errors():
            self.check(sweep.export(self.store, self.folder / "copy.zarr", overwrite=True))

    def clear_errors(self):
        """Only a lost file may stop a reader."""
        return suppress(sweep.InputError) if self.has_lost_files else nullcontext()

    def check(self, store):
        with self.clear_errors():
            cube, settings = as_cube(store), sweep.status(store)["workflow"]
            fresh = self.reference(settings["trials"], settings["tau"])
            for name in cube.data_vars.keys() - {"status", "summary_trials", "certified_tau", "sharp_tau"}:
                with self.clear_errors():
                    self.check_variable(cube, fresh, name)
            optional = [bound for bound, needed in (("per_draw", "delta"), ("sharp", "sharp_tau")) if needed in cube]
            for bound in ["certified", "cheng_sums", "mohri", *optional]:
                with self.clear_errors():
                    self.check_bound(cube, fresh, bound)

    @staticmethod
    def check_variable(cube, fresh, name):
        # Format 1 keeps the coverage of the version that made it, and the analysis does not use that.
        if not (name == "bound_coverage" and cube.format_version == 1):
            floor = TRAIN_FLOOR * float(fresh.target_norm.min()) if name in ("train_bias", "train_error") else 1e-12
            assert_right_or_absent(cube[name].load(), fresh[name], floor=floor)

    @staticmethod
    def check_bound(cube, fresh, bound):
        found = sweep.tightness(cube, bound)
        expected = sweep.tightness(fresh.sel({dim: found[dim] for dim in found.dims}), bound)
        assert not (found.proven & ~expected.proven & (found.trials == expected.trials)).any()
        # A summary of fewer trials says how many it has.
        is_whole = (found.trials == expected.trials) & (found.judged == expected.judged)
        assert_right_or_absent(found.actual, expected.actual, found.trials == expected.trials)
        assert_right_or_absent(found.coverage, expected.coverage, is_whole)
        for side in ("upper", "lower"):
            assert_right_or_absent(
                found[side], expected[side], is_whole | (bound in ("certified", "cheng_sums", "sharp"))
            )


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_any_history_ends_as_a_fresh_run(seed, tmp_path, threads, reference, run):
    history = History(seed, tmp_path, threads, reference)
    for _ in range(STEPS):
        history.step()
        if history.store.exists():
            history.check(history.store)
    assert_same_results(run(history.workflow, history.store), run(history.workflow))
    assert sweep.verify(history.store) == []
