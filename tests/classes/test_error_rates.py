"""The error rates and confusion counts of a sweep, against scikit-learn's learners on the same features and rows."""

import numpy as np
import pytest
from sklearn.linear_model import Perceptron, RidgeClassifier
from sklearn.metrics import confusion_matrix
from sklearn.svm import LinearSVC

import sweep
from sweep.problems.building import build_problems
from sweep.problems.table.population import population_of
from sweep.risk.classes import solver
from sweep.risk.classes.deciding import Fits, Rows
from sweep.risk.gram import seeded_draws
from sweep.workflow.schema import load_workflow
from tests.classes.tables import INPUTS, LOSSES, NAMES, kernel_of, sweep_of, table_of


def peer(loss, size, ridge):
    if loss == "squared":
        return RidgeClassifier(alpha=size * ridge, fit_intercept=False, solver="svd")
    if loss == "hinge":
        cost = 1 / (2 * size * ridge)
        return LinearSVC(loss="hinge", C=cost, fit_intercept=False, tol=1e-8, max_iter=10**6, random_state=0)
    return Perceptron(shuffle=False, fit_intercept=False)


def scaled_inputs(cube, name):
    """Return the table's inputs as a sweep scales them, and the rows of its population."""
    inputs, population = table_of(name)[INPUTS].to_numpy(), rows_drawn(cube, name, 120)
    return (inputs - inputs[population].mean(axis=0)) / inputs[population].std(axis=0), population


def rows_drawn(cube, name, size, trial=0):
    return sweep.draw(cube.encoding["source"], f"{name}[loss=squared]", trial, size)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("size", "ridge", "trial"), [(30, 1e-3, 0), (30, 0.1, 1), (120, 1e-3, 1)])
def test_every_rate_and_count_is_that_of_scikit_learn(cube, name, loss, size, ridge, trial):
    table, (features, population) = table_of(name), scaled_inputs(cube, name)
    trained, labels, classes = rows_drawn(cube, name, size, trial), table.y.to_numpy(str), NAMES[name]
    predicted = peer(loss, size, ridge).fit(features[trained], labels[trained]).predict(features)
    unseen = np.flatnonzero(~table.a.isin(table.a[trained]))
    cell = cube.sel(kernel=f"{name}[loss={loss}]", M=4, N=size, ridge=ridge, noise_var=0, trial=trial)
    cell = cell.sel(true_class=classes, predicted_class=classes)
    holdout = np.setdiff1d(table.index, population)
    for variable, rows in {
        "risk": population,
        "train_error": trained,
        "holdout_error": holdout,
        "unseen_error": unseen,
    }.items():
        assert cell[variable].item() == np.mean(predicted[rows] != labels[rows])
    for prefix, rows in {"": population, "unseen_": unseen}.items():
        expected = confusion_matrix(labels[rows], predicted[rows], labels=classes)
        np.testing.assert_array_equal(cell[f"{prefix}confusion"], expected)
        for group in ("east", "west"):
            own, part = rows[table.side[rows] == group], cell.sel(group=group)
            expected = confusion_matrix(labels[own], predicted[own], labels=classes)
            np.testing.assert_array_equal(part[f"{prefix}group_confusion"], expected)
            assert part[f"{prefix}group_error"].item() == np.mean(predicted[own] != labels[own])


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("name", "features"), [("two", "random"), ("many", "nystroem")])
def test_a_kernel_agrees_with_scikit_learn_on_its_features(name, features, loss, monkeypatch):
    monkeypatch.setattr(solver, "BATCH_VALUES", 1)
    kernel = kernel_of(name, kernel="rbf", features=features, loss=loss)
    spec = load_workflow(sweep_of({"k": kernel})).kernels["k"]
    problem, population = build_problems("k", spec, [40], 0)[40], population_of(spec, 0)
    featurizer, labels = population.featurizer(spec, 40, 0), spec.table.labels
    values = featurizer.reproducibly(population.inputs, 40) * np.sqrt(featurizer.feature_map.weight(40))
    sizes, ridges, (draw,) = np.array([90, 25]), np.array([1e-2, 1e-4]), seeded_draws(problem, 0, [0])
    found = solver.solve_classes(problem, np.array([problem.rank]), sizes, ridges, [draw])
    rows = population.rows.population
    for (n, k), error in np.ndenumerate(found["bias"][0, ..., 0]):
        trained = draw()(sizes[n])
        fitted = peer(loss, sizes[n], ridges[k]).fit(values[trained], labels[trained])
        assert error == np.mean(fitted.predict(values[rows]) != labels[rows])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("size", "ridge"), [(3, 0), (3, 0.1), (30, 0), (30, 0.1)])
def test_the_squared_risk_is_that_of_least_squares_on_signs(cube, name, size, ridge):
    (features, population), trained = scaled_inputs(cube, name), rows_drawn(cube, name, size)
    signs = np.where(table_of(name).y.to_numpy(str)[:, None] == NAMES[name], 1, -1)
    design = np.vstack([features[trained], np.sqrt(size * ridge) * np.eye(4)])
    scores = features @ np.linalg.lstsq(design, np.vstack([signs[trained], 0 * signs[:4]]))[0]
    cell = cube.sel(kernel=f"{name}[loss=squared]", M=4, N=size, ridge=ridge, noise_var=0, trial=0)
    assert cell.squared_risk.item() == pytest.approx(np.square(scores - signs)[population].sum(axis=1).mean() / 2)
    assert cell.risk.item() == np.mean((scores.argmax(axis=1) != signs.argmax(axis=1))[population])


@pytest.mark.parametrize("outputs", [1, 3, 100])
@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_predictions_are_those_of_double_precision(outputs, scale):
    random = np.random.default_rng(outputs)
    coefficients, modes = scale * random.normal(size=(outputs, 4, 20)), random.normal(size=(300, 20))
    # In one fit the scores differ by less than single precision shows, and in another they are all 0.
    if outputs == 1:
        direction = coefficients[0, 0] / np.linalg.norm(coefficients[0, 0])
        modes[:100] -= (1 - 1e-10) * np.outer(modes[:100] @ direction, direction)
    else:
        coefficients[:, 0] = coefficients[0, 0] + 1e-10 * coefficients[:, 0]
    path = coefficients[:, 1:2] / (np.geomspace(1e-3, 1, 20) + np.geomspace(1e-6, 1, 25)[:, None])
    for fits in (coefficients, coefficients[:, 1:], 0 * coefficients, path):
        scores = fits @ modes.T
        expected = scores[0] > 0 if outputs == 1 else scores.argmax(axis=0)
        np.testing.assert_array_equal(Fits.of(fits).predicted_classes(Rows.of(modes)), expected)


def test_what_does_not_apply_is_undefined(cube):
    hinge = cube.sel(kernel="two[loss=hinge]")
    assert (hinge.status.sel(ridge=0) == sweep.Status.UNDEFINED).all()
    assert (hinge.status.sel(ridge=[1e-3, 0.1], N=[3, 30, 120]) == sweep.Status.DONE).all()
    assert (cube.status.sel(N=500) == sweep.Status.UNDEFINED).all()
    for name in ("risk", "unseen_error", "train_error", "group_error", "risk_median"):
        assert cube[name].sel(noise_var=0.1).isnull().all()
    assert cube.variance.isnull().all() and cube.variance_per_noise.isnull().all()
    assert cube.confusion.sel(kernel="two[loss=squared]", true_class="oak").isnull().all()
    perceptron = cube.risk.sel(kernel="many[loss=perceptron]", N=30, noise_var=0)
    assert (perceptron == perceptron.sel(ridge=0)).all()


def test_a_test_table_is_the_holdout(run):
    table = table_of("many")
    kernel = kernel_of("many", data=table[:100], test=table[100:140], loss="squared", standardize=False)
    cell = run(sweep_of({"k": kernel}, M=4, N=100, ridge=0.1, noise_var=0, trials=1))
    fitted = peer("squared", 100, 0.1).fit(table[INPUTS][:100], table.y[:100])
    assert cell.holdout_error.values.item() == pytest.approx(1 - fitted.score(table[INPUTS][100:140], table.y[100:140]))
    assert sweep.analysis.prediction_error(cell).error == "holdout error rate"
