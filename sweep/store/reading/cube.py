"""Opening a store as an xarray Dataset, which is called a cube."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from uuid import uuid4

import numpy as np
import xarray as xr

from sweep.arrays import Array, as_slice
from sweep.errors import InputError
from sweep.problems.spec import error_words
from sweep.store.arrays import Region, Store
from sweep.store.integrity import read_exported, read_finished
from sweep.store.layout import Layout
from sweep.store.metadata import EXPORTED, layout_from, parse_workflow
from sweep.store.reading.caching import chunk_lengths, with_cache
from sweep.store.reading.lazy import Positions, combined, deferred
from sweep.store.storage.faults import explained
from sweep.store.storage.location import Location, StoreSource
from sweep.store.variables import AXIS_NAMES, MAP, MARKERS, NOISY_ERRORS, TEXT_AXES, VARIABLES
from sweep.workflow.grid import AXES
from sweep.workflow.schema import Workflow

Cube = xr.Dataset | StoreSource
"""The argument of an analysis: a dataset from `open_cube`, any selection of one, or a store's path."""


def open_cube(store: StoreSource) -> xr.Dataset:
    """Open a sweep's results as a lazy xarray dataset, which the manual calls a cube.

    Its axes are sorted, and only finished cells show numbers, so it is safe to open a store while a sweep is running.

    Parameters
    ----------
    store : str or path
        The folder or ``s3://`` URL of a store that `sweep.run` wrote, or of a ``.zarr`` copy from `sweep.export`.

    Returns
    -------
    xarray.Dataset
        Every stored variable, backed by Dask and read only when its values are asked for. The main ones are:

        - `risk`, the exact test error without the label noise, over (kernel, M, N, ridge, noise_var, trial).
        - `bias` and `variance`, whose sum is the risk.
        - `train_error`, the mean squared error on the noisy training labels.
        - `status`, the state of each cell, with the codes of `sweep.Status`.
        - `risk_median`, `risk_mean`, `risk_q25`, `risk_q75` and `risk_std`, which summarise the trials.
        - For a table, `unseen_error` and `holdout_error`, and with groups `group_error` and `unseen_group_error`.
        - For classes, every error is an error rate, and `confusion` and `unseen_confusion` count the predictions.

        Each variable's `long_name` attribute describes it, and `docs/store.md` lists them all.

    Raises
    ------
    InputError
        If `store` is not a sweep's store. Reading values later raises it too, where a chunk is lost or damaged.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr")
    >>> cube.risk.dims
    ('kernel', 'M', 'N', 'ridge', 'noise_var', 'trial')
    >>> cube.risk.sel(kernel="ntk", M=7, N=256, ridge=1e-3, noise_var=0.05).shape
    (20,)
    """
    cube = live_cube(store)
    token = uuid4().hex
    for name in list(cube.data_vars):
        variable = cube.variables[name]
        variable.data = variable.chunk(chunk_lengths(variable), name=f"{name}-{token}").data
    return cube


def live_cube(store: StoreSource) -> xr.Dataset:
    """Open a store as `open_cube` does, but without Dask, which takes several times as long to read a small chunk."""
    location = Location.of(store)
    cube = _stored_cube(Store(location))
    cube = cube.isel(
        {axis: np.argsort(cube[axis].values) for axis in AXES if not cube.indexes[axis].is_monotonic_increasing}
    )
    cube = cube.assign(dict(_noisy_errors(cube)))
    kernels = [workflow_of(cube).kernels[label] for label in cube.kernel.values]
    for parameter in {name: None for spec in kernels for name in spec.swept}:
        is_text = any(isinstance(spec.swept.get(parameter), str) for spec in kernels)
        found = [spec.swept.get(parameter, "" if is_text else np.nan) for spec in kernels]
        values = np.array(found, object if is_text else None)
        cube.coords[parameter] = ("kernel", values, {"long_name": parameter.replace("_", " ")})
    cube.encoding["source"] = location.url
    return cube


def _stored_cube(store: Store) -> xr.Dataset:
    """Return the store's arrays in stored order. They show only finished values, and raise where values are lost."""
    layout = store.layout
    # An axis whose chunk is lost would read as zeros, so a store's axes come from its root.
    axes = {} if store.is_copy else layout.coordinates
    with explained(store.location):
        cube = xr.open_dataset(xr.backends.ZarrStore(store.group, mode="r"), cache=False, drop_variables=list(axes))
    cube = cube.assign_coords({axis: (axis, np.array(axes[axis]), {"long_name": AXIS_NAMES[axis]}) for axis in axes})
    for axis in set(TEXT_AXES) & set(cube.coords):
        cube.coords[axis] = (cube[axis].dims, cube[axis].values.astype(object), cube[axis].attrs)
    cube.attrs.pop(EXPORTED, None)
    if store.is_export:
        return cube.assign({name: _read_by(read_exported, store, name, cube) for name in layout.variables})
    if store.is_copy:
        return cube
    values = [name for name in layout.variables if name not in MARKERS]
    return cube.assign({name: _read_by(read_finished, store, name, cube) for name in values})


def _read_by(read: Callable[[Store, str, Region], Array], store: Store, name: str, cube: xr.Dataset) -> xr.Variable:
    """Return one of the cube's variables, with its values taken from `read` when they are asked for."""
    stored = cube.variables[name]
    variable = deferred(stored.sizes, stored.dtype, partial(_read_at, read, store, name))
    variable.attrs, variable.encoding = stored.attrs, {"preferred_chunks": chunk_lengths(stored)}
    return variable


def _read_at(read: Callable[[Store, str, Region], Array], store: Store, name: str, positions: Positions) -> Array:
    return read(store, name, dict(zip(VARIABLES[name].dims, map(as_slice, positions), strict=True)))


def _noisy_errors(cube: xr.Dataset) -> Iterator[tuple[str, xr.Variable]]:
    """Yield each error that is linear in the noise variance σ², and whose two terms the store has, with its name."""
    noise = cube.variables["noise_var"].to_base_variable()
    have_classes = {spec.classifier is not None for spec in workflow_of(cube).kernels.values()}
    for name, declared in NOISY_ERRORS.items():
        if declared.variance_per_noise in cube.variables:
            slope = cube.variables[declared.variance_per_noise]
            sizes = {dim: cube.sizes[dim] for dim in (*MAP, *slope.dims)}
            if declared.bias is None:
                error = combined(np.multiply, sizes, slope, noise)
            else:
                error = combined(_line, sizes, cube.variables[declared.bias], slope, noise)
            error.attrs = {"long_name": error_words(have_classes, declared.long_name)}
            error.encoding = {"preferred_chunks": chunk_lengths(slope) | {"noise_var": noise.size}}
            yield name, error


def _line(intercept: Array, slope: Array, noise: Array) -> Array:
    # For classes the slope is NaN, since they take no added noise, and the error without it still stands.
    return intercept + np.where(noise == 0, 0.0, noise * slope)


def as_dataset(cube: Cube) -> xr.Dataset:
    """Return a dataset that is fit to give to the user or to write out, opening the store if `cube` is a path."""
    return cube if isinstance(cube, xr.Dataset) else open_cube(cube)


def as_cube(cube: Cube) -> xr.Dataset:
    """Return a dataset that is fit to analyse, because it reads each small chunk only once."""
    if not isinstance(cube, xr.Dataset):
        return with_cache(live_cube(cube))
    return with_cache(cube) if any(variable.chunks for variable in cube.variables.values()) else cube


def workflow_of(cube: xr.Dataset) -> Workflow:
    """Return the resolved workflow behind a cube. Nothing in it is run, and no file that it names is read."""
    if "workflow" not in cube.attrs:
        raise InputError("This dataset is not a sweep's cube. Give what `sweep.open` returns, or a selection of it.")
    return parse_workflow(cube.attrs["workflow"])


def layout_of(cube: xr.Dataset) -> Layout:
    """Return the layout of the store that a cube, or any selection of one, comes from."""
    workflow_of(cube)
    return layout_from(cube.attrs, list(map(str, cube.variables)))
