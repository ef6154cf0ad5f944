"""The errors on a table's held-out, grouped and unseen rows, against scikit-learn on every route."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import sweep
from sweep.risk.batch import Batch
from sweep.risk.gram import seeded_draws
from sweep.risk.solver import solve
from tests.problems.table.test_table import KERNELS, build, make_table

ROUTES = ("_by_cholesky", "_by_path", "_by_stable")
TERMS = ("bias", "variance_per_noise")


def reference_errors(problem, frame, rank, train, ridge):
    """The bias and the variance on each kind of rows, from each row's own error."""
    rows = np.arange(len(frame))
    features, y = problem.basis.features(rows, rank).T * np.sqrt(problem.eigenvalues[:rank]), problem.target(rows)
    if ridge:
        model = Ridge(ridge * len(train), fit_intercept=False, solver="svd").fit(features[train], np.eye(len(train)))
        hat = model.predict(features)
    else:
        hat = features @ np.linalg.pinv(features[train])
    errors = pd.DataFrame({"bias": (hat @ y[train] - y) ** 2, "variance": np.sum(hat**2, axis=1)})
    inside, contents = np.isin(rows, problem.basis.inputs.population), frame.groupby(list(frame)).ngroup().to_numpy()
    unseen = ~np.isin(contents, contents[train])
    kinds = {"holdout": ~inside, "unseen": unseen, "group": inside, "unseen_group": unseen}
    return lambda kind, group: errors[kinds[kind] & ((frame.group == group) | (group is None))].mean().to_numpy()


def solved_cells(problem, frame, ranks, sizes, ridges):
    """Check each cell that has a value, and give the mask of those over (M, N, ridge, trial)."""
    draws = seeded_draws(problem, 0, [0, 1])
    solution = solve(problem, np.array(ranks), np.array(sizes), np.array(ridges), draws)
    solved = ~np.isnan(solution["bias"])
    for m, n, r, trial in np.argwhere(solved):
        reference = reference_errors(problem, frame, ranks[m], draws[trial]()(sizes[n]), ridges[r])
        where = f"M = {ranks[m]}, N = {sizes[n]}, ridge = {ridges[r]}"
        for kind in ("holdout", "unseen", "group", "unseen_group"):
            found = np.transpose([solution[f"{kind}_{term}"][m, n, r, trial] for term in TERMS])
            if kind.endswith("group"):
                expected = np.reshape([reference(kind, name) for name in problem.row_groups.names], (-1, 2))
            else:
                expected = reference(kind, None)
            np.testing.assert_allclose(found, expected, rtol=1e-6, err_msg=f"{kind} at {where}")
    return solved


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("holdout", "groups"), [(0, "group"), (0.2, "group"), (0, None)])
def test_every_route_equals_scikit_learn_down_to_the_last_unseen_row(monkeypatch, route, holdout, groups):
    for other in set(ROUTES) - {route}:
        monkeypatch.setattr(Batch, other, lambda *arguments: None)
    monkeypatch.setattr("sweep.risk.batch.nested_count", lambda ranks, *rest: (len(ranks), 0))
    frame = make_table(rows=200)
    problem = build(frame, KERNELS["eigen"], [30], holdout=holdout, groups=groups)[30]
    total = int(problem.basis.inputs.limit)
    solved = solved_cells(problem, frame, [4, 30], [12, 70, total - 2, total - 1, total], [0, 1e-3])
    assert solved[:, :, 1].all()
    assert solved[:, 1:].all()


@pytest.mark.parametrize(("holdout", "groups"), [(0.2, "group"), (0.2, None), (0, None)])
def test_a_copy_of_a_training_row_is_not_unseen(monkeypatch, holdout, groups):
    monkeypatch.setattr("sweep.risk.solver.BATCH_VALUES", 1)
    frame = make_table(rows=300)
    frame = pd.concat([frame, frame[:150], frame[:20]], ignore_index=True)
    problem = build(frame, KERNELS["nystroem"], [8], holdout=holdout, groups=groups)[8]
    assert solved_cells(problem, frame, [8], [5, 60, 150, 300, int(problem.basis.inputs.limit)], [1e-3]).all()


def test_advice_does_not_reward_memorising_copies(run):
    """The labels are pure noise, so no setting can beat predicting their mean."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 41))).rename(columns=str)
    kernel = {"type": "table", "data": pd.concat([frame, frame]), "target": "0", "kernel": "laplace"}
    cube = run({"grid": {"M": 240, "N": 150, "ridge": [1e-8, 10]}, "kernels": {"k": kernel}})
    (best,) = sweep.advise(cube).rows
    assert best["ridge"] == 10 and best["unseen_error"] > 0.8 * frame["0"].var()
    assert cube.holdout_error.sel(ridge=1e-8).mean() < best["unseen_error"]


def test_training_rows_carry_over_from_one_batch_to_the_next(monkeypatch):
    monkeypatch.setattr("sweep.risk.solver.BATCH_VALUES", 1)
    frame = make_table(rows=400)
    problem = build(frame, KERNELS["nystroem"], [8])[8]
    assert solved_cells(problem, frame, [8], [150, 3, 20, 300, 60], [1e-3]).all()


def test_a_group_that_is_wholly_held_out_has_an_unseen_error():
    frame = make_table()
    inside = build(frame, KERNELS["linear"], [3])[3].basis.inputs.population
    frame.loc[frame.index.difference(inside)[:2], "group"] = "absent"
    problem = build(frame, KERNELS["linear"], [3])[3]
    assert "absent" in problem.row_groups.names
    assert solved_cells(problem, frame, [3], [20], [1e-3]).all()


@pytest.mark.parametrize("groups", ["group", None])
def test_errors_far_below_the_targets_mean_square_keep_their_digits(groups):
    frame = make_table(rows=400)
    frame["y"] = frame.x0 - 3 * frame.x2 + 1e-7 * frame.y
    problem = build(frame, KERNELS["linear"], [4], groups=groups)[4]
    assert solved_cells(problem, frame, [4], [10, 100, 319], [0, 1e-8]).all()


@pytest.mark.parametrize("groups", ["group", None])
def test_a_wild_training_label_does_not_swamp_the_unseen_error(groups):
    frame = make_table(rows=400)
    keys = {"groups": groups, "standardize": False}
    first = build(frame, KERNELS["linear"], [4], **keys)[4].basis.inputs.stream(0, 0)(1)
    frame.loc[first, "y"] = 1e10
    assert solved_cells(build(frame, KERNELS["linear"], [4], **keys)[4], frame, [4], [30, 150], [1e-3, 1e6]).all()
