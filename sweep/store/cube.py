"""A store as an xarray Dataset."""

import json
from functools import lru_cache

import numpy as np
import xarray as xr

from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.store.arrays import require_store
from sweep.store.location import Location, StoreSource
from sweep.store.variables import CELL, MAP, SUMMARY_VARIABLES, TEXT_AXES, TRIAL_VARIABLES
from sweep.workflow.grid import AXES
from sweep.workflow.schema import Workflow

Cube = xr.Dataset | StoreSource
"""What analysis takes: a dataset from `open_cube`, any selection of one, or a store's path."""

WITH_NOISE = {
    "risk": ("", "risk: the exact test error"),
    "train_error": ("train_", "mean squared error on the noisy training labels"),
    "holdout_error": ("holdout_", "mean squared error on the held-out rows"),
    "group_error": ("group_", "mean squared error on a group's rows"),
}


def open_cube(store: StoreSource) -> xr.Dataset:
    """The store as a lazy dataset with sorted axes, with `risk`, `variance` and `train_error` added."""
    location = Location.of(store)
    require_store(location)
    cube = xr.open_zarr(location.url, consolidated=True, zarr_format=3)
    for axis in set(TEXT_AXES) & set(cube.coords):
        cube.coords[axis] = (axis, cube[axis].values.astype(object), cube[axis].attrs)
    # A run that is killed between its writes leaves numbers that are not yet marked complete.
    done, summarised = cube.status.variable == Status.DONE, cube.summary_trials.variable == cube.sizes["trial"]
    masked = {}
    for name, variable in cube.variables.items():
        if name in TRIAL_VARIABLES and name != "status" and set(CELL) <= set(variable.dims):
            masked[name] = variable.where(done)
        elif name in SUMMARY_VARIABLES and name != "summary_trials" and "noise_var" in variable.dims:
            masked[name] = variable.where(summarised)
    cube = cube.assign({name: xr.Variable(v.dims, v.data, cube[name].attrs) for name, v in masked.items()})
    cube = cube.isel(
        {axis: np.argsort(cube[axis].values) for axis in AXES if not cube.indexes[axis].is_monotonic_increasing}
    )

    noise = cube.noise_var.variable.to_base_variable()
    derived = {"variance": (noise * cube.variance_per_noise.variable, "variance")}
    for name, (prefix, long_name) in WITH_NOISE.items():
        if f"{prefix}bias" in cube:
            parts = cube.variables[f"{prefix}bias"], cube.variables[f"{prefix}variance_per_noise"]
            derived[name] = (parts[0] + noise * parts[1], long_name)
    for name, (variable, long_name) in derived.items():
        ordered = variable.transpose(*MAP, "trial", ...)
        cube[name] = xr.Variable(ordered.dims, ordered.data, {"long_name": long_name})

    kernels = [workflow_of(cube).kernels[label] for label in cube.kernel.values]
    for parameter in {name: None for spec in kernels for name in spec.swept}:
        values = [spec.swept.get(parameter, np.nan) for spec in kernels]
        cube.coords[parameter] = ("kernel", values, {"long_name": parameter.replace("_", " ")})
    cube.encoding["source"] = location.url
    return cube


def as_cube(cube: Cube) -> xr.Dataset:
    return cube if isinstance(cube, xr.Dataset) else open_cube(cube)


def workflow_of(cube: xr.Dataset) -> Workflow:
    """The resolved workflow behind a cube. Nothing in it is run, and no file that it names is read."""
    if "workflow" not in cube.attrs:
        raise InputError("This dataset is not a sweep's cube. Give what `sweep.open` returns, or a selection of it.")
    return _parse_workflow(cube.attrs["workflow"])


@lru_cache(maxsize=8)
def _parse_workflow(text: str) -> Workflow:
    return Workflow.parse(json.loads(text))
