"""Sweeps of the kernel library: against scikit-learn, under the certified bound, and by list-valued parameters."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.kernel_ridge import KernelRidge

import sweep
from sweep import InputError
from sweep.workflow.schema import load_workflow
from tests.support import problem_of, workflow

SERIES = {"target": {"power": 1, "modes": 30}}
RBF_CIRCLE = {"type": "circle", "kernel": "rbf", "target": "cos(x)"}
FULL_KERNELS = {
    "circle": (RBF_CIRCLE | {"lengthscale": 0.5, "target": "abs(x - pi)"}, RBF(0.5)),
    "sphere": ({"type": "sphere", "dim": 10, "kernel": "polynomial"} | SERIES, lambda a, b: (a @ b.T + 1) ** 2),
    "hypercube": ({"type": "hypercube", "dim": 6, "kernel": "matern"} | SERIES, Matern(6**0.5)),
    "hermite": ({"type": "hermite", "kernel": "rbf", "target": "sin(2*x)"}, RBF(1)),
    "gaussian": ({"type": "gaussian", "dim": 50, "kernel": "linear"} | SERIES, lambda a, b: a @ b.T),
}
"""Kernels that 100 modes hold to round-off, each beside an independent form of it."""


@pytest.fixture(scope="module")
def cube(run):
    kernels = {label: table for label, (table, _) in FULL_KERNELS.items()}
    return run(workflow(M=[5, 100], N=[40, 3000], ridge=1e-3, noise_var=0.1, trials=20, kernels=kernels))


@pytest.mark.parametrize("label", FULL_KERNELS)
def test_the_exact_risk_is_that_of_kernel_ridge_regression(cube, label):
    table, kernel = FULL_KERNELS[label]
    problem = problem_of(table, 100)
    train, test = sweep.draw(cube.encoding["source"], label, 3, 40), problem.basis.inputs.stream(99, 0)(100_000)

    def rows(x):
        return np.column_stack([np.cos(x), np.sin(x)]) if label == "circle" else x.reshape(len(x), -1)

    # Fitting the identity gives each label's influence, and so the variance.
    labels = np.column_stack([problem.target(train), np.eye(40)])
    model = KernelRidge(alpha=40 * 1e-3, kernel="precomputed").fit(kernel(rows(train), rows(train)), labels)
    fits = model.predict(kernel(rows(test), rows(train)))
    samples = {"bias": (fits[:, 0] - problem.target(test)) ** 2, "variance_per_noise": np.sum(fits[:, 1:] ** 2, axis=1)}
    for name, sample in samples.items():
        exact = cube[name].sel(kernel=label, M=100, N=40, trial=3).values.item()
        assert exact == pytest.approx(sample.mean(), abs=4 * sample.std() / np.sqrt(len(sample)))


def test_the_certified_bound_covers_every_bounded_basis_and_gaussian_features(cube):
    maps = sweep.tightness(cube, bound="certified")
    assert maps.upper.sel(kernel="hermite").isnull().all()
    maps = maps.drop_sel(kernel="hermite")
    assert (maps.coverage >= 0.95).all()
    assert (maps.upper_ratio.sel(M=5, N=3000) < 3).all()


def test_high_dimensions_sweep(run):
    table = {"dim": 100, "kernel": "ntk", "target": {"power": 1}}
    kernels = {kind: table | {"type": kind} for kind in ("sphere", "hypercube")}
    cube = run(workflow(M=[101, 400], N=[50, 2000], ridge=1e-4, trials=2, kernels=kernels))
    maps = sweep.tightness(cube, bound="equivalent").sel(N=2000)
    np.testing.assert_allclose(maps.upper_ratio, 1, rtol=0.25)


def test_listed_parameters_are_coordinates_that_survive_growth(run, command, tmp_path):
    store = tmp_path / "s.zarr"
    run(workflow(RBF_CIRCLE | {"lengthscale": [1, 3]}), store)
    listed = RBF_CIRCLE | {"lengthscale": [3, 0.3]}
    cube = run(workflow(kernels={"k": listed, "fixed": RBF_CIRCLE | {"lengthscale": 0.3}}), store)
    assert cube.kernel.values.tolist() == ["k[lengthscale=1]", "k[lengthscale=3]", "k[lengthscale=0.3]", "fixed"]
    np.testing.assert_array_equal(cube.lengthscale, [1, 3, 0.3, np.nan])
    np.testing.assert_array_equal(cube.risk.sel(lengthscale=0.3).squeeze(), cube.risk.sel(kernel="fixed"))
    assert cube.risk.notnull().all()
    result = command("query", store, "--sel", "lengthscale=0.3", "--format", "csv")
    assert "k[lengthscale=0.3]" in result.stdout and "k[lengthscale=3]" not in result.stdout


def test_several_lists_give_every_combination(run):
    table = {"type": "sphere", "dim": [3, 5], "spectrum": {"power": [1, 2]}, "target": {"power": [1], "modes": 9}}
    cube = run(workflow(table))
    chosen = cube.sel(dim=5).sel(spectrum_power=2)
    assert chosen.kernel.item() == "k[dim=5;spectrum_power=2;target_power=1]"
    np.testing.assert_allclose(chosen.eigenvalue.sel(M=7).squeeze()[:7], np.arange(1, 8) ** -2.0)


@pytest.mark.parametrize(
    ("changes", "suffixes"),
    [
        ({"lengthscale": (2, 1, 2.0)}, ["lengthscale=1", "lengthscale=2"]),
        ({"lengthscale": np.linspace(0.1, 0.3, 3)}, ["lengthscale=0.1", "lengthscale=0.2", "lengthscale=0.3"]),
        ({"lengthscale": {"start": 1, "stop": 10, "num": 2, "log": True}}, ["lengthscale=1", "lengthscale=10"]),
        ({"kernel": "ntk", "depth": np.arange(1, 3)}, ["depth=1", "depth=2"]),
        ({"kernel": "ntk", "depth": {"start": 1, "stop": 2, "step": 1}}, ["depth=1", "depth=2"]),
        ({"kernel": "sum", "terms": [{"kernel": "ntk"}, {"kernel": "rbf", "scale": [2]}]}, ["terms_1_scale=2"]),
    ],
)
def test_any_sequence_or_range_expands(changes, suffixes):
    kernels = load_workflow(workflow(RBF_CIRCLE | changes)).kernels
    assert list(kernels) == [f"k[{suffix}]" for suffix in suffixes]
    assert [value for spec in kernels.values() for value in spec.swept.values()] == [
        float(suffix.split("=")[1]) for suffix in suffixes
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lengthscale": []}, "lengthscale"),
        ({"lengthscale": [1, -1]}, "lengthscale = -1"),
        ({"lengthscale": {"start": 1, "stop": 2}}, r"kernels\.k\.lengthscale.*step and num"),
        ({"target": {"coefficients": [[1, 0], [0, 1]]}}, "coefficients"),
        ({"lengthscale": range(1, 50), "scale": range(1, 50)}, "2,401 labels"),
    ],
)
def test_bad_lists_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_workflow(workflow(RBF_CIRCLE | changes))


def test_the_example_workflow_plans():
    assert sweep.plan(Path(__file__).parents[2] / "workflows" / "kernels.toml").cells > 0
