"""Reads the columns of a table that are not inputs: its target, as numbers or classes, and its side columns."""

from typing import Literal, get_args

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, suggest
from sweep.parsing.reading import setting
from sweep.tables.columns.categories import Categories
from sweep.tables.encoding import Cells, Encoder
from sweep.tables.schema import Column

LearningTask = Literal["regression", "classification", "auto"]
SideKind = Literal["label", "number", "time"]
MAX_LABEL = 1e50
MAX_CLASSES = 1000
MAX_GROUPS = 200


def read_target(encoder: Encoder, name: str, task: LearningTask, declared: bool) -> tuple[Column, Cells]:
    """Read the target. `declared` says whether the user or the column's own type made it categorical."""
    if task not in get_args(LearningTask):
        raise InputError(f"task = {task!r} is unknown. {suggest(task, get_args(LearningTask))}.")
    is_boolean = task != "regression" and encoder.parser.is_boolean(name)
    if not is_boolean and (task == "classification" or (task == "auto" and (declared or encoder.parser.is_text(name)))):
        remedy = f"As classes, a target may have at most {MAX_CLASSES:,}: name another column"
        return Column(name), encoder.categories(name, declared, MAX_CLASSES, remedy, fillable=False)
    remedy = "The target has to be numeric: correct it"
    if encoder.parser.is_text(name):
        remedy += f", or add {setting('task', 'classification')} to predict it as classes"
    column, values = encoder.numbers(name, remedy, MAX_LABEL)
    encoder.note_missing(name, np.isnan(values), fillable=False)
    if is_boolean:
        return Column(name), Categories(np.array(["false", "true"], object), (values == 1).astype(int))
    return column, values.astype(float)


def fit_target(encoder: Encoder, column: Column, cells: Cells) -> tuple[Column, Array]:
    """Return the target with its classes, and the labels of the rows that were kept, which must vary."""
    source, rows = encoder.frame.source, np.count_nonzero(encoder.kept)
    if rows < 2:
        option = ', or set missing = "fill"' if encoder.reading.missing == "drop" and not encoder.kept.all() else ""
        raise InputError(f"{source} has {rows} usable row(s), which is too few. Give a longer table{option}.")
    column, values = encoder.fit(column, cells)
    labels = values[encoder.kept]
    if labels.min() == labels.max():
        shown = repr(column.levels[0]) if column.levels else f"{labels[0]:g}"
        raise InputError(f"The target {column.name!r} is constant ({shown}) in {source}. Name one that varies.")
    return column, labels


def read_groups(encoder: Encoder, name: str, declared: bool) -> Array:
    """Return the name of each row's group."""
    groups = encoder.categories(name, declared, MAX_GROUPS, f"For groups, name a column with at most {MAX_GROUPS}")
    return group_names(groups)


def group_names(groups: Categories) -> Array:
    """Return each row's category as text that is never empty."""
    return np.where(groups.names == "", "(empty)", groups.names)[groups.positions]


def read_side(encoder: Encoder, purpose: str, name: str, kind: SideKind) -> tuple[Column, Array]:
    """Read a column that serves a `purpose` other than being an input. Its gaps are never filled."""
    if kind == "label":
        labels = encoder.categories(name, True, np.inf, "", fillable=False)
        return Column(name, "unencoded"), labels.names[labels.positions]
    remedy = f"Correct it, or name another column for {purpose}"
    column, values = encoder.numbers_or_dates(name, remedy) if kind == "time" else encoder.numbers(name, remedy)
    encoder.note_missing(name, np.isnan(values), fillable=False)
    return column, values.astype(float)
