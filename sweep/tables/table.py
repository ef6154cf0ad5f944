"""A table as numbers: its inputs, labels and groups."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweep.arrays import Array, spans
from sweep.errors import InputError
from sweep.tables.encoding import Column, Encoder
from sweep.tables.frame import TRAINING_TABLE, Cells, Frame
from sweep.tables.options import Name, Reading
from sweep.tables.sources import Source, open_frame

MAX_GROUPS = 200
MAX_LABEL = 1e50


@dataclass(frozen=True)
class Schema:
    """What is needed to encode new rows as a table's own were."""

    columns: tuple[Column, ...]
    reading: Reading


@dataclass(frozen=True, eq=False)
class Table:
    inputs: Array
    """Over (row, column), with categories one-hot. It is float32 where every numeric column fits that."""
    labels: Array
    groups: Array | None
    """Each row's group, as text."""
    kept: Array
    """For each data row of the source, whether it is here. Only missing = "drop" leaves any out."""
    schema: Schema

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for column in self.schema.columns for name in column.encoded_names)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the contents, so that a file which is only saved in another way keeps its hash."""
        digest = hashlib.sha256(f"{self.inputs.shape} {self.inputs.dtype.name}".encode())
        for values in (self.inputs, self.labels, self.kept):
            digest.update(np.ascontiguousarray(values).data)
        digest.update("\0".join(() if self.groups is None else self.groups).encode())
        return digest.hexdigest()


def read_table(source: Source, target: Name, *, groups: Name | None = None, **options: Any) -> Table:
    """Read a CSV, TSV, Excel, Parquet, .npy or .npz file, or a DataFrame. `options` are the fields of `Reading`.

    The column `groups` stays an input unless it is ignored. Raises InputError, naming the column and row at fault.
    """
    reading = Reading(**options)
    frame = open_frame(source, [target] if groups is None else [target, groups], reading)
    label = frame.find_one("target", target)
    group = None if groups is None else frame.find_one("groups", groups)
    names = _input_names(frame, label, reading)
    encoder = Encoder(frame, [label, *names, *filter(None, [group])], reading)
    labels = encoder.numbers(label, "The target has to be numeric: correct it", MAX_LABEL).astype(float)
    encoder.note_missing(label, np.isnan(labels), fillable=False)
    declared = frame.categorical.union(frame.find("categories", reading.categories))
    columns = [encoder.add(name, name in declared) for name in names]
    members = None
    if group is not None:
        remedy = f"For groups, name a column with at most {MAX_GROUPS}"
        group_names, positions = encoder.categories(group, group in declared, MAX_GROUPS, remedy)
        members = np.where(group_names == "", "(empty)", group_names)[positions][encoder.kept]
    labels = labels[encoder.kept]
    if len(labels) < 2:
        raise InputError(f"{frame.source} has {len(labels)} usable row(s), which is too few. Give a longer table.")
    if labels.min() == labels.max():
        raise InputError(f"The target {label!r} is constant ({labels[0]:g}) in {frame.source}. Name one that varies.")
    columns = [encoder.settle(column) for column in columns]
    return Table(_matrix(encoder, columns), labels, members, encoder.kept, Schema(tuple(columns), reading))


def read_new_rows(source: Source, schema: Schema) -> Array:
    """The inputs of more rows, encoded as `schema` says. Other columns are passed over, and no row is left out."""
    return split_new_rows(source, schema)[0]


def split_new_rows(source: Source, schema: Schema) -> tuple[Array, dict[str, Cells]]:
    """What `read_new_rows` gives, and the columns that it passes over."""
    missing = "fill" if schema.reading.missing == "fill" else "refuse"
    reading = replace(schema.reading, missing=missing, sheet=None)  # type: ignore[arg-type]
    frame = open_frame(source, [column.name for column in schema.columns], reading)
    columns = [replace(column, name=frame.find_one(TRAINING_TABLE, column.name)) for column in schema.columns]
    names = dict.fromkeys(column.name for column in columns)
    encoder = Encoder(frame, list(names), reading, may_drop=False)
    for column in columns:
        encoder.add(column.name, column.levels is not None, known=True)
    return _matrix(encoder, columns), {name: cells for name, cells in frame.columns.items() if name not in names}


def _input_names(frame: Frame, label: str, reading: Reading) -> list[str]:
    if reading.inputs is not None and label in frame.find("inputs", reading.inputs):
        raise InputError(f"inputs has the target, {label!r}. Take it out.")
    default = frame.default_inputs or list(frame.columns)
    chosen = default if reading.inputs is None else frame.find("inputs", reading.inputs)
    left_out = {label, *frame.find("ignore", reading.ignore)}
    if not (names := [name for name in chosen if name not in left_out]):
        raise InputError(f"{frame.source} has no input column beside the target {label!r}. Give it one.")
    if reading.inputs is None and (unnamed := frame.unnamed.intersection(names)):
        raise InputError(
            f"{frame.source}: {min(unnamed)} has values but no name. Name it in the header, or leave it out with "
            f'ignore = ["{min(unnamed)}"].'
        )
    return names


def _matrix(encoder: Encoder, columns: Sequence[Column]) -> Array:
    rows, dtype = np.flatnonzero(encoder.kept), encoder.dtype(columns)
    sources = [encoder.encoded(column) for column in columns]
    starts = np.cumsum([0, *(len(column.encoded_names) for column in columns)])
    matrix = np.zeros((len(rows), starts[-1]), dtype)
    # A block at a time, since the columns of a matrix share their cache lines.
    for block in spans(len(rows), 2048):
        part, at = matrix[block], block if encoder.kept.all() else rows[block]
        for column, values, start in zip(columns, sources, starts, strict=False):
            if column.levels is None:
                part[:, start] = values[at]
            else:
                part[np.arange(len(part)), start + values[at]] = 1
    return matrix
