import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sweep
from sweep import analysis
from tests.support import workflow

GROUPS = ["=few", "many", "other"]


@pytest.fixture(scope="module")
def table(run, tmp_path_factory):
    """A minority whose labels follow another rule, beside a kernel with other groups and one with none."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 4)) * [4, 3, 2, 1], columns=list("abcd"))
    few = np.arange(300) < 30
    frame["y"] = np.where(few, -1, 1) * frame.a + 0.1 * random.normal(size=300)
    frame["who"], frame["all"] = np.where(few, "=few", "many"), "other"
    frame.to_csv(path := tmp_path_factory.mktemp("table") / "people.csv", index=False)
    spec = {"type": "table", "data": str(path), "target": "y", "kernel": "linear", "inputs": list("abcd")}
    kernels = {"split": spec | {"groups": "who"}, "whole": spec | {"groups": "all", "holdout": 0}}
    kernels["ntk"] = {"type": "tntk", "target": "cos(x)"}
    return run(workflow(M=[2, 4], N=[50, 200, 400], ridge=[1e-3, 100], trials=5, kernels=kernels))


def test_the_holdout_is_summarised_where_there_is_one(table):
    found = analysis.holdout(table)
    np.testing.assert_allclose(found["median"], np.median(table.holdout_error.values, axis=-1))
    assert found["median"].sel(kernel="split", N=200).notnull().all()
    assert found["median"].sel(kernel=["whole", "ntk"]).isnull().all()


@pytest.mark.parametrize(("rows", "variable"), [(None, "unseen_group_error"), ("population", "group_error")])
def test_the_worst_group_and_the_gap(table, rows, variable):
    found, median = analysis.groups(table, rows).sel(N=200), table[variable].sel(N=200).compute().median("trial")
    xr.testing.assert_allclose(found.error, median.transpose("group", ...))
    split, errors = found.sel(kernel="split", ridge=1e-3), median.sel(kernel="split", ridge=1e-3)
    assert (split.worst_group == "=few").all() and (split.best_group == "many").all()
    np.testing.assert_allclose(split.gap, errors.sel(group="=few") - errors.sel(group="many"))
    assert (found.gap.sel(kernel="whole") == 0).all()
    assert (found.worst_group.sel(kernel="ntk") == "").all() and found.gap.sel(kernel="ntk").isnull().all()


def test_the_default_N_is_one_that_the_table_has(table):
    assert analysis.default_values(table)["N"] == 200
    assert analysis.default_values(table)["noise_var"] == 0


def test_advice_names_the_worst_group_and_the_setting_that_serves_it(table):
    advice = sweep.advise(table, sel={"kernel": "split", "noise_var": 0})
    _, row, beyond = advice.rows
    assert (row["ridge"], row["worst_group"], row["minimax_ridge"]) == (1e-3, "=few", 100)
    assert row["minimax_error"] < row["worst_error"] / 2
    assert beyond["kernel"] is None and "=few" in str(advice)
    assert "the worst group, =few" in " ".join(analysis.findings(table.sel(kernel="split")))


def test_advice_by_the_holdout(table):
    (row,) = sweep.advise(table, sel={"N": 200, "noise_var": 0}, by="holdout_error").rows
    means = table.holdout_error.sel(kernel="split", N=200, noise_var=0).mean("trial")
    assert (row["kernel"], row["holdout_error"]) == ("split", pytest.approx(float(means.min())))


def test_groups_in_queries_and_exports(table, tmp_path):
    place = {"kernel": "split", "M": 2, "N": 50, "ridge": 1e-3, "noise_var": 0, "group": "many"}
    values = table.group_error.sel(place).values
    assert sweep.query(table, place, "group_error").group_error_median.item() == pytest.approx(np.median(values))
    every = sweep.query(table, place | {"group": GROUPS}, "group_bias")
    assert every.group_bias_mean.sel(group="many").item() == pytest.approx(values.mean())
    frame = pd.read_csv(sweep.export(table, tmp_path / "rows.csv"))
    np.testing.assert_allclose(frame["group_error[many]"], table.group_error.sel(group="many").values.ravel())
    xr.testing.assert_identical(sweep.open(sweep.export(table, tmp_path / "copy.zarr")), table)
