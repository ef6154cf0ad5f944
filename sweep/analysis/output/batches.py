"""A dataset as rows, a bounded number at a time, and those rows as text."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from sweep.analysis.engine.lazy import regions, tile
from sweep.store.variables import MAP

BATCH_ROWS, READ_VALUES = 2**17, 2**23


def batches(data: xr.Dataset) -> Iterator[pa.Table]:
    """One row for each point of the dataset, with its coordinates and then its variables. NaN becomes null."""
    sizes = row_order(data)
    if 0 in sizes.values():
        yield _table(data, sizes)
        return
    for region in _reads(data, sizes):
        piece = data.isel(region).compute()
        for part in regions(row_order(piece), BATCH_ROWS):
            yield _table(rows := piece.isel(part), row_order(rows))


def row_order(data: xr.Dataset) -> dict[Any, int]:
    return {dim: data.sizes[dim] for dim in dict.fromkeys([*MAP, *data.dims]) if dim in data.dims}


def _reads(data: xr.Dataset, sizes: Mapping[Any, int]) -> Iterator[dict[Any, slice]]:
    """Regions in the order of the rows, unless that would read each stored chunk many times over."""
    chunked = {dim: max(chunks) for v in data.variables.values() for dim, chunks in v.chunksizes.items()}
    rows = READ_VALUES // max(len(data.data_vars), 4)
    if not chunked or prod(sizes.values()) <= rows * sizes.get("kernel", 1):
        return regions(sizes, rows if chunked else BATCH_ROWS)
    steps = {dim: chunked.get(dim, 1) for dim in sizes} | {"noise_var": 1}
    for dim in (dim for dim in ("noise_var", "trial") if dim in sizes):
        steps[dim] = min(steps[dim] * max(rows // prod(steps.values()), 1), sizes[dim])
    return tile(sizes, [steps[dim] for dim in sizes])


def _table(data: xr.Dataset, sizes: Mapping[Any, int]) -> pa.Table:
    columns = {}
    for name in dict.fromkeys([*(axis for axis in MAP if axis in data.coords), *data.coords, *data.data_vars]):
        variable = data.variables[name]
        if "flag_meanings" in variable.attrs:
            labels, codes = variable.attrs["flag_meanings"].split(), variable
        elif variable.dtype.kind in "OUT":
            labels = variable.values.ravel().tolist()
            codes = xr.Variable(variable.dims, np.arange(variable.size).reshape(variable.shape))
        else:
            columns[name] = pa.array(variable.set_dims(sizes).values.ravel(), from_pandas=True)
            continue
        columns[name] = pa.array(labels, pa.string()).take(codes.set_dims(sizes).values.ravel())
    return pa.table(columns)
