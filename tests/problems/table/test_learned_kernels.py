"""Sweeps with a lengthscale for each column, with the warp, and with a test table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

import sweep

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(160, 3)), columns=list("abc")).eval("y = sin(2 * a)")
TABLE, LATER = FRAME[:120], FRAME[120:]


def workflow(data=TABLE, trials=1, **keys):
    kernel = {"type": "table", "data": data, "target": "y", "kernel": "product_laplace"} | keys
    return {"trials": trials, "grid": {"M": 120, "N": [30, 120], "ridge": 1e-3}, "kernels": {"k": kernel}}


def error(cube, name="holdout_error", size=120):
    return cube[name].sel(N=size, trial=0).values.item()


def test_a_test_table_is_the_holdout_of_given_lengthscales_and_its_store_grows(run, tmp_path):
    path, store, lengths = tmp_path / "later.csv", tmp_path / "s.zarr", [1, 4, 9.5]
    LATER.iloc[:, ::-1].to_csv(path, index=False)
    keys = {"lengthscale": {"values": lengths}, "standardize": False}
    run(workflow(test=str(path), **keys), store)
    cube = run(workflow(trials=2, test=LATER, **keys), store)
    rows = sweep.draw(store, "k", 0, 30)
    inputs = FRAME[list("abc")].to_numpy() / lengths
    reference = KernelRidge(0.03, kernel="laplacian", gamma=1).fit(inputs[rows], FRAME.y[rows])
    assert error(cube, size=30) == pytest.approx(np.mean((reference.predict(inputs[120:]) - LATER.y) ** 2), rel=1e-6)
    assert sorted(sweep.draw(store, "k", 0, 120)) == list(range(120))
    assert sweep.analysis.prediction_error(cube)["mean"].sel(N=120).values.item() == pytest.approx(error(cube))
    with pytest.raises(sweep.InputError, match="data_hash was"):
        run(workflow(trials=2, test=2 * LATER, **keys), store)


def test_learned_lengthscales_are_the_estimators(run):
    keys = {"lengthscale": "learn", "warp": True}
    cube = run(workflow(test=LATER, **keys))
    model = sweep.FiniteRankKRR("product_laplace", ridge=1e-3, **keys).fit(TABLE[list("abc")], TABLE.y)
    assert error(cube) == pytest.approx(np.mean((model.predict(LATER[list("abc")]) - LATER.y) ** 2), rel=1e-6)
    assert error(cube) < error(run(workflow(test=LATER))) / 5


def test_learning_never_sees_held_out_rows(run):
    keys = {
        "kernel": "sum",
        "terms": [{"kernel": "matern", "lengthscale": "learn"}, {"kernel": "linear"}],
        "warp": True,
    }
    first = run(workflow(FRAME, holdout=0.25, **keys))
    changed = FRAME.copy()
    changed.loc[~FRAME.index.isin(sweep.draw(first.encoding["source"], "k", 0, 120))] *= 5
    second = run(workflow(changed, holdout=0.25, **keys))
    assert error(second, "risk", 30) == pytest.approx(error(first, "risk", 30), rel=1e-9)
    assert error(second) > 10 * error(first)
    judged = sweep.analysis.prediction_error(first)["mean"].sel(N=30).values.item()
    assert "learned lengthscales, so tables are judged on their held-out rows" in str(sweep.advise(first))
    assert judged == pytest.approx(error(first, size=30))


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"test": LATER, "holdout": 0.1}, "takes the place of holdout"),
        ({"test": LATER.drop(columns="b")}, "no column 'b'"),
        ({"lengthscale": {"values": [1, 2]}}, "2 values, and the inputs have 3 columns"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.plan(workflow(**keys))


@pytest.mark.parametrize("lengthscale", ["learn", {"values": [1, 2, 3]}], ids=str)
@pytest.mark.parametrize("kind, kernel", [("sphere", "rbf"), ("hermite", "rbf"), ("hypercube", "product_laplace")])
def test_only_a_table_has_a_lengthscale_for_each_column(kind, kernel, lengthscale):
    keys = {"type": kind, "dim": 3, "kernel": kernel, "lengthscale": lengthscale, "target": {"power": 1}}
    with pytest.raises(sweep.InputError, match=r"must be one number here|more than the angle"):
        sweep.plan({"grid": {"M": 2, "N": 5, "ridge": 0.1}, "kernels": {"k": keys}})
