"""A store gains the variables and bounds that it lacks, and never shows what an older formula computed as new."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import sweep
from benchmarks.kills import assert_same_results
from sweep.bounds.builtin import bach as published
from sweep.bounds.registry import BOUNDS, TRUE_BOUNDS
from sweep.bounds.setting import Limits
from sweep.bounds.trials import limits_of
from sweep.store import layout as layouts
from sweep.store import metadata
from sweep.store.arrays import Store
from sweep.store.publishing import publish
from sweep.store.storage.location import Location
from tests.faults import workflow
from tests.store.interruption import client_in_process

BOUND_VALUES = {
    "certified": (1, 0.178027987901),
    "cheng": (1, 0.264871794703),
    "cheng_main": (1, 0.0687432777855),
    "cheng_sums": (1, 0.0411791157046),
    "cheng_ridgeless": (1, 0.0447513076925),
    "bach": (1, 28.3422805681),
    "per_draw": (1, 0.0475005343269),
    "mohri": (1, 9.74717137377),
    "sharp": (1, 0.036 + 0.003 * 39**0.5),
}
"""Each bound's version, and the sum of its sides in one setting. A change to the sum needs a new version."""


@pytest.fixture(scope="module")
def fresh(run):
    return run(workflow()).load()


@pytest.fixture
def store(fresh, tmp_path):
    yield shutil.copytree(fresh.encoding["source"], tmp_path / "cube.zarr")
    metadata._parse_layout.cache_clear()


@pytest.fixture(scope="module")
def run_here():
    """Runs on a worker that sees what a test has patched."""
    with client_in_process() as client:
        yield lambda workflow, store: sweep.run(workflow, store, client=client, progress=False)


def republish(store, **changes):
    """Make the store one that another release wrote."""
    location = Location.of(store)
    publish(location, replace(Store(location).layout, **changes))


@pytest.mark.parametrize("name", ["gram_max", "kernel_sup", "bias_q25"])
def test_a_store_gains_an_array_that_it_lacks(run, fresh, store, name):
    versions = dict(Store(Location.of(store)).layout.variable_versions)
    del versions[name]
    republish(store, variable_versions=versions)
    shutil.rmtree(store / name)
    assert name not in sweep.open(store) and sweep.verify(store) == []
    assert_same_results(run(workflow(), store), fresh)
    assert sweep.verify(store) == [] and not Store(Location.of(store)).layout.unfinished


@pytest.mark.parametrize("name", ["gram_floor", "bias"])
def test_a_variable_of_another_version_is_hidden_and_recomputed(run, fresh, store, name):
    opened = Store(Location.of(store), writable=True)
    opened.write(name, {}, 0.123)
    republish(store, variable_versions={**opened.layout.variable_versions, name: 0})
    assert sweep.open(store)[name].isnull().all()
    assert sweep.tightness(store).coverage.isnull().all()
    assert_same_results(run(workflow(), store), fresh)


def test_a_changed_bound_is_never_shown_beside_its_old_coverage(run_here, fresh, store, monkeypatch):
    def bach(s):
        return Limits(bias_upper=1e-9 * published.bach(s).bias_upper, variance_upper=0 * s.N)

    assert (sweep.tightness(store, "bach").coverage == 1).any()
    monkeypatch.setitem(BOUNDS, "bach", replace(BOUNDS["bach"], function=bach, version=BOUNDS["bach"].version + 1))
    assert (sweep.tightness(store, "bach").coverage == 0).all()
    cube = run_here(workflow(), store)
    assert (cube.bound_coverage.sel(bound="bach", component="risk") == 0).all()
    xr.testing.assert_equal(cube.bias, fresh.bias)


def test_a_store_gains_a_bound(run, run_here, fresh, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(layouts, "TRUE_BOUNDS", TRUE_BOUNDS[: TRUE_BOUNDS.index("mohri")])
        assert "mohri" not in run_here(workflow(), tmp_path).bound
    xr.testing.assert_allclose(sweep.tightness(tmp_path, "mohri"), sweep.tightness(fresh, "mohri"))
    assert_same_results(run(workflow(), tmp_path), fresh)


def test_a_variable_of_a_later_release_is_never_dropped(run, store):
    republish(store, variable_versions={**Store(Location.of(store)).layout.variable_versions, "novel": 1})
    assert sweep.open(store).risk.notnull().all()
    with pytest.raises(sweep.InputError, match=r"'novel'.*Upgrade"):
        run(workflow(trials=3), store)


def bound_value(name):
    scalars = {"M": 3, "rank": 3, "N": 50, "ridge": 0 if name == "cheng_ridgeless" else 0.01, "noise_var": 0.1}
    scalars |= {"tail": 0.02, "target_norm": 1.31, "coherence": 4, "kernel_sup": 2, "delta": 0.3, "shift_norm": 0.004}
    scalars |= {"gram_floor": 0.4, "gram_ceiling": 1.9, "error_ceiling": 0.8, "filtered_shift_norm": 0.003}
    scalars |= {"train_bias": 0.015, "train_variance_per_noise": 0.94}
    scalars |= {"sharp_bias_mean": 0.03, "sharp_bias_sd": 0.002, "sharp_bias_floor_tau": 0.01}
    scalars |= {"sharp_variance_mean": 0.06, "sharp_variance_sd": 0.01, "sharp_variance_floor_tau": 0.015}
    data = {key: np.full((1,) * 5, value, float) for key, value in scalars.items()}
    for key, values in {"eigenvalue": [1, 0.3, 0.05], "coefficient": [1, -0.5, 0.2]}.items():
        data[key] = np.reshape(values, (3, *(1,) * 5))
    limits = limits_of(BOUNDS[name], sweep.Setting(data.__getitem__, 0.05))
    return float(np.nansum([limits.side("risk", "upper"), 0.5 * limits.side("risk", "lower")]))


@pytest.mark.parametrize("name", TRUE_BOUNDS)
def test_a_bound_changes_only_with_its_version(name):
    assert (BOUNDS[name].version, bound_value(name)) == pytest.approx(BOUND_VALUES[name], rel=1e-9)
