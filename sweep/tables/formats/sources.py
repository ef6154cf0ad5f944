"""Opens a table of any kind, and reads those whose columns have types: arrays, DataFrames and Parquet files."""

import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from sweep.errors import InputError
from sweep.parsing.reading import Name, Reading
from sweep.paths import locate
from sweep.tables.formats.sheets import read_delimited, read_workbook
from sweep.tables.frame import Frame

TableSource = Any
"""A path, a pandas DataFrame, a matrix, or a mapping from names to arrays."""


def open_frame(source: TableSource, wanted: Sequence[Name], reading: Reading) -> Frame:
    """Return the columns of `source`. `wanted` are names that it should have, which tell its header from a title."""
    if isinstance(source, np.ndarray):
        return _from_matrix("The matrix", source)
    if isinstance(source, Mapping):
        return _from_arrays("The table", source)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _from_dataframe(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} is not a table. Give a file's path, or a pandas DataFrame.")
    path = locate(source)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        path.open("rb").close()
        if suffix not in READERS:
            raise InputError(f"{path.name} is not a kind of table that can be read. Give one of {', '.join(READERS)}.")
        return READERS[suffix](path, wanted, reading)
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException, CalamineError) as error:
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError | NotADirectoryError):
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        cause = "it holds pickled objects, or no array" if "pickle" in str(error) else str(error).split("\n")[0][:200]
        raise InputError(f"{path.name} is not a readable {suffix} file: {cause.rstrip('.')}. Save it again.") from None


def _read_numpy(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    loaded = np.load(path, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        frame = _from_matrix(path.name, loaded)
    else:
        with loaded:
            frame = _from_arrays(path.name, loaded)
    # Embeddings are often saved apart from their labels.
    for name in dict.fromkeys(map(str, wanted)):
        if name.lower().endswith(".npy"):
            frame.default_inputs = frame.default_inputs or list(frame.columns)
            _add_array(frame, name, np.load(path.parent / name, allow_pickle=False))
    return frame


def _read_parquet(path: Path, wanted: Sequence[Name], reading: Reading) -> Frame:
    from pyarrow import parquet

    table = parquet.ParquetFile(path).read()
    frame = Frame(path.name)
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if not name.startswith("__index_level_"):
            _add_arrow(frame, name.strip(), cells.combine_chunks())
    return frame


READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", ".data"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".npy", ".npz"], _read_numpy),
}


def _from_matrix(source: str, matrix: Any) -> Frame:
    if matrix.dtype.names:
        return _from_arrays(source, {name: matrix[name] for name in matrix.dtype.names})
    if matrix.ndim != 2:
        raise InputError(f"{source} has shape {matrix.shape}. Give a matrix, with one row for each example.")
    return _from_arrays(source, {str(position): column for position, column in enumerate(matrix.T)})


def _from_arrays(source: str, arrays: Mapping[Any, Any]) -> Frame:
    frame = Frame(source)
    for name, given in arrays.items():
        try:
            values = given.astype(float).filled(np.nan) if np.ma.is_masked(given) else np.asarray(given)
        except ValueError:
            raise InputError(f"{source}: the rows of {name!r} differ in length. Make them match.") from None
        if values.ndim and values.size:
            _add_array(frame, str(name), values)
    frame.default_inputs = [column for columns in frame.matrices.values() for column in columns] or None
    return frame


def _from_dataframe(table: Any) -> Frame:
    frame = Frame("The DataFrame")
    for label, series in table.items():
        name = str(label).strip()
        if series.dtype.name == "category":
            frame.categorical.add(name)
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
            frame.add(name, series.to_numpy())
            continue
        objects = series.astype(object).to_numpy()
        try:
            cells = pa.array(objects, from_pandas=True)
            is_text = pa.types.is_string(cells.type)
        except (pa.ArrowException, OverflowError):
            cells = pa.array(["" if gap else str(cell) for cell, gap in zip(series, series.isna(), strict=True)])
            is_text = False
        if not is_text:
            frame.objects[name] = objects
        _add_arrow(frame, name, cells)
    return frame


def _add_array(frame: Frame, name: str, values: Any) -> None:
    """Add a NumPy vector to `frame` as one column, or a matrix as several."""
    if values.ndim > 1 and values.size > len(values):
        matrix = values.reshape(len(values), -1)
        frame.matrices[name] = [f"{name}[{position}]" for position in range(matrix.shape[1])]
        for part, column in zip(frame.matrices[name], matrix.T, strict=True):
            _add_array(frame, part, column)
    elif values.dtype.kind in "biuf":
        frame.add(name, values.reshape(-1))
    else:
        if values.dtype == object and not all(isinstance(cell, str | None) for cell in values.flat):
            frame.objects[name] = values.ravel()
        values = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
        _add_arrow(frame, name, pa.array(["" if cell is None else str(cell) for cell in values.ravel()]))


def _add_arrow(frame: Frame, name: str, cells: Any) -> None:
    """Add an Arrow column to `frame` as numbers or text, or as a matrix if it holds lists of one length."""
    if pa.types.is_dictionary(cells.type):
        frame.categorical.add(name)
        cells = cells.dictionary_decode()
    if isinstance(cells, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray) and len(cells):
        lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
        values = cells.flatten().to_numpy(zero_copy_only=False)
        if lengths[0] and (lengths == lengths[0]).all() and values.dtype.kind in "biuf":
            return _add_array(frame, name, values.reshape(len(cells), -1))
    if pa.types.is_boolean(cells.type):
        frame.boolean.add(name)
        cells = cells.cast(pa.int8())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return frame.add(name, cells.to_numpy(zero_copy_only=False))
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())
    return frame.add(name, pc.utf8_trim_whitespace(cells.fill_null("")))
