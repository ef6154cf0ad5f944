"""The functions that read a table to train on, and new rows to predict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.arrays import Array, spans
from sweep.errors import InputError
from sweep.parsing.reading import Name, Reading
from sweep.tables.encoding import Column, Encoder
from sweep.tables.formats.sources import TableSource, open_frame
from sweep.tables.frame import TRAINING_TABLE, ColumnCells, Frame
from sweep.tables.labels import LearningTask, TargetColumn
from sweep.tables.table import Schema, Table

MAX_GROUPS = 200


def read_table(
    source: TableSource,
    target: Name,
    *,
    groups: Name | None = None,
    task: LearningTask = "regression",
    encode: bool = True,
    **options: Any,
) -> Table:
    """Read a table's inputs and labels.

    Parameters
    ----------
    source : path, DataFrame, dict of arrays or matrix
        The table. A file may be CSV, TSV, Excel, Parquet, .npy or .npz.
    target : str or int
        The column to predict.
    groups : str or int, optional
        A column that puts the rows into groups. It stays an input unless it is ignored.
    task : {"regression", "classification", "auto"}
        Whether the target is read as numbers or as classes. "auto" gives classes where it is text, true and false,
        categorical, or listed in `categories`.
    encode : bool
        Whether to encode the inputs as a matrix of numbers. If not, there must be one input column, whose text or
        objects are kept as they are.
    **options
        The options for reading, which `Reading` describes.

    Returns
    -------
    Table
        The inputs, labels and groups of the rows.

    Raises
    ------
    InputError
        If a cell cannot be read, or could mean two things. The message names its column and row.

    Examples
    --------
    >>> from sweep.tables import read_table
    >>> pets = {"weight": [4, 30, 5], "kind": ["cat", "dog", "cat"]}
    >>> read_table(pets, "weight")
    Table(rows=3, columns=('kind=cat', 'kind=dog'))
    >>> table = read_table(pets, "kind", task="auto")
    >>> table.labels, table.classes
    (array([0, 1, 0]), ('cat', 'dog'))
    """
    reading = Reading(**options)
    frame = open_frame(source, [target] if groups is None else [target, groups], reading)
    target_name = frame.find_one("target", target)
    group_name = None if groups is None else frame.find_one("groups", groups)
    names = _input_names(frame, target_name, reading)
    parsed = [target_name, *names] if encode else [target_name]
    if group_name is not None:
        parsed.append(group_name)
    encoder = Encoder(frame, parsed, reading)
    declared = frame.categorical.union(frame.find("categories", reading.categories))
    target_column = TargetColumn(encoder, target_name, task, target_name in declared)
    if encode:
        columns = [encoder.add(name, name in declared) for name in names]
    else:
        columns = [encoder.add_unencoded(_only_input(frame, names))]
    members = None
    if group_name is not None:
        remedy = f"For groups, name a column with at most {MAX_GROUPS}"
        group_names, positions = encoder.categories(group_name, group_name in declared, MAX_GROUPS, remedy)
        members = np.where(group_names == "", "(empty)", group_names)[positions][encoder.kept]
    labels, classes = target_column.labels()
    columns = [encoder.fit(column) for column in columns]
    return Table(_inputs(encoder, columns), labels, members, encoder.kept, Schema(tuple(columns), reading), classes)


def read_new_rows(source: TableSource, schema: Schema) -> Array:
    """Read the inputs of new rows, encoded as those of the training table were.

    Parameters
    ----------
    source : path, DataFrame, dict of arrays or matrix
        The new rows. Their columns are found by name, and other columns are ignored.
    schema : Schema
        The `schema` of the training table.

    Returns
    -------
    ndarray
        The inputs of every row, in order. No row is dropped.

    Examples
    --------
    >>> from sweep.tables import read_new_rows, read_table
    >>> table = read_table({"kind": ["cat", "dog"], "weight": [4, 30]}, "weight")
    >>> read_new_rows({"kind": ["dog"]}, table.schema)
    array([[0., 1.]])
    """
    return split_new_rows(source, schema)[0]


def split_new_rows(source: TableSource, schema: Schema) -> tuple[Array, dict[str, ColumnCells]]:
    """Read new rows, and separate their inputs from their other columns.

    Parameters
    ----------
    source : path, DataFrame, dict of arrays or matrix
        The new rows. Their columns are found by name.
    schema : Schema
        The `schema` of the training table.

    Returns
    -------
    inputs : ndarray
        The encoded inputs, as `read_new_rows` returns them.
    others : dict
        The cells of each column that is not an input, by name.

    Examples
    --------
    >>> from sweep.tables import read_table, split_new_rows
    >>> table = read_table({"kind": ["cat", "dog"], "weight": [4, 30]}, "weight")
    >>> split_new_rows({"id": [7], "kind": ["dog"]}, table.schema)
    (array([[0., 1.]]), {'id': array([7])})
    """
    reading = replace(schema.reading, sheet=None)
    if reading.missing == "drop":
        reading = replace(reading, missing="refuse")
    frame = open_frame(source, [column.name for column in schema.columns], reading)
    if schema.columns[0].is_encoded:
        columns = [replace(column, name=frame.find_one(TRAINING_TABLE, column.name)) for column in schema.columns]
        names = [column.name for column in columns]
        encoder = Encoder(frame, list(dict.fromkeys(names)), reading, may_drop=False)
        for column in columns:
            encoder.add(column.name, column.levels is not None, known=True)
    else:
        names = frame.find(TRAINING_TABLE, [schema.columns[0].name])
        encoder = Encoder(frame, names, reading, may_drop=False)
        columns = [encoder.add_unencoded(_only_input(frame, names))]
    input_names = set(names)
    return _inputs(encoder, columns), {name: cells for name, cells in frame.columns.items() if name not in input_names}


def _input_names(frame: Frame, target: str, reading: Reading) -> list[str]:
    """Return the names of the input columns, as the options `inputs` and `ignore` choose them."""
    if reading.inputs is not None and target in frame.find("inputs", reading.inputs):
        raise InputError(f"inputs has the target, {target!r}. Take it out.")
    default = frame.default_inputs or list(frame.columns)
    chosen = default if reading.inputs is None else frame.find("inputs", reading.inputs)
    left_out = {target, *frame.find("ignore", reading.ignore)}
    names = [name for name in chosen if name not in left_out]
    if not names:
        raise InputError(f"{frame.source} has no input column beside the target {target!r}. Give it one.")
    unnamed = frame.unnamed.intersection(names)
    if reading.inputs is None and unnamed:
        raise InputError(
            f"{frame.source}: {min(unnamed)} has values but no name. Name it in the header, or leave it out with "
            f'ignore = ["{min(unnamed)}"].'
        )
    return names


def _only_input(frame: Frame, names: list[str]) -> str:
    """Return the name of the one input column of a table that is not encoded."""
    for name in frame.objects:
        # A column of lists that happen to have one length was opened as a matrix.
        if frame.matrices.get(name) == names:
            return name
    if len(names) > 1:
        raise InputError(
            f"{frame.source} has {len(names)} input columns, and a kernel on text or objects takes one. Choose it, as "
            f'with inputs = ["{names[0]}"].'
        )
    return names[0]


def _inputs(encoder: Encoder, columns: Sequence[Column]) -> Array:
    """Return the inputs of the rows that were kept: the encoded matrix, or else the one column as it is."""
    if not columns[0].is_encoded:
        return encoder.frame.as_objects(columns[0].name)[encoder.kept]
    rows, dtype = np.flatnonzero(encoder.kept), encoder.dtype(columns)
    sources = [encoder.encoded(column) for column in columns]
    starts = np.cumsum([0, *(len(column.encoded_names) for column in columns)])
    matrix = np.zeros((len(rows), starts[-1]), dtype)
    # Filling a block of rows at a time keeps it in the processor's cache while every column is written.
    for block in spans(len(rows), 2048):
        part = matrix[block]
        at = block if encoder.kept.all() else rows[block]
        for column, values, start in zip(columns, sources, starts, strict=False):
            if column.levels is None:
                part[:, start] = values[at]
            else:
                part[np.arange(len(part)), start + values[at]] = 1
    return matrix
