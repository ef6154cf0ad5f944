"""One new file, added to a copy of the package, is a type that works everywhere."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.extended_package import copy_package, python

COEFFICIENTS = np.array([1.0, -0.5, 0.25, 0.0, 0.1, 0.05])
RANKS, SIZES, RIDGES, NOISE, TRIALS = [2, 5], [4, 400], [1e-4, 0.1], 0.05, 4
BRIDGE = {"type": "bridge", "target": {"coefficients": COEFFICIENTS.tolist()}}
WORKFLOW = {
    "trials": TRIALS,
    "grid": {"M": RANKS, "N": SIZES, "ridge": RIDGES, "noise_var": NOISE},
    "kernels": {"unit": BRIDGE, "flat": BRIDGE | {"spectrum": {"power": 0}}, "long": BRIDGE | {"length": 3.0}},
}
K = np.arange(1, 6)
LENGTHS_AND_EIGENVALUES = {
    "unit": (1, 1 / (np.pi * K) ** 2),
    "flat": (1, np.ones(5)),
    "long": (3, 3 / (np.pi * K) ** 2),
}
SCRIPT = f"""
import pickle, sys, sweep
workflow = {WORKFLOW!r}
plan = sweep.plan(workflow, workers=2)
cube = sweep.run(workflow, "store.zarr", workers=2, progress=False)
found = dict(
    plan=(plan.cells, plan.task_bytes, plan.seconds),
    risk=cube.risk.squeeze("noise_var").transpose("kernel", "M", "N", "ridge", "trial").values,
    limits=sweep.query(cube, dict(kernel="unit"), bounds=["certified", "cheng"]).compute().drop_encoding(),
    inputs={{k: [sweep.draw("store.zarr", k, t, {SIZES[-1]}) for t in range({TRIALS})] for k in workflow["kernels"]}},
    advice=sweep.advise(cube).to_dict(),
    types=[name.rpartition(".")[2] for name in sys.modules if name.startswith("sweep.problems.mercer.types.")],
)
with open("found.pickle", "wb") as file:
    pickle.dump(found, file)
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_type")
    copy_package(folder, Path(__file__).with_name("bridge_type.py"), "problems/mercer/types/bridge.py")
    python(folder, "-c", SCRIPT)
    return SimpleNamespace(**pickle.loads((folder / "found.pickle").read_bytes()))


def sines(x, length, count):
    return np.sqrt(2) * np.sin(np.pi * x[:, None] * np.arange(1, count + 1) / length)


def risk_by_definition(x, length, eigenvalues, ridge):
    """Fit with the N × N kernel matrix, and integrate the squared error over the interval by Gauss's rule."""
    nodes, weights = np.polynomial.legendre.leggauss(60)
    tests, rank = length * (nodes + 1) / 2, len(eigenvalues)
    gram, cross = (sines(at, length, rank) * eigenvalues @ sines(x, length, rank).T for at in (x, tests))
    labels, truth = (sines(at, length, len(COEFFICIENTS)) @ COEFFICIENTS for at in (x, tests))
    smoother = np.linalg.solve(gram + len(x) * ridge * np.eye(len(x)), cross.T).T
    return weights / 2 @ ((smoother @ labels - truth) ** 2 + NOISE * np.sum(smoother**2, axis=1))


@pytest.fixture(scope="module")
def expected(found):
    """The risks over (kernel, M, N, ridge, trial), at the inputs that `sweep.draw` gave."""
    risks = np.empty(found.risk.shape)
    for kernel, rank, size, ridge, trial in np.ndindex(risks.shape):
        label = list(WORKFLOW["kernels"])[kernel]
        length, eigenvalues = LENGTHS_AND_EIGENVALUES[label]
        x = found.inputs[label][trial][: SIZES[size]]
        risks[kernel, rank, size, ridge, trial] = risk_by_definition(
            x, length, eigenvalues[: RANKS[rank]], RIDGES[ridge]
        )
    return risks


def test_it_is_planned(found):
    cells, task_bytes, seconds = found.plan
    assert cells == 3 * 2 * 2 * 2 * TRIALS and 10**8 < task_bytes < 10**9 and 0 < seconds < 60


def test_workers_find_the_risk_of_the_inputs_that_draw_gives(found, expected):
    assert 2.9 < np.max(found.inputs["long"]) < 3
    np.testing.assert_allclose(found.risk, expected, rtol=1e-8)


def test_its_bounds_hold(found, expected):
    limits = found.limits.squeeze("noise_var").transpose("M", "N", "ridge")
    lower, upper = (limits[f"certified_{side}"].values[..., None] for side in ("lower", "upper"))
    assert (lower <= expected[0]).all() and (expected[0] <= upper).all()
    assert np.isfinite(upper).all() and (lower[:, -1] > 0).all() and np.isfinite(limits.cheng_upper[:, -1]).all()


def test_advice_compares_only_labels_on_the_same_inputs_and_picks_the_best(found, expected):
    assert [problem["kernels"] for problem in found.advice["problems"]] == [["unit", "flat"], ["long"]]
    means = expected.mean(axis=-1)
    for position, size in enumerate(SIZES):
        kernel, rank, ridge = np.unravel_index(means[:2, :, position].argmin(), (2, 2, 2))
        [best] = [row for row in found.advice["best"] if row["N"] == size and row["kernel"] != "long"]
        assert (best["kernel"], best["M"], best["ridge"]) == (["unit", "flat"][kernel], RANKS[rank], RIDGES[ridge])


def test_no_other_type_is_imported(found):
    assert found.types == ["bridge"]
