"""Tables against scikit-learn, on features built outside the code under test wherever they can be."""

import pickle
from dataclasses import replace

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

import sweep
from sweep.bounds.concentration import concentration
from sweep.features import feature_map
from sweep.kernels.registry import parse_kernel
from sweep.problems.building import build_problems
from sweep.problems.table.limits import matrix_bytes
from sweep.problems.table.population import population_of
from sweep.problems.table.rows import Rows
from sweep.workflow.schema import load_workflow

ROWS, POPULATION, LENGTH, NOISE = 150, 120, 2.0, 0.3
KERNELS = {
    "linear": {"kernel": "linear"},
    **{kind: {"kernel": "rbf", "lengthscale": LENGTH, "features": kind} for kind in ("eigen", "nystroem", "random")},
}


def make_table(kind="plain", rows=ROWS):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows, 4))
    y = 5 + np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] + 0.1 * rng.standard_normal(rows)
    if kind == "constant and tiny":
        X = np.column_stack([X * [1, 1e-12, 1e9, 1] + [0, 0, 0, 1e3], np.full(rows, 0.1), X[:, 0] - X[:, 3]])
    if kind == "repeated":
        X = X[rng.integers(25, size=rows)]
    frame = pd.DataFrame(X.astype(np.float32) + 100 if kind == "float32" else X).add_prefix("x")
    return frame.assign(y=y, group=rng.choice(["many", "few"], rows, p=[0.9, 0.1]))


def workflow(frame, kernels, grid=None, trials=2, **keys):
    shared = {"type": "table", "data": frame, "target": "y", "groups": "group", "ignore": ["group"]} | keys
    return {
        "trials": trials,
        "grid": {"M": 3, "N": 10, "ridge": 0.1, "noise_var": NOISE} | (grid or {}),
        "kernels": {label: shared | kernel for label, kernel in kernels.items()},
    }


def build(frame, kernel, ranks, **keys):
    spec = load_workflow(workflow(frame, {"k": kernel}, **keys)).kernels["k"]
    return build_problems("k", spec, ranks, 0)


def reference_features(label, X, inside, rank):
    if label == "linear":
        _, singular, axes = np.linalg.svd(X[inside], full_matrices=False)
        return X @ axes[singular > 1e-10 * singular[0]][:rank].T
    gamma = 0.5 / LENGTH**2
    if label == "eigen":
        values, vectors = np.linalg.eigh(rbf_kernel(X[inside], gamma=gamma))
        top = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:rank]
        return rbf_kernel(X, X[inside], gamma=gamma) @ vectors[:, top] / np.sqrt(values[top])
    drawn = feature_map(parse_kernel({"kernel": "rbf", "lengthscale": LENGTH}), label, X[inside], rank, 0)
    if label == "random":
        return drawn(X, rank) / np.sqrt(rank)
    landmarks = np.unique(drawn.landmarks, axis=0)
    return Nystroem(gamma=gamma, n_components=len(landmarks)).fit(landmarks).transform(X)


def reference_errors(features, y, train, ridge):
    """Each row's squared error, averaged over the training noise, and the training error."""
    if ridge:
        hat = Ridge(ridge * len(train), fit_intercept=False, solver="svd").fit(features[train], np.eye(len(train)))
        hat = hat.predict(features).reshape(len(y), -1)
    else:
        hat = features @ np.linalg.pinv(features[train], rcond=1e-11)
    misses = (hat @ y[train] - y) ** 2
    unfitted = np.sum((np.eye(len(train)) - hat[train]) ** 2, axis=1)
    return misses + NOISE * np.sum(hat**2, axis=1), np.mean(misses[train] + NOISE * unfitted)


@pytest.mark.parametrize("kind", ["plain", "constant and tiny", "repeated", "float32"])
def test_every_error_equals_scikit_learns(run, kind):
    frame = make_table(kind)
    grid = {"M": [1, 3, 12, 40, 130], "N": [1, 8, 60, POPULATION, POPULATION + 1], "ridge": [0, 1e-6, 0.1]}
    cube = run(workflow(frame, KERNELS, grid)).sel(noise_var=NOISE, trial=1)
    assert (cube.status.sel(N=POPULATION + 1) == sweep.Status.UNDEFINED).all()
    cube = (
        cube[["status", "risk", "holdout_error", "group_error", "train_error", "unseen_error", "unseen_group_error"]]
        .isel(N=slice(-1))
        .load()
    )
    assert (cube.status.isel(ridge=slice(1, None)) == sweep.Status.DONE).all()
    assert (cube.status.sel(ridge=0) == sweep.Status.DONE).mean() > 0.9

    drawn = sweep.draw(cube.encoding["source"], "linear", 1, POPULATION)
    inside, outside = np.sort(drawn), np.setdiff1d(range(ROWS), drawn)
    X = frame.filter(like="x").to_numpy(float)
    X, y = StandardScaler().fit(X[inside]).transform(X), frame.y.to_numpy() - frame.y[inside].mean()
    for label in KERNELS:
        for rank in grid["M"]:
            features = reference_features(label, X, inside, rank)
            for size in grid["N"][:-1]:
                for ridge in grid["ridge"]:
                    cell = cube.sel(kernel=label, M=rank, N=size, ridge=ridge)
                    if cell.status != sweep.Status.DONE:
                        continue
                    errors, train = reference_errors(features, y, drawn[:size], ridge)
                    groups = pd.Series(errors[inside]).groupby(frame.group.to_numpy()[inside]).mean()
                    expected = [errors[inside].mean(), errors[outside].mean(), *groups[cell.group.values]]
                    where = f"{label}, M = {rank}, N = {size}, ridge = {ridge}"
                    actual = [cell.risk, cell.holdout_error, *cell.group_error]
                    unseen = pd.Series(errors).drop(drawn[:size])
                    expected += [unseen.mean(), *unseen.groupby(frame.group).mean().reindex(cell.group.values)]
                    actual += [cell.unseen_error, *cell.unseen_group_error]
                    np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=where)
                    np.testing.assert_allclose(cell.train_error, train, rtol=1e-6, atol=1e-9, err_msg=where)


def test_unscaled_tiny_columns_count_without_a_ridge(run):
    frame = make_table()
    scales = np.array([1, 1e-20, 1e7, 1e-4])
    X, y = frame.filter(like="x").to_numpy(), frame.y.to_numpy()
    scaled = {"X": np.column_stack([X * scales, np.zeros(ROWS), X[:, 0]]), "y": y, "group": frame.group.to_numpy()}
    cube = run(workflow(scaled, {"k": KERNELS["linear"]}, {"M": 9, "N": 20, "ridge": 0}, standardize=False, holdout=0))
    cube = cube[["rank", "risk", "holdout_error"]].load()
    errors, _ = reference_errors(X, y, sweep.draw(cube.encoding["source"], "k", 0, 20), 0)
    assert cube["rank"].item() == 4
    assert cube.risk.sel(trial=0).item() == pytest.approx(errors.mean(), rel=1e-6)
    assert cube.holdout_error.isnull().all()


def test_far_more_columns_than_rows(run):
    rng = np.random.default_rng(2)
    data = {"X": rng.standard_normal((30, 9000)), "y": rng.standard_normal(30), "group": ["a", "b", "c"] * 10}
    cube = run(workflow(data, {"k": KERNELS["linear"]}, {"M": 50, "ridge": 0}, standardize=False, trials=1))
    drawn = sweep.draw(cube.encoding["source"], "k", 0, 24)
    errors, _ = reference_errors(data["X"], data["y"], drawn[:10], 0)
    assert cube.risk.values.item() == pytest.approx(errors[drawn].mean(), rel=1e-9)


def test_the_certified_bound_covers_and_tightens(run):
    grid = {"M": [2, 12], "N": [30, 300, 1600], "ridge": [0, 1e-3]}
    cube = run(workflow(make_table(rows=2000), KERNELS, grid, trials=40))
    maps = sweep.tightness(cube, bound="certified", component="risk")
    assert (maps.coverage >= 0.95).all()
    assert (maps.upper_ratio.sel(N=1600, M=2) < 1.5).all()


@given(
    st.sampled_from(["eigen", "nystroem", "random"]),
    st.sampled_from(["linear", "polynomial", "rbf", "laplace", "matern", "nngp", "ntk"]),
    st.sampled_from(["plain", "constant and tiny", "repeated", "float32"]),
    st.integers(1, 140),
    st.integers(1, 4),
)
@settings(max_examples=60)
def test_modes_are_orthonormal_and_blind_to_other_ranks(features, kernel, kind, rank, columns):
    frame, keys = make_table(kind), {"kernel": kernel, "features": features}
    inputs = [f"x{column}" for column in range(columns)]
    problem = build(frame, keys, [rank], inputs=inputs)[rank]
    rows, used = problem.basis.inputs.population, problem.rank
    modes, labels = problem.basis.features(rows, used), problem.target(rows)
    np.testing.assert_allclose(modes @ modes.T / POPULATION, np.eye(used), atol=3e-7)
    residual = labels - problem.coefficients @ modes
    assert np.mean(residual**2) == pytest.approx(problem.remainder, rel=1e-6, abs=1e-12)
    assert (np.diff(problem.eigenvalues) <= 0).all()
    for weights in (np.ones(used), problem.eigenvalues):
        assert problem.basis.suprema(weights, np.array([used])) == pytest.approx((weights @ modes**2).max())

    other = build(frame, keys, [1, rank, 200], inputs=inputs)[rank]
    assert min(other.rank, rank) == used
    np.testing.assert_allclose(other.eigenvalues[:used], problem.eigenvalues, rtol=1e-6)
    assert other.tails[used] == pytest.approx(problem.remainder, rel=1e-6)


@pytest.mark.parametrize("label", KERNELS)
def test_a_table_too_large_to_keep_its_features_gives_the_same_ones(label, monkeypatch):
    frame, rows = make_table(rows=700), np.arange(700)[::-1]
    kept = build(frame, KERNELS[label], [4])[4]
    expected = kept.basis.features(rows, 3) * kept.coefficients[:3, None]
    monkeypatch.setattr("sweep.problems.table.row_features.ROW_CACHE_VALUES", 0)
    monkeypatch.setattr("sweep.arrays.BLOCK_VALUES", 1)
    blocked = build(frame, KERNELS[label], [4])[4]
    np.testing.assert_allclose(blocked.basis.features(rows, 3) * blocked.coefficients[:3, None], expected, atol=1e-11)
    limits = [concentration(problem, np.array([4]), np.array([300]), 0.05) for problem in (kept, blocked)]
    np.testing.assert_allclose(*limits, rtol=1e-9)


@pytest.mark.parametrize("label", KERNELS)
def test_one_pass_gives_the_limits_of_a_pass_for_each_rank(label):
    sizes = np.array([50, 4000])
    for rank, problem in build(make_table(rows=1500), KERNELS[label], [3, 200]).items():
        ranks = np.array([min(rank, problem.rank)])
        limits = [concentration(one, ranks, sizes, 0.05) for one in (problem, replace(problem, row_statistics=None))]
        np.testing.assert_allclose(*limits, rtol=1e-9)


@pytest.mark.parametrize(
    "keys",
    [{"kernel": "linear", "features": kind} for kind in ("eigen", "nystroem", "random")]
    + [{"kernel": "polynomial", "features": "eigen"}],
)
def test_a_target_in_the_span_has_no_tail(keys):
    frame = make_table()
    planted = 1000 + frame.x0 - 3 * frame.x2
    assert build(frame.assign(y=planted), keys, [30])[30].remainder == 0
    assert build(frame.assign(y=planted + 1e-7 * frame.y), keys, [30])[30].remainder > 0


def test_a_constant_column_leaves_the_default_lengthscale_alone():
    frame = make_table()
    default = build(frame.assign(x9=7), {"kernel": "rbf"}, [5])[5]
    np.testing.assert_allclose(default.eigenvalues, build(frame, KERNELS["nystroem"], [5])[5].eigenvalues)


def test_kernels_on_one_table_are_pickled_with_one_copy_of_it():
    data = {"X": np.random.default_rng(0).standard_normal((4000, 200), np.float32), "y": np.arange(4000) % 7}
    kernels = {label: KERNELS[label] for label in ("linear", "nystroem", "random")}
    specs = load_workflow(workflow(data, kernels, groups=None, ignore=[])).kernels
    built = [build_problems(label, spec, [4, 8, 16], 0) for label, spec in specs.items()]
    assert len(pickle.dumps(built)) < 1.25 * data["X"].nbytes


@pytest.mark.parametrize(
    ("rows", "keys", "ranks", "message"),
    [
        (13_000, KERNELS["eigen"], [2], r"kernels\.k\.features.*10,000 rows.*nystroem"),
        (ROWS, {"kernel": "sigmoid", "features": "eigen", "lengthscale": 1}, [2], "most negative eigenvalue"),
        (3000, KERNELS["random"], range(1, 2000), "fewer or lower ranks"),
        (ROWS, {"kernel": "linear", "inputs": ["flat"]}, [2], "zero on every row"),
        (ROWS, {"kernel": "polynomial", "degree": 64, "lengthscale": 1e-20}, [2], "overflows"),
    ],
)
def test_a_kernel_that_cannot_be_built_is_refused(rows, keys, ranks, message):
    with pytest.raises(sweep.InputError, match=message):
        build(make_table(rows=rows).assign(flat=1), keys, ranks)


@pytest.mark.parametrize(
    ("features", "columns", "lengthscale", "rank"),
    [("nystroem", 1, 1, 30), ("nystroem", 3, 5, 150), ("eigen", 1, 1, 19), ("random", 1, 1, 60)],
)
def test_cells_near_the_numerical_rank_do_not_depend_on_the_largest_m(run, features, columns, lengthscale, rank):
    kernels = {"k": {"kernel": "rbf", "lengthscale": lengthscale, "features": features}}
    frame, inputs = make_table(rows=501), [f"x{column}" for column in range(columns)]
    alone, beside = (
        run(workflow(frame, kernels, {"M": ranks, "N": [21, 101, 301], "ridge": [0, 1e-7]}, inputs=inputs)).sel(M=rank)
        for ranks in (rank, [rank, rank + 71])
    )
    assert alone.risk.sel(ridge=0).notnull().any()
    for name in ("risk", "holdout_error"):
        np.testing.assert_allclose(alone[name], beside[name], rtol=1e-6)


def test_a_tail_taken_for_round_off_still_reaches_a_cell_that_magnifies_it(run):
    """The first two training rows are nearly parallel, and the labels are within 1e-12 of a linear function."""
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(30, 2)), 5e-13 * random.normal(size=30)
    first, second = Rows(np.arange(30)).stream(0, 0)(2)
    x[second], noise[[first, second]] = x[first] + [3e-5, -3e-5], [1e-12, -1e-12]
    y = x @ [1.0, 0.5] + noise
    kernel = {"type": "table", "data": {"x": x, "y": y}, "target": "y", "kernel": "linear"}
    kernel |= {"holdout": 0, "standardize": False}
    cube = run({"trials": 1, "grid": {"M": 2, "N": 2, "ridge": 0}, "kernels": {"k": kernel}})
    with mpmath.workdps(50):
        fit = mpmath.lu_solve(mpmath.matrix(x[[first, second]]), mpmath.matrix(y[[first, second]]))
        expected = float(mpmath.norm(mpmath.matrix(x) * fit - mpmath.matrix(y)) ** 2 / 30)
    assert cube["tail"].values.item() == 0 and expected > 1e-15
    if cube.status.values.item() == sweep.Status.DONE:
        assert cube.bias.values.item() == pytest.approx(expected, rel=1e-6, abs=1e-18 * np.mean(y**2))
    else:
        assert cube.status.values.item() == sweep.Status.UNRESOLVED


@pytest.mark.parametrize("label", KERNELS)
@pytest.mark.parametrize("keys", [{}, {"groups": None}, {"holdout": 0}, {"groups": None, "holdout": 0}], ids=str)
def test_the_limit_counts_the_matrices_that_are_held(label, keys):
    ranks = [2, 20, 40]
    spec = load_workflow(workflow(make_table(), {"k": KERNELS[label]}, **keys)).kernels["k"]
    held = 0
    for problem in {id(problem): problem for problem in spec.build(ranks, 0).values()}.values():
        factors = problem.row_groups.population_factors + problem.row_groups.holdout_factors
        held += problem.basis.modes.rotation.nbytes + sum(factor.nbytes for factor in factors)
    assert matrix_bytes(spec, population_of(spec, 0), ranks) == held


def test_many_small_groups_are_within_the_limit():
    frame = make_table(rows=4000).assign(group=np.arange(4000) % 200)
    load_workflow(workflow(frame, {"k": KERNELS["nystroem"]})).kernels["k"].check_size([3000], 0)
