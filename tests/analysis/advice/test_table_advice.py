import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

import sweep
from sweep.analysis.advice.scored_rows import ScoredRows
from tests.support import workflow

COLUMNS, LINES = 10, 8


def table(data, kernel="linear", **keys):
    return {"type": "table", "data": data, "target": "y", "kernel": kernel} | keys


def line(seed, rows, columns=COLUMNS):
    """Least squares on N of these rows has the error 1 + columns/(N − columns − 1) on new ones."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, columns))
    return pd.DataFrame(inputs).add_prefix("x").assign(y=inputs.sum(axis=1) + random.normal(size=rows))


@pytest.fixture(scope="module")
def patients():
    """The rows to sweep, and 30% that are hidden."""
    frame = load_diabetes(as_frame=True).frame.rename(columns={"target": "y"}).sample(frac=1, random_state=0)
    return frame[:310], frame[310:]


@pytest.fixture(scope="module")
def diabetes(run, patients):
    """Two problems, with and without a holdout. Each has settings that can memorise every row."""
    kernels = {"held": table(patients[0], "rbf", groups="sex"), "whole": table(patients[0], "rbf", holdout=0)}
    grid = {"M": [8, 32, 310], "N": [15, 30, 60, 120, 248, 308, 310], "ridge": [1e-8, 1e-3, 1e-2], "noise_var": 0}
    return run(workflow(**grid, trials=5, fluctuation=False, kernels=kernels)).load()


@pytest.fixture(scope="module")
def lines(run):
    """Independent tables from one distribution."""
    kernels = {f"line{seed}": table(line(seed, 2000), standardize=False) for seed in range(LINES)}
    grid = {"M": COLUMNS, "N": [16, 22, 30, 45], "ridge": 0, "noise_var": 0}
    return run(workflow(**grid, trials=30, fluctuation=False, kernels=kernels)).load()


@pytest.mark.parametrize(("kernel", "nearly_all"), [("held", 248), ("whole", 308)])
def test_the_advised_setting_does_well_on_hidden_rows(diabetes, patients, kernel, nearly_all):
    shown, hidden = patients

    def hidden_error(size, **options):
        (row,) = sweep.advise(diabetes, sel={"kernel": kernel, "N": size}, **options).rows
        model = sweep.FiniteRankKRR("rbf", rank=row["M"], ridge=row["ridge"]).fit(shown.drop(columns="y"), shown.y)
        return np.mean((model.predict(hidden.drop(columns="y")) - hidden.y) ** 2), row

    error, row = hidden_error(248)
    assert error < 0.7 * hidden.y.var() < hidden_error(nearly_all, by="risk")[0]
    assert abs(error - row["unseen_error"]) < 2 * row["stderr"]


def test_every_column_is_judged_on_unseen_rows(diabetes):
    advice = sweep.advise(diabetes, sel={"kernel": "held", "N": 120})
    (row,), there = advice.rows, diabetes.sel(kernel="held", N=120, noise_var=0).compute()
    means, choice = there.unseen_error.mean("trial"), {"M": row["M"], "ridge": row["ridge"]}
    assert row["error"] == row["unseen_error"] == pytest.approx(float(means.min()))
    assert row["risk"] == pytest.approx(float(there.risk.sel(choice).mean()))
    assert row["smallest_M"] == means.M[(means <= row["error"] + row["stderr"]).any("ridge")].min()
    worst = there.unseen_group_error.median("trial").max("group")
    assert (row["worst_error"], row["minimax_error"]) == pytest.approx((float(worst.sel(choice)), float(worst.min())))
    assert advice.by == row["by"] == "unseen_error" and "risk" not in str(advice)


def test_a_handful_of_unseen_rows_shows_its_uncertainty(diabetes):
    advice = sweep.advise(diabetes, 2000, sel={"kernel": "whole"})
    *_, many, few, none = advice.rows
    assert (many["scored_rows"], few["scored_rows"], none["scored_rows"], none["kernel"]) == (62, 2, 0, None)
    assert few["stderr"] > 0.4 * few["error"] and "largely luck" in str(advice) and "leaves none" in str(advice)
    assert advice.targets == sweep.advise(diabetes, 2000, sel={"kernel": "whole", "N": slice(None, 248)}).targets


@pytest.mark.parametrize(("held_out", "size"), [(20, 30), (20, 90), (20, 100), (0, 95)])
def test_the_standard_error_is_the_spread_between_simulated_tables(held_out, size):
    random, rows, sizes = np.random.default_rng(0), ScoredRows(held_out, 100, dispersion=2), np.array([size])
    losses = random.normal(size=(2000, 1, 100 + held_out)) ** 2
    trained = random.permuted(np.tile(np.arange(100) < size, (2000, 5, 1)), axis=-1)
    unseen = np.pad(~trained, ((0, 0), (0, 0), (0, held_out)), constant_values=True)
    means = ((losses * unseen).sum(axis=-1) / unseen.sum(axis=-1)).mean(axis=-1)
    variance = rows.shared_covariance(sizes).item() + rows.trial_variance(sizes).item() / 5
    assert variance**0.5 == pytest.approx(means.std(), rel=0.06)


def test_identical_trials_still_have_a_standard_error(diabetes):
    """At N = P every trial trains on the same rows, and is scored on the same 62."""
    (row,) = sweep.advise(diabetes, sel={"kernel": "held", "N": 248}).rows
    assert (2 / 62) ** 0.5 <= row["stderr"] / row["error"] < 2 * (2 / 62) ** 0.5


@pytest.mark.parametrize("by", ["unseen_error", "holdout_error"])
def test_no_N_reaches_a_target_below_the_noise(diabetes, by):
    advice = sweep.advise(diabetes, 1500, sel={"kernel": "held"}, by=by)
    (target,) = advice.targets
    assert (target["by"], target["reachable"], target["measured"], target["certified"]) == (by, False, None, None)
    assert "No N reaches" in str(advice) and "tail" not in str(advice)


@pytest.mark.parametrize("truth", [26, 60, 111])
def test_the_range_holds_the_N_of_a_known_curve(lines, truth):
    answers = [target["measured"] for target in sweep.advise(lines, 1 + COLUMNS / (truth - COLUMNS - 1)).targets]
    assert sum(answer["N_low"] <= truth <= (answer["N_high"] or np.inf) for answer in answers) >= LINES - 1
    assert np.median([answer["N_low"] for answer in answers]) > truth / 3
    assert truth / 1.5 < np.median([answer["N"] or np.inf for answer in answers]) < truth * 1.5


def test_a_known_floor_is_neither_passed_nor_raised(lines):
    lines = lines.isel(kernel=slice(3))
    assert {target["reachable"] for target in sweep.advise(lines, 0.6).targets} == {False}
    assert {target["reachable"] for target in sweep.advise(lines, 2).targets} == {True}
    assert False not in {target["reachable"] for target in sweep.advise(lines, 1.05).targets}


def test_a_curve_that_has_not_begun_to_fall_rules_nothing_out(run):
    kernel = table(line(0, 1000, 200))
    advice = sweep.advise(run(workflow(kernel, M=200, N=[2, 4, 8], ridge=1, noise_var=0, fluctuation=False)), 2)
    (target,) = advice.targets
    assert (target["reachable"], target["measured"]["N"], target["measured"]["N_low"]) == (None, None, 80)
    assert "more than N = 80" in str(advice) and "cannot tell" in str(advice)


@pytest.mark.parametrize("sizes", [16, [16, 22]])
def test_too_few_sizes_are_not_extrapolated(lines, sizes):
    (target,) = sweep.advise(lines, 1.1, sel={"kernel": "line0", "N": sizes}).targets
    assert (target["reachable"], target["measured"]["N"]) == (None, None)


@pytest.mark.parametrize("hidden", [1, 2])
def test_the_range_holds_a_hidden_N_of_a_real_table(diabetes, hidden):
    cube = diabetes.sel(kernel="whole", N=slice(None, 248))
    last = sweep.advise(cube).rows[-1]
    answer = sweep.advise(cube.isel(N=slice(-hidden)), last["error"]).targets[0]["measured"]
    assert answer["N_low"] <= last["N"] <= (answer["N_high"] or np.inf)
    assert last["N"] / 4 < answer["N"] < last["N"] * 4


def test_tables_and_mercer_kernels_in_one_store(run, command):
    exact = line(0, 100, 2).assign(y=lambda frame: frame.x0)
    kernels = {"ntk": {"type": "tntk", "target": "cos(x)"}, "noisy": table(line(0, 100, 2))}
    kernels["exact"] = table(exact, standardize=False)
    cube = run(workflow(M=[2, 3], N=[10, 20, 40], kernels=kernels))
    found = json.loads(command("advise", cube.encoding["source"], "--target-risk", 0.5, "--json").stdout)
    assert found == sweep.advise(cube, 0.5).to_dict()
    judged = {(*problem["kernels"], problem["by"]) for problem in found["problems"]}
    assert judged == {("ntk", "risk"), ("noisy", "unseen_error"), ("exact", "unseen_error")}
    for kernel in kernels:
        (number,) = [problem["problem"] for problem in found["problems"] if problem["kernels"] == [kernel]]
        alone = sweep.advise(cube, 0.5, sel={"kernel": kernel}).to_dict()
        for key in ("best", "target"):
            assert [row | {"problem": 0} for row in found[key] if row["problem"] == number] == alone[key]
    assert sweep.advise(cube, 0.5, sel={"kernel": "exact", "noise_var": 0}).targets[0]["measured"]["N"] == 10
    assert "left out: ntk" in str(sweep.advise(cube, by="holdout_error"))
    with pytest.raises(sweep.InputError, match="holdout above 0"):
        sweep.advise(cube, sel={"kernel": "ntk"}, by="holdout_error")


def test_a_store_without_unseen_errors_is_still_not_judged_on_training_rows(diabetes):
    older = diabetes.drop_vars([name for name in diabetes.data_vars if name.startswith("unseen_")])
    advice = sweep.advise(older, sel={"N": 120})
    held, whole = advice.rows
    assert held["by"] == "holdout_error" and "worst_group" not in held and "run the sweep again" in str(advice)
    assert held["error"] == pytest.approx(float(older.holdout_error.sel(kernel="held", N=120).mean("trial").min()))
    assert whole["error"] == pytest.approx(sweep.advise(diabetes, sel={"N": 120}).rows[1]["error"])


def test_kernels_that_differ_in_groups_or_inputs_are_compared(run):
    x = np.random.default_rng(0).normal(size=(80, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "side": x[:, 1] > 0, "y": x[:, 0] + x[:, 1] ** 2})
    table = {"type": "table", "data": frame, "target": "y", "kernel": "linear"}
    kernels = {
        "grouped": table | {"groups": "side"},
        "narrow": table | {"ignore": ["a"]},
        "rbf": table | {"kernel": "rbf"},
    }
    advice = sweep.advise(run({"grid": {"M": 30, "N": 40, "ridge": 1e-4}, "kernels": kernels}))
    assert [row["kernel"] for row in advice.rows] == ["rbf"]
