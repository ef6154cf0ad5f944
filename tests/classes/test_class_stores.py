"""Workflows with classes, and the growth and repair of their stores."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.workflow.schema import load_workflow
from tests.classes.tables import kernel_of, sweep_of, table_of


def spec_of(**changes):
    return load_workflow(sweep_of({"k": kernel_of("two", **{"loss": None} | changes)})).kernels["k"]


def test_a_list_of_losses_makes_labels(cube):
    assert cube.kernel.values[:3].tolist() == ["two[loss=squared]", "two[loss=hinge]", "two[loss=perceptron]"]
    assert sweep.analysis.select(cube, loss="hinge").kernel.values.tolist() == ["two[loss=hinge]", "many[loss=hinge]"]
    crossed = sweep_of({"k": kernel_of("two", kernel="rbf", lengthscale=[1, 2], loss=["hinge"])})
    assert list(load_workflow(crossed).kernels) == ["k[loss=hinge;lengthscale=1]", "k[loss=hinge;lengthscale=2]"]
    assert spec_of().identity() == spec_of(loss="squared").identity() != spec_of(loss="hinge").identity()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task": None}, 'add task = "classification"'),
        ({"task": "regression", "target": "a", "inputs": "b", "loss": "hinge"}, 'loss = "hinge" is for classes'),
        ({"loss": ["hinge", "logistic"]}, "loss = 'logistic'.*'squared', 'hinge' or 'perceptron'"),
        ({"task": "classify"}, "'regression' or 'classification'"),
        ({"data": table_of("two").assign(y="no")}, "is constant"),
        ({"data": table_of("two").assign(y=np.arange(150))}, "150 classes, and a sweep takes at most 100"),
    ],
)
def test_a_wrong_kernel_is_refused(changes, message):
    with pytest.raises(sweep.InputError, match=message):
        spec_of(**changes)


def test_noise_alone_is_refused():
    with pytest.raises(sweep.InputError, match="label noise cannot be added to classes"):
        load_workflow(sweep_of(noise_var=0.1))


def test_few_numbers_stay_regression_with_a_notice():
    table = table_of("two").assign(y=np.arange(150) % 3)
    unsaid, said = spec_of(data=table, task=None), spec_of(data=table, task="regression")
    assert unsaid.classifier is None and unsaid.identity() == said.identity()
    assert 'only 3 values, and is fitted as a number. If they are classes, add task = "class' in unsaid.table.describe()
    assert not said.table.notices and not spec_of(data=table.assign(y=np.arange(150) % 40), task=None).table.notices
    assert spec_of(data=table).classifier == ("squared", ("0", "1", "2"))


def test_a_store_grows_into_the_results_of_one_run(cube, run, tmp_path):
    regression = {"numbers": kernel_of("two", target="a", inputs=["b", "c"], task=None, loss=None)}
    two, many = ({name: kernel_of(name, loss=[loss])} for name, loss in (("two", "hinge"), ("many", "perceptron")))
    small = {"trials": 1, "M": 4, "N": [30], "ridge": [1e-3]}
    before = run(sweep_of(regression, **small), tmp_path).risk.load()
    run(sweep_of(two, **small), tmp_path)
    grown = run(sweep_of(regression | two | many, leave_one_out=True), tmp_path)
    assert sweep.verify(tmp_path) == [] and grown.loss.values.tolist() == ["", "hinge", "perceptron"]
    xr.testing.assert_equal(grown.risk.sel(before.coords).drop_vars("loss"), before)
    assert grown.risk.sel(kernel="numbers", N=30).notnull().all()
    names = ["risk_median", "unseen_error", "group_confusion", "leave_one_out_error", "mistake_limit"]
    xr.testing.assert_allclose(grown[names].isel(kernel=[1, 2]), cube[names].sel(kernel=grown.kernel[1:]))


def test_a_lost_chunk_is_noticed_and_computed_again(cube, run, tmp_path):
    store = shutil.copytree(cube.encoding["source"], tmp_path / "cube.zarr")
    names = ["unseen_group_confusion", "variance_per_noise", "mistakes"]
    lost = [next(path for path in Path(store, name, "c", "5").rglob("0") if path.is_file()) for name in names]
    for name, path in zip(names, lost, strict=True):
        path.unlink()
        with pytest.raises(sweep.InputError, match="is missing"):
            sweep.open(store)[name].load()
    assert set(sweep.verify(store)) == {path.relative_to(store).as_posix() for path in lost}
    xr.testing.assert_allclose(run(sweep_of(), store)[[*names, "risk_median"]], cube[[*names, "risk_median"]])


def test_a_small_store_is_planned_and_copied_whole(run, tmp_path):
    asked = sweep_of({"k": kernel_of("many", loss=["hinge"])}, M=4, N=30, ridge=0.1, noise_var=0, fluctuation=False)
    cube, plan = run(asked, tmp_path / "a.zarr"), sweep.plan(asked)
    assert plan.store_bytes > 2 * (cube.confusion.nbytes + cube.group_confusion.nbytes)
    assert plan.files == pytest.approx(sum(path.is_file() for path in tmp_path.rglob("*")), rel=0.1)
    copy = sweep.open(sweep.export(cube, tmp_path / "b.zarr"))
    xr.testing.assert_equal(copy[["group_confusion", "risk"]].load(), cube[["group_confusion", "risk"]].load())


def test_a_stored_label_cannot_change_its_loss(cube, run):
    with pytest.raises(sweep.InputError, match="loss was 'hinge' and is now 'squared'"):
        run(sweep_of({"two[loss=hinge]": kernel_of("two", loss="squared")}), cube.encoding["source"])
