"""A table after it has been read: its inputs, labels and groups, and how its columns were encoded."""

from __future__ import annotations

import hashlib
import pickle
import reprlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.parsing.reading import Reading
from sweep.tables.encoding import Column


@dataclass(frozen=True, repr=False)
class Schema:
    """How a table's input columns were encoded, which is all that is needed to encode new rows in the same way.

    Parameters
    ----------
    columns : tuple of Column
        The name of each input column, with its categories or the value that fills its gaps.
    reading : Reading
        The options with which the table was read.

    Examples
    --------
    >>> from sweep.tables import read_table
    >>> read_table({"size": [1, 2], "colour": ["red", "blue"], "y": [3, 5]}, "y").schema
    Schema(columns=['size', 'colour'])
    """

    columns: tuple[Column, ...]
    reading: Reading

    def __repr__(self) -> str:
        return f"Schema(columns={reprlib.repr([column.name for column in self.columns])})"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The inputs and labels of a table, as `read_table` returns them.

    Parameters
    ----------
    inputs : ndarray
        A matrix over (row, column), with categories one-hot. It is float32 where every numeric column fits that type.
        For a table read with `encode=False`, it is a vector of strings or other objects.
    labels : ndarray
        Each row's target: a number, or the position of its class in `classes`.
    groups : ndarray or None
        Each row's group, as text.
    kept : ndarray of bool
        Whether each data row of the source is in this table. Only `missing="drop"` leaves rows out.
    schema : Schema
        How the input columns were encoded.
    classes : tuple of str or None
        The sorted names of the classes, or None where the labels are numbers.

    Examples
    --------
    >>> from sweep.tables import read_table
    >>> table = read_table({"size": [1, 2], "colour": ["red", "blue"], "y": [3, 5]}, "y")
    >>> table.columns
    ('size', 'colour=blue', 'colour=red')
    >>> table.labels
    array([3., 5.])
    """

    inputs: Array
    labels: Array
    groups: Array | None
    kept: Array
    schema: Schema
    classes: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        classes = "" if self.classes is None else f", classes={reprlib.repr(self.classes)}"
        return f"Table(rows={len(self.labels)}, columns={reprlib.repr(self.columns)}{classes})"

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each column of `inputs`. A one-hot column is named "column=category"."""
        return tuple(name for column in self.schema.columns for name in column.encoded_names)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 hash of the values that were read, which does not depend on how the file was saved."""
        digest = hashlib.sha256(f"{self.inputs.shape} {self.inputs.dtype.name}".encode())
        inputs = _object_digests(self.inputs) if self.inputs.dtype == object else self.inputs
        for values in (inputs, self.labels, self.kept):
            digest.update(np.ascontiguousarray(values).data)
        for names in (self.groups, self.classes):
            if names is not None:
                digest.update("\0".join(names).encode())
        return digest.hexdigest()

    @property
    def target_digest(self) -> str:
        """The SHA-256 hash of the labels alone. Two readings that share it predict the same thing on the same rows."""
        return hashlib.sha256(self.labels.tobytes() + self.kept.tobytes()).hexdigest()


def _object_digests(inputs: Array) -> Array:
    """Return a hash of each input: of its characters if it is text, and otherwise of its pickle."""
    try:
        contents = (item.encode() if isinstance(item, str) else pickle.dumps(item, protocol=5) for item in inputs)
        return np.array([hashlib.sha256(content).digest() for content in contents])
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"An input cannot be sent to workers: {error}. Give objects that can be pickled.") from None
