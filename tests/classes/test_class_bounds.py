"""The bounds on classifiers, against their definitions and against what happens."""

import numpy as np
import pytest
from scipy.optimize import minimize, nnls

import sweep
from sweep.bounds.registry import CLASS_BOUNDS
from sweep.learners.margins.hinge import hinge_path
from sweep.learners.margins.leave_one_out import leave_one_out_error
from sweep.learners.margins.mistake_bounds import mistake_bounds
from sweep.problems.building import build_problems
from sweep.workflow.schema import load_workflow
from tests.classes.tables import NAMES, kernel_of, sweep_of

SUBJECTS = {
    "certified": ("squared", "risk"),
    "squared_risk": ("squared", "risk"),
    "support_vectors": ("hinge", "risk"),
    "leave_one_out": ("hinge", "leave_one_out_error"),
    "novikoff": ("perceptron", "mistakes"),
    "freund_schapire": ("perceptron", "first_pass_mistakes"),
}


def sample(seed, size, outputs=1, noise=0.0):
    random = np.random.default_rng(seed)
    features = random.normal(size=(size, 5))
    scores = features @ random.normal(size=(5, max(outputs, 2))) + noise * random.normal(size=(size, max(outputs, 2)))
    return features, np.where(scores.argmax(axis=1)[:, None] == np.arange(outputs), 1.0, -1.0)


def test_every_bound_on_classes_is_tested():
    assert set(CLASS_BOUNDS) < set(SUBJECTS)


@pytest.mark.parametrize("bound", SUBJECTS)
@pytest.mark.parametrize("name", NAMES)
def test_a_bound_is_compared_with_its_own_subject_and_holds_where_it_is_proven(cube, name, bound):
    loss, subject = SUBJECTS[bound]
    label = f"{name}[loss={loss}]"
    maps, cell = sweep.tightness(cube, bound), {"kernel": label, "M": 4, "N": 30, "ridge": 0.1, "noise_var": 0}
    assert maps.actual.sel(cell).item() == np.median(
        cube[subject].sel(cell, drop=True) if subject == "risk" else cube.sel(cell)[subject]
    )
    own = maps.sel(kernel=label)
    assert own.proven.any() == (bound != "support_vectors") and own.upper.notnull().any()
    assert (own.coverage.values[own.proven.values & own.upper.notnull().values] == 1).all()
    for elsewhere in (maps.sel(noise_var=0.1), maps.isel(kernel=cube.loss.values != loss)):
        assert elsewhere.upper.isnull().all() and elsewhere.coverage.isnull().all() and not elsewhere.proven.any()
    assert maps.lower.isnull().all() and f'loss = "{loss}"' in maps.bound_note and "Label noise" in maps.bound_note


@pytest.mark.parametrize("bound", ["certified", "sharp", "per_draw", "cheng"])
def test_two_classes_have_the_upper_bounds_of_regression_on_signs(cube, run, bound):
    table = kernel_of("two")["data"]
    scaled = table.assign(y=np.where(table.y == "yes", 1.0, -1.0))
    shared = {"data": scaled, "standardize": False, "loss": None}
    kernels = {"classes": kernel_of("two", **shared), "signs": kernel_of("two", **shared, task="regression")}
    store = cube.encoding["source"] + "-signs"
    both = run(sweep_of(kernels, sharp=True, M=2, N=[30, 120], ridge=0.1, noise_var=0), store)
    upper = sweep.tightness(both, bound).upper
    assert upper.notnull().any()
    np.testing.assert_allclose(upper.sel(kernel="classes"), upper.sel(kernel="signs"), rtol=1e-9)
    np.testing.assert_allclose(both.squared_risk.sel(kernel="classes"), both.bias.sel(kernel="signs"), rtol=1e-9)
    assert sweep.tightness(cube.sel(kernel="many[loss=squared]"), bound).upper.isnull().all() == (bound != "certified")


def test_the_certified_bound_covers_the_squared_risk_of_many_classes(cube):
    part = cube.sel(kernel="many[loss=squared]", N=[3, 30, 120], noise_var=0)
    assert (part.squared_risk <= sweep.tightness(part, "certified").upper).all()
    spec = load_workflow(sweep_of({"k": kernel_of("many", kernel="rbf", loss="squared")})).kernels["k"]
    problem = build_problems("k", spec, [6], 0)[6]
    rows = problem.basis.inputs.population
    modes, signs = problem.basis.features(rows, 6).T, 2.0 * np.eye(3)[spec.table.labels[rows]] - 1
    residuals = np.square(signs - modes @ np.linalg.lstsq(modes, signs)[0]).sum(axis=1) / 2
    weighted = np.square(modes).sum(axis=1) * residuals
    assert problem.tails[6] == pytest.approx(residuals.mean())
    assert problem.row_statistics(6)[1:] == pytest.approx((weighted.mean(), weighted.max()))


@pytest.mark.parametrize("seed", range(6))
def test_the_mistake_bounds_are_the_least_that_their_theorems_give(seed):
    features, signs = sample(seed, 60, noise=2.0 * (seed % 2))
    signed, radius = features * signs, np.linalg.norm(features, axis=1).max()
    found = mistake_bounds(features, signs[:, 0])
    # The residual of this problem gives the widest margin, and is 0 where there is none (Lawson and Hanson 1974).
    residual = nnls(np.vstack([signed.T, np.ones(60)]), np.eye(6)[-1])[1]
    expected = radius**2 * (residual**-2 - 1) if residual > 1e-9 else np.nan
    assert found.every_pass == pytest.approx(expected, rel=1e-3, nan_ok=True) and np.isnan(expected) == seed % 2
    least = minimize(
        lambda w: radius * np.linalg.norm(w) + np.linalg.norm((1 - signed @ w).clip(0)), signed.mean(axis=0)
    )
    assert least.fun**2 * (1 - 1e-6) <= found.first_pass <= 1.05 * least.fun**2


def test_a_row_without_features_has_no_margin():
    assert mistake_bounds(np.zeros((4, 2)), np.ones(4)) == pytest.approx((np.nan, 4), nan_ok=True)


@pytest.mark.parametrize(("outputs", "ridge"), [(1, 1e-4), (1, 0.1), (3, 1e-3), (3, 0.1)])
def test_the_leave_one_out_error_is_that_of_fitting_without_each_row(outputs, ridge):
    size = 25
    features, signs = sample(outputs, size, outputs, noise=1.0)

    def machines(rows):
        return [hinge_path(features[rows], column[rows], np.array([ridge * size / len(rows)]))[0] for column in signs.T]

    wrong = 0
    for row in range(size):
        scores = np.array([features[row] @ each.coefficients for each in machines(np.delete(np.arange(size), row))])
        wrong += scores[0] * signs[row, 0] <= 0 if outputs == 1 else scores.argmax() != signs[row].argmax()
    assert leave_one_out_error(features, signs, machines(np.arange(size)), ridge) == wrong / size > 0
