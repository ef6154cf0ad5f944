"""A table in a workflow and in a store: its hash, its draws, and growth."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.workflow.schema import load_workflow

ROOT = Path(__file__).parents[3]
RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.standard_normal((50, 4)), columns=["a", "b", "c", "y"])


def workflow(data, grid=None, trials=2, **keys):
    kernel = {"type": "table", "data": data, "target": "y", "kernel": "rbf"} | keys
    return {"trials": trials, "grid": {"M": 4, "N": 10, "ridge": 0.01} | (grid or {}), "kernels": {"k": kernel}}


def test_a_changed_file_is_refused_and_a_moved_or_resaved_one_is_not(run, tmp_path):
    first, second, store = tmp_path / "first.csv", tmp_path / "second.csv", tmp_path / "s.zarr"
    FRAME.to_csv(first, index=False)
    before = run(workflow(first), store).risk.values
    FRAME.assign(a=FRAME.a.mask(FRAME.index == 7, 0)).to_csv(first, index=False)
    with pytest.raises(sweep.InputError, match=r"kernels\.k\.data_hash was"):
        run(workflow(first, trials=3), store)
    FRAME.rename(columns=str.upper).to_csv(second, sep=";", decimal=",", index=False)
    grid = {"M": [2, 4, 9], "N": [10, 30]}
    grown = run(workflow(str(second), grid, trials=3), store)
    np.testing.assert_array_equal(grown.risk.sel(M=[4], N=[10], trial=[0, 1]), before)
    fresh = run(workflow(FRAME, grid, trials=3))
    for name in ("risk", "holdout_error", "gram_ceiling"):
        np.testing.assert_allclose(grown[name], fresh[name], rtol=1e-9)


def test_draws_are_data_rows_and_need_only_the_store(run, tmp_path):
    path, gaps = tmp_path / "gaps.csv", [0, 13, 49]
    gappy = FRAME.assign(b=FRAME.b.mask(FRAME.index.isin(gaps)))
    gappy.to_csv(path, index=False)
    cube = run(workflow(path, kernel="linear", missing="drop", holdout=0, standardize=False))
    store = cube.encoding["source"]
    path.unlink()
    rows = sweep.draw(store, "k", 1, 47)
    assert sorted(rows) == sorted(set(range(50)) - set(gaps))
    assert sweep.draw(store, "k", 1, 10).tolist() == rows[:10].tolist() != sweep.draw(store, "k", 0, 10).tolist()
    X, y = FRAME[["a", "b", "c"]].to_numpy()[rows], FRAME.y.to_numpy()[rows]
    weights = np.linalg.solve(X[:10].T @ X[:10] + 0.1 * np.eye(3), X[:10].T @ y[:10])
    assert cube.bias.sel(trial=1).values.item() == pytest.approx(np.mean((X @ weights - y) ** 2), rel=1e-9)
    for size in (0, 48, 2.5):
        with pytest.raises(sweep.InputError, match="from 1 to 47"):
            sweep.draw(store, "k", 0, size)
    script = f"import sys, sweep; sweep.draw({store!r}, 'k', 0, 5); assert 'sweep.tables' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_labels_on_one_table_share_its_reading_and_its_rows(run):
    source = workflow(FRAME, lengthscale=[1, 2])
    first, second = load_workflow(source).kernels.values()
    assert first.table is second.table
    cube = run(source)
    assert cube.lengthscale.values.tolist() == [1, 2]
    draws = [sweep.draw(cube.encoding["source"], label, 0, 40) for label in cube.kernel.values]
    np.testing.assert_array_equal(*draws)


def test_a_table_and_an_analytic_kernel_share_a_store(run, tmp_path):
    store, analytic = tmp_path / "s.zarr", {"ntk": {"type": "tntk", "target": "cos(x)"}}
    run(workflow(None) | {"kernels": analytic}, store)
    cube = run(workflow(FRAME.assign(g=["u", "v"] * 25), groups="g"), store)
    assert cube.group.values.tolist() == ["u", "v"]
    for name in ("holdout_error", "group_error"):
        assert cube[name].sel(kernel="ntk").isnull().all()
        assert cube[name].sel(kernel="k").notnull().all()


def test_default_features():
    for kernel, features in (("linear", "eigen"), ("rbf", "nystroem")):
        assert load_workflow(workflow(FRAME, kernel=kernel)).kernels["k"].features == features


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"holdout": 1}, "holdout = 1"),
        ({"holdout": 0.99}, "leaves under 2"),
        ({"features": "nystrom"}, "features = 'nystrom'.*nystroem"),
        ({"target": ["a", "b"]}, "one column's name"),
        ({"groups": "nowhere"}, "no column 'nowhere', which groups names"),
        ({"ignore": [0]}, "in quotes"),
        ({"inputs": ["a", "y"]}, "inputs has the target"),
        ({"separator": "ab"}, "separator"),
        ({"data": 3}, "not a table"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(sweep.InputError, match=message):
        load_workflow(workflow(**{"data": FRAME} | keys))


def test_a_missing_value_stops_the_command_before_anything_is_written(command, tmp_path):
    (tmp_path / "cars.csv").write_text("HP,MPG\n130,18\n?,25\n95,24\n")
    (tmp_path / "cars.toml").write_text(
        "[grid]\nM = 1\nN = 2\nridge = 1\n"
        '[kernels.k]\ntype = "table"\ndata = "cars.csv"\ntarget = "mpg"\nkernel = "linear"'
    )
    result = command("run", tmp_path / "cars.toml", "--store", tmp_path / "s.zarr")
    assert result.returncode == 2
    assert "column 'HP', row 3" in result.stderr
    assert not (tmp_path / "s.zarr").exists()


def test_the_top_modes_beat_random_features_on_the_example_table(run):
    example = tomllib.loads((ROOT / "workflows/diamonds.toml").read_text())
    for kernel in example["kernels"].values():
        kernel["data"], kernel["holdout"] = ROOT / "workflows" / kernel["data"], 0.8
    risk = run(example | {"trials": 3, "grid": {"M": 32, "N": 400, "ridge": 1e-5}}).risk_median.squeeze().to_series()
    assert risk["top_modes"] < risk["random"]
