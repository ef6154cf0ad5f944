"""A dataset as rows of a table, a bounded number at a time."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from sweep.analysis.engine.lazy import regions, tile
from sweep.store.variables import MAP

BATCH_ROWS, READ_VALUES = 2**17, 2**23
"""The most rows in one batch, and the most values that are read at once."""


def batches(data: xr.Dataset) -> Iterator[pa.Table]:
    """Yield tables with a row for each point of the dataset: its coordinates, then its variables. NaN becomes null."""
    sizes = row_order(data)
    if 0 in sizes.values():
        yield _table(data, sizes)
        return
    for region in _regions_to_read(data, sizes):
        piece = data.isel(region).compute()
        for part in regions(row_order(piece), BATCH_ROWS):
            rows = piece.isel(part)
            yield _table(rows, row_order(rows))


def row_order(data: xr.Dataset) -> dict[Any, int]:
    """Return the dataset's sizes in the order by which rows are sorted: the grid's axes first."""
    return {dim: data.sizes[dim] for dim in dict.fromkeys([*MAP, *data.dims]) if dim in data.dims}


def _regions_to_read(data: xr.Dataset, sizes: Mapping[Any, int]) -> Iterator[dict[Any, slice]]:
    """Cut the dataset into regions to read. They keep the rows' order, unless that would read each chunk many times."""
    chunked = {dim: max(chunks) for v in data.variables.values() for dim, chunks in v.chunksizes.items()}
    rows = READ_VALUES // max(len(data.data_vars), 4)
    if not chunked or prod(sizes.values()) <= rows * sizes.get("kernel", 1):
        return regions(sizes, rows if chunked else BATCH_ROWS)
    steps = {dim: chunked.get(dim, 1) for dim in sizes} | {"noise_var": 1}
    for dim in ("noise_var", "trial"):
        if dim in sizes:
            steps[dim] = min(steps[dim] * max(rows // prod(steps.values()), 1), sizes[dim])
    return tile(sizes, [steps[dim] for dim in sizes])


def _table(data: xr.Dataset, sizes: Mapping[Any, int]) -> pa.Table:
    """Return a loaded dataset as one table. A variable of codes, such as the status, is written as their names."""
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
