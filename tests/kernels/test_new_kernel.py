"""One new file, added to a copy of the package, is a kernel that works everywhere. scikit-learn has the same kernel."""

import itertools
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import eval_legendre
from sklearn.gaussian_process.kernels import RationalQuadratic
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

from tests.extended_package import copy_package, python

NAME, ALPHAS, LENGTH, RIDGE, SIZE, NOISE = "rational_quadratic", [0.5, 3], 1.5, 1e-3, 12, 0.1
X = np.random.default_rng(0).standard_normal((40, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
SCALED = StandardScaler().fit_transform(X)
TABLE = {"type": "table", "data": "table.csv", "target": "y", "holdout": 0}
TYPES = {
    "circle": {"type": "circle", "target": "cos(x)"},
    "sphere": {"type": "sphere", "dim": 3, "target": {"coefficients": [1]}},
    "hypercube": {"type": "hypercube", "dim": 4, "target": {"coefficients": [1]}},
    "nystroem": TABLE,
    "eigen": TABLE | {"features": "eigen"},
}
KEYS = {"kernel": NAME, "lengthscale": LENGTH, "alpha": ALPHAS}
GRID = {"N": SIZE, "ridge": RIDGE, "noise_var": NOISE}
WORKFLOWS = [
    {"trials": 1, "grid": GRID | {"M": rank}, "kernels": {label: TYPES[label] | KEYS for label in labels}}
    for rank, labels in ((16, ["circle", "sphere", "hypercube"]), (len(X), ["nystroem", "eigen"]))
]
SCRIPT = f"""
import pickle, pandas, sweep
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

cells = dict()
for number, workflow in enumerate({WORKFLOWS!r}):
    cube = sweep.run(workflow, f"{{number}}.zarr", workers=1, progress=False)
    for label in cube.kernel.values.tolist():
        cell = cube[["eigenvalue", "variance_per_noise", "risk"]].sel(kernel=label).squeeze()
        cells[label] = dict(alpha=float(cell.alpha), draw=sweep.draw(f"{{number}}.zarr", label, 0, {SIZE}))
        cells[label] |= {{name: cell[name].values for name in cell}}

y = (X := pandas.read_csv("table.csv")).pop("y")
estimator = sweep.FiniteRankKRR({NAME!r}, lengthscale={LENGTH}, alpha=3, ridge={RIDGE})
check_estimator(estimator, on_skip=None)
grid = GridSearchCV(sweep.FiniteRankKRR({NAME!r}, ridge={RIDGE}), dict(alpha=[1e-6, 2]), cv=2).fit(X, y)
found = dict(
    cells=cells,
    printed=repr(estimator),
    predictions=clone(eval("sweep." + repr(estimator))).fit(X, y).predict(X),
    best_alpha=grid.best_estimator_.get_params()["alpha"],
)
with open("found.pickle", "wb") as file:
    pickle.dump(found, file)
"""
each_alpha = pytest.mark.parametrize("alpha", ALPHAS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_kernel")
    copy_package(folder, Path(__file__).with_name(f"{NAME}.py"), "kernels")
    pd.DataFrame(X, columns=list("abc")).assign(y=Y).to_csv(folder / "table.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    python(folder, "-c", SCRIPT)
    return SimpleNamespace(**pickle.loads((folder / "found.pickle").read_bytes()))


def cell_of(found, label, alpha):
    cell = SimpleNamespace(**found.cells[f"{label}[alpha={alpha}]"])
    assert cell.alpha == alpha
    return cell


def smoother(kernel, train, test, ridge=RIDGE):
    """The weight of each training label in the prediction at each test input."""
    model = KernelRidge(alpha=len(train) * ridge, kernel="precomputed").fit(kernel(train), np.eye(len(train)))
    return model.predict(kernel(test, train))


@each_alpha
def test_on_the_circle_its_eigenvalues_are_its_fourier_coefficients(found, alpha):
    angles = 2 * np.pi * np.arange(256) / 256
    values = RationalQuadratic(LENGTH, alpha)([[1, 0]], np.column_stack([np.cos(angles), np.sin(angles)]))[0]
    expected = np.sort(np.fft.fft(values).real / 256)[::-1][:16]
    np.testing.assert_allclose(cell_of(found, "circle", alpha).eigenvalue, expected, rtol=1e-7)


@each_alpha
def test_on_the_sphere_its_eigenvalues_are_its_legendre_coefficients(found, alpha):
    t, weights = np.polynomial.legendre.leggauss(60)
    values = RationalQuadratic(LENGTH, alpha)([[1, 0]], np.column_stack([t, np.sqrt(1 - t**2)]))[0]
    by_degree = [weights @ (values * eval_legendre(degree, t)) / 2 for degree in range(4)]
    np.testing.assert_allclose(cell_of(found, "sphere", alpha).eigenvalue, np.repeat(by_degree, [1, 3, 5, 7]))


@each_alpha
def test_on_the_hypercube_its_variance_is_that_of_kernel_ridge_regression(found, alpha):
    cell, corners = cell_of(found, "hypercube", alpha), np.array(list(itertools.product([-1.0, 1.0], repeat=4)))
    weights = smoother(RationalQuadratic(LENGTH, alpha), cell.draw, corners)
    assert cell.variance_per_noise == pytest.approx(np.sum(weights**2) / 16, rel=1e-8)


@each_alpha
@pytest.mark.parametrize("features", ["nystroem", "eigen"])
def test_on_a_table_its_risk_is_that_of_kernel_ridge_regression(found, features, alpha):
    cell, y = cell_of(found, features, alpha), Y - Y.mean()
    weights = smoother(RationalQuadratic(LENGTH, alpha), SCALED[cell.draw], SCALED)
    expected = np.mean((weights @ y[cell.draw] - y) ** 2 + NOISE * np.sum(weights**2, axis=1))
    assert cell.risk == pytest.approx(expected, rel=1e-7)


def test_the_estimator_prints_clones_and_fits_with_its_parameter(found):
    assert "alpha=3" in found.printed
    expected = smoother(RationalQuadratic(LENGTH, 3), SCALED, SCALED) @ (Y - Y.mean()) + Y.mean()
    np.testing.assert_allclose(found.predictions, expected, atol=1e-7)


def test_scikit_learn_searches_its_parameter(found):
    assert found.best_alpha == 2


def test_it_is_tuned_and_the_printed_estimator_is_the_winner(folder):
    line = f"-m sweep tune table.csv --target y --kernels {NAME} --budget 4 --workers 1 --predict table.csv --out p.csv"
    printed = python(folder, *line.split()).splitlines()[0]
    winner = eval(printed, {"sweep": SimpleNamespace(FiniteRankKRR=SimpleNamespace)})
    assert winner.kernel == NAME
    kernel = RationalQuadratic(winner.lengthscale, 1)
    landmarks = SCALED[np.random.default_rng(winner.random_state).permutation(len(X))[: winner.rank]]

    def nystroem(left, right=SCALED):
        return kernel(left, landmarks) @ np.linalg.solve(kernel(landmarks), kernel(landmarks, right))

    weights = smoother(nystroem, SCALED, SCALED, winner.ridge)
    expected = weights @ (Y - Y.mean()) + Y.mean()
    np.testing.assert_allclose(pd.read_csv(folder / "p.csv").prediction, expected, atol=1e-5)
