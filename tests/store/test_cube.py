"""A store as a dataset: with Dask, without it, and remembered."""

import numpy as np
import pytest
import xarray as xr
import zarr

import sweep
from sweep.store.reading import caching
from sweep.store.reading.cube import as_cube
from tests.support import workflow


@pytest.fixture(scope="module")
def grown(run):
    """A store whose N and ridge are not stored in order."""
    return run(workflow(N=[10, 3], ridge=1e-5), run(workflow()).encoding["source"]).encoding["source"]


@pytest.mark.parametrize("limit", [0, caching.LARGEST_CACHED_READ])
@pytest.mark.parametrize("opener", [sweep.open, as_cube, lambda store: as_cube(sweep.open(store))])
def test_any_selection_holds_what_xarray_reads(grown, opener, limit, monkeypatch):
    monkeypatch.setattr(caching, "LARGEST_CACHED_READ", limit)
    cube, raw = opener(grown), xr.open_zarr(grown, chunks=None).load().sortby(["N", "ridge"])
    raw["risk"] = (raw.bias + raw.noise_var * raw.variance_per_noise).transpose(*cube.risk.dims)
    random = np.random.default_rng(0)
    for name in ("risk", "bias", "status", "delta", "tail", "risk_median", "bound_coverage"):
        choices = [(random.integers(n), random.integers(n, size=3), slice(None, None, -1)) for n in cube[name].shape]
        index = tuple(choice[random.integers(3)] for choice in choices)
        np.testing.assert_array_equal(cube[name][index], raw[name][index])


def test_a_cube_computes_on_a_cluster(grown, client):
    mean = sweep.open(grown).risk.mean("trial")
    np.testing.assert_allclose(mean.compute(scheduler=client), sweep.open(grown).risk_mean, rtol=1e-12)


def test_an_open_cube_follows_its_store_and_hides_unmarked_numbers(run):
    cube = run(workflow())
    assert sweep.summary(cube.isel(trial=[0])).trials.all()
    zarr.open_group(cube.encoding["source"], mode="r+")["status"][..., 0] = sweep.Status.PENDING
    assert cube.risk.isel(trial=0).isnull().all()
    assert not sweep.summary(cube.isel(trial=[0])).trials.any()


def test_a_dataset_in_place_of_a_store_is_refused(grown):
    with pytest.raises(sweep.InputError, match="path or URL"):
        sweep.status(sweep.open(grown))
