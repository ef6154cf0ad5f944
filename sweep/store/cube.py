"""A store as an xarray Dataset."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any
from uuid import uuid4

import numpy as np
import xarray as xr

from sweep.arrays import Array
from sweep.cell_status import Status
from sweep.errors import InputError
from sweep.store.arrays import require_store
from sweep.store.lazy import combined
from sweep.store.location import Location, StoreSource
from sweep.store.remembering import chunk_lengths, remembering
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
    "unseen_error": ("unseen_", "mean squared error on the rows that the trial did not train on"),
    "unseen_group_error": ("unseen_group_", "mean squared error on a group's rows that the trial did not train on"),
}


def open_cube(store: StoreSource) -> xr.Dataset:
    """The store as a lazy dataset with sorted axes, with `risk`, `variance` and `train_error` added."""
    cube = live_cube(store)
    token = uuid4().hex
    for name in list(cube.data_vars):
        variable = cube.variables[name]
        variable.data = variable.chunk(chunk_lengths(variable), name=f"{name}-{token}").data
    return cube


def live_cube(store: StoreSource) -> xr.Dataset:
    """What `open_cube` gives, without Dask, which takes several times as long to read a small chunk."""
    location = Location.of(store)
    require_store(location)
    cube = xr.open_dataset(location.url, engine="zarr", cache=False, consolidated=True, zarr_format=3)
    for axis in set(TEXT_AXES) & set(cube.coords):
        cube.coords[axis] = (axis, cube[axis].values.astype(object), cube[axis].attrs)
    cube = cube.isel(
        {axis: np.argsort(cube[axis].values) for axis in AXES if not cube.indexes[axis].is_monotonic_increasing}
    )
    cube = cube.assign(dict(_masked(cube)))
    cube = cube.assign(dict(_with_noise(cube)))
    kernels = [workflow_of(cube).kernels[label] for label in cube.kernel.values]
    for parameter in {name: None for spec in kernels for name in spec.swept}:
        values = [spec.swept.get(parameter, np.nan) for spec in kernels]
        cube.coords[parameter] = ("kernel", values, {"long_name": parameter.replace("_", " ")})
    cube.encoding["source"] = location.url
    return cube


def _masked(cube: xr.Dataset) -> Iterator[tuple[Any, xr.Variable]]:
    """A run that is killed between its writes leaves numbers that are not yet marked complete."""
    for name, variable in cube.variables.items():
        if name in TRIAL_VARIABLES and name != "status" and set(CELL) <= set(variable.dims):
            marker, complete = "status", int(Status.DONE)
        elif name in SUMMARY_VARIABLES and name != "summary_trials" and "noise_var" in variable.dims:
            marker, complete = "summary_trials", cube.sizes["trial"]
        else:
            continue
        masked = combined(partial(_where_marked, complete), variable.sizes, cube.variables[marker], variable)
        masked.attrs, masked.encoding = variable.attrs, {"preferred_chunks": chunk_lengths(variable)}
        yield name, masked


def _where_marked(complete: int, marker: Array, values: Array) -> Array:
    marked = marker == complete
    return values if marked.all() else np.where(marked, values, np.nan)


def _with_noise(cube: xr.Dataset) -> Iterator[tuple[str, xr.Variable]]:
    """The errors that are linear in σ², which a store holds as their two terms."""
    noise = cube.variables["noise_var"].to_base_variable()
    for name, (prefix, long_name) in {"variance": ("", "variance"), **WITH_NOISE}.items():
        if (slope := cube.variables.get(f"{prefix}variance_per_noise")) is not None:
            bias = xr.Variable((), 0.0) if name == "variance" else cube.variables[f"{prefix}bias"]
            sizes = {dim: cube.sizes[dim] for dim in (*MAP, *slope.dims)}
            error = combined(_line, sizes, bias, slope, noise)
            error.attrs = {"long_name": long_name}
            error.encoding = {"preferred_chunks": chunk_lengths(slope) | {"noise_var": noise.size}}
            yield name, error


def _line(intercept: Array, slope: Array, noise: Array) -> Array:
    return intercept + noise * slope


def as_dataset(cube: Cube) -> xr.Dataset:
    """A cube to hand back or to write out."""
    return cube if isinstance(cube, xr.Dataset) else open_cube(cube)


def as_cube(cube: Cube) -> xr.Dataset:
    """A cube to analyse, which reads each small chunk once."""
    if not isinstance(cube, xr.Dataset):
        return remembering(live_cube(cube))
    return remembering(cube) if any(variable.chunks for variable in cube.variables.values()) else cube


def workflow_of(cube: xr.Dataset) -> Workflow:
    """The resolved workflow behind a cube. Nothing in it is run, and no file that it names is read."""
    if "workflow" not in cube.attrs:
        raise InputError("This dataset is not a sweep's cube. Give what `sweep.open` returns, or a selection of it.")
    return _parse_workflow(cube.attrs["workflow"])


@lru_cache(maxsize=8)
def _parse_workflow(text: str) -> Workflow:
    return Workflow.parse(json.loads(text))
