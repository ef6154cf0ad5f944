"""The classes of a table's target, with what the options say of them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sweep.arrays import Array
from sweep.deployment.classes import class_name
from sweep.errors import InputError
from sweep.fairness.predictions import positive_class
from sweep.learners.classes.costs import cost_matrix
from sweep.parsing.reading import setting
from sweep.tables import Table
from sweep.tuning.options import Options

CLASS_OPTIONS = ("loss", "costs", "positive")


@dataclass(frozen=True, eq=False)
class ClassTarget:
    """The classes as Python values, in the order in which the labels number them."""

    classes: list[Any]
    costs: Array | None
    positive: int | None

    @classmethod
    def of(cls, table: Table, options: Options) -> Self | None:
        """Describe the table's classes. If it has none, return None, and refuse the options that need them."""
        names = table.classes
        if names is None:
            _refuse_class_options(table, options)
            return None
        classes = list(table.class_values or names)
        return cls(classes, cost_matrix(options.costs, names), positive_class(names, options.positive))


def _refuse_class_options(table: Table, options: Options) -> None:
    for key in CLASS_OPTIONS:
        if getattr(options, key) != Options.model_fields[key].default:
            raise InputError(
                f"The option {key} is for classes, and the target {table.schema.target.name!r} is fitted as a number. "
                f"Omit it, or give {setting('task', 'classification')}."
            )


def with_class_values(table: Table) -> Table:
    """Return the table with any classes that are numbers or truth values as those, sorted as scikit-learn expects."""
    names = table.classes or ()
    values = _as_values(names)
    order = sorted(range(len(names)), key=values.__getitem__)
    schema = replace(table.schema, target=replace(table.schema.target, levels=tuple(names[at] for at in order)))
    return replace(table, labels=np.argsort(order)[table.labels], schema=schema, class_values=tuple(sorted(values)))


def _as_values(names: tuple[str, ...]) -> list[Any]:
    """Return the names as truth values or numbers if those are written in just that way, and otherwise as text."""
    if names == ("false", "true"):
        return [False, True]
    for kind in (int, float):
        with suppress(ValueError):
            values = list(map(kind, names))
            if tuple(map(class_name, values)) == names and all(abs(value) < 2**53 for value in values):
                return values
    return list(names)
