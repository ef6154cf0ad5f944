"""The function that reads a table to train on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.parsing.reading import Name, Reading, setting
from sweep.tables.description import column_notices
from sweep.tables.encoding import Cells, Encoder
from sweep.tables.extra_rows import ExtraRows
from sweep.tables.formats.sources import TableSource, open_frame
from sweep.tables.frame import Frame, Request
from sweep.tables.gaps import Gaps
from sweep.tables.labels import LearningTask, SideKind, fit_target, read_groups, read_side, read_target
from sweep.tables.matrix import column_starts, input_matrix
from sweep.tables.refusal import Refusal
from sweep.tables.schema import Column, Schema
from sweep.tables.table import Table


def read_table(
    source: TableSource,
    target: Name,
    *,
    groups: Name | None = None,
    task: LearningTask = "regression",
    encode: bool = True,
    side: Mapping[str, tuple[Name, SideKind]] | None = None,
    **options: Any,
) -> Table:
    """Read a table's inputs and labels.

    Parameters
    ----------
    source : path, DataFrame, dict of arrays or matrix
        The table. A file may be text, a workbook, Parquet, NumPy, ARFF or libsvm.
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
    side : dict, optional
        Columns to read that are not inputs, each under the name of its purpose, as a column and a kind. A "label" is
        read as text, a "number" as a number, and a "time" as a number or a date. A row that lacks one is treated like
        a row that lacks its target.
    **options
        The options for reading, which `Reading` describes.

    Returns
    -------
    Table
        The inputs, labels and groups of the rows.

    Raises
    ------
    InputError
        If a cell cannot be read, or could mean two things. The message lists every such column, with a row.

    Examples
    --------
    >>> from sweep.tables import read_table
    >>> pets = {"weight": [4, 30, 5], "kind": ["cat", "dog", "cat"]}
    >>> read_table(pets, "weight")
    Table(rows=3, columns=('kind=cat', 'kind=dog'))
    >>> table = read_table(pets, "kind", task="auto")
    >>> table.labels, table.classes
    (array([0, 1, 0]), ('cat', 'dog'))
    >>> visits = {"day": ["1970-01-02", "1970-02-01"], "dose": [1, 2], "y": [3, 5]}
    >>> read_table(visits, "y", side={"time": ("day", "time")}).side
    {'time': array([ 1., 31.])}
    """
    reading, side = Reading(**options), side or {}
    named = {"target": target} | ({} if groups is None else {"groups": groups})
    named |= {purpose: name for purpose, (name, _) in side.items()}
    whole = open_frame(source, Request(list(named.values()), reading))
    roles = _Roles.find(whole, named, reading)
    used = list(dict.fromkeys([*roles.named.values(), *(roles.inputs if encode else ())]))
    whole.check_lengths([*used, *roles.inputs])
    extra = ExtraRows(whole, used, reading.decimal, roles.declared)
    frame = whole if extra.is_example.all() else whole.take(np.flatnonzero(extra.is_example))

    refusal = Refusal(frame.source)
    encoder = Encoder(frame, used, reading, refusal)
    with refusal.gathering():
        read = read_target(encoder, roles.named["target"], task, roles.named["target"] in roles.declared)
    inputs = _read_inputs(encoder, roles, encode)
    members, others = None, {}
    if groups is not None:
        with refusal.gathering():
            members = read_groups(encoder, roles.named["groups"], roles.named["groups"] in roles.declared)
    for purpose, (_, kind) in side.items():
        with refusal.gathering():
            others[purpose] = read_side(encoder, purpose, roles.named[purpose], kind)
    notices = [*frame.notices, *extra.notices, *encoder.settle_missing()]
    refusal.raise_if_any(len(roles.inputs))

    target_column, labels = fit_target(encoder, *read)
    columns, values = zip(*(encoder.fit(column, cells) for column, cells in inputs), strict=True)
    matrix = input_matrix(frame.source, columns, values, encoder.kept)
    columns, gaps = _fill(columns, matrix) if encode else (columns, Gaps())
    kept = extra.is_example.copy()
    kept[kept] = encoder.kept
    schema = Schema(
        columns,
        target_column,
        reading,
        separator=frame.separator,
        units={column.name: extra.units.get(column.name, "") for column in columns} if extra.units else {},
        width=len(frame.columns) if frame.is_positional else None,
        side={purpose: column for purpose, (column, _) in others.items()},
    )
    return Table(
        matrix,
        labels,
        None if members is None else members[encoder.kept],
        kept,
        schema,
        gaps=gaps,
        side={purpose: cells[encoder.kept] for purpose, (_, cells) in others.items()},
        source=frame.source,
        ignored=roles.ignored,
        notices=(*notices, *column_notices(columns, values, encoder.kept)),
        groups_column=roles.named.get("groups"),
    )


@dataclass(frozen=True)
class _Roles:
    """The columns of a frame that the options mean."""

    named: dict[str, str]
    """The column of the target, of the groups, and of each side column's purpose."""
    inputs: list[str]
    declared: set[str]
    """The columns that the user, or their own type, made categories."""
    ignored: tuple[str, ...]

    @classmethod
    def find(cls, frame: Frame, named: Mapping[str, Name], reading: Reading) -> Self:
        refusal, found = Refusal(frame.source), {}
        for key, name in named.items():
            with refusal.gathering():
                found[key] = frame.find_one(key, name)
        lists: dict[str, list[str]] = {"inputs": [], "ignore": [], "categories": []}
        for key, columns in lists.items():
            for name in getattr(reading, key) or ():
                with refusal.gathering():
                    columns += frame.find(key, [name])
        refusal.raise_if_any()
        target = found["target"]
        for key, name in found.items():
            if key != "groups" and name in lists["inputs"]:
                raise InputError(f"inputs has the {key} column, {name!r}. Take it out.")
            if key not in ("groups", "target") and name == target:
                raise InputError(f"{key} names the target, {target!r}. Name another column.")
        default = frame.default_inputs or [name for name in frame.columns if name not in frame.index]
        left_out = {*lists["ignore"], *(name for key, name in found.items() if key != "groups")}
        chosen = default if reading.inputs is None else dict.fromkeys(lists["inputs"])
        inputs = [name for name in chosen if name not in left_out]
        if not inputs:
            raise InputError(f"{frame.source} has no input column beside the target {target!r}. Give it one.")
        unused = frame.columns.keys() - {*inputs, *found.values()}
        ignored = [f"{name} (the index)" if name in frame.index else name for name in frame.columns if name in unused]
        return cls(found, inputs, frame.categorical.union(lists["categories"]), tuple(ignored))


def _read_inputs(encoder: Encoder, roles: _Roles, encode: bool) -> list[tuple[Column, Cells]]:
    """Read the input columns, and add their problems to the encoder's refusal."""
    frame, inputs = encoder.frame, []
    for name in roles.inputs if encode else [frame.only_input(roles.inputs)]:
        with encoder.refusal.gathering(ignorable=name):
            if name in frame.unnamed and encoder.reading.inputs is None:
                raise InputError(
                    f"{frame.source}: {name} has values but no name. Name it in the header, or leave it out with "
                    f"{setting('ignore', [name])}."
                )
            declared, is_only = name in roles.declared, len(roles.inputs) == 1
            inputs.append(encoder.input(name, declared, is_only) if encode else encoder.unencoded(name))
    return inputs


def _fill(columns: Sequence[Column], matrix: Array) -> tuple[tuple[Column, ...], Gaps]:
    """Fill the gaps of `matrix` with their columns' means. Return the columns with those means, and the gaps."""
    means, gaps = matrix.mean(axis=0, dtype=float), {}
    for start in np.flatnonzero(np.isnan(means)).tolist():
        values = np.ascontiguousarray(matrix[:, start])
        gaps[start] = np.flatnonzero(np.isnan(values))
        means[start] = np.nanmean(values, dtype=float) if len(gaps[start]) < len(values) else 0.0
        matrix[gaps[start], start] = means[start]
    pairs = zip(columns, means[column_starts(columns)[:-1]].tolist(), strict=True)
    return tuple(column if column.levels else replace(column, fill=mean) for column, mean in pairs), Gaps(gaps)
