"""The [kernels] table. An entry whose parameters are lists or ranges becomes one label for each combination."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from numbers import Integral, Real
from pathlib import Path
from typing import Any, get_args

import numpy as np

from sweep.errors import InputError, suggest
from sweep.problems.registry import TYPE_MODULES, spec_class
from sweep.problems.spec import ProblemSpec
from sweep.workflow.grid import Range, round_significant

MAX_KERNELS = 1000
Keys = tuple[Any, ...]
"""The path to a value within nested tables and lists."""


def parse_kernels(tables: Any, folder: Path | None, limit: float = MAX_KERNELS) -> dict[str, ProblemSpec]:
    """Return the spec of each label in the [kernels] table, and refuse more than `limit` labels.

    Relative paths start from `folder`. It is None for a store's own record, for which no file is read.
    """
    if not isinstance(tables, dict) or not tables:
        raise InputError('kernels is empty. Add one, such as [kernels.ntk] with type = "tntk" and target = "cos(x)".')
    kernels: dict[str, ProblemSpec] = {}
    shared: dict[Any, Any] = {}  # What labels have read from files, so that each is read once.
    for name, table in tables.items():
        path = f"kernels.{name}"
        if not isinstance(table, dict):
            raise InputError(f"{path} = {table!r} is not a kernel. Put its keys under a label, as in [kernels.ntk].")
        kind = table.get("type")
        if not isinstance(kind, str) or kind not in TYPE_MODULES:
            fault = f"= {kind!r} is unknown" if "type" in table else f"is missing beside {', '.join(map(str, table))}"
            raise InputError(f"{path}.type {fault}. {suggest(kind, TYPE_MODULES)}.")
        for label, variant in _variants(str(name), table, spec_class(kind)):
            if label in kernels:
                raise InputError(f"{path} gives the label {label!r} a second time. Rename one of them.")
            if len(kernels) == limit:
                raise InputError(f"kernels has over {MAX_KERNELS:,} labels. Split the workflow, or shorten its lists.")
            kernels[label] = spec_class(kind).parse(variant, path, folder=folder, shared=shared)
    return kernels


def _variants(name: str, table: dict[str, Any], spec: type[ProblemSpec]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a label and its table for each combination of the parameters that are given as lists or ranges."""
    lists = dict(_swept_lists(table, spec, f"kernels.{name}"))
    if not lists:
        yield name, table
        return
    count = prod(map(len, lists.values()))
    if count > MAX_KERNELS:
        raise InputError(f"kernels.{name} expands to {count:,} labels. Shorten its lists to give {MAX_KERNELS:,}.")
    for values in product(*lists.values()):
        variant, swept = table, {}
        for keys, value in zip(lists, values, strict=True):
            variant = _replace(variant, keys, value)
            swept["_".join(map(str, keys))] = value
        suffix = ";".join(
            f"{key}={value}" if isinstance(value, str) else f"{key}={value:.12g}" for key, value in swept.items()
        )
        yield f"{name}[{suffix}]", variant | {"swept": swept}


def _swept_lists(
    node: dict[Any, Any] | Sequence[Any], spec: type[ProblemSpec], path: str, keys: Keys = ()
) -> Iterator[tuple[Keys, list[Any]]]:
    """Yield each parameter within `node` that is a list of numbers or choices, or a range, with its values."""
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        if key in spec.list_keys or (key == "target" and not isinstance(child, dict)):
            continue
        if key in spec.choice_keys and _is_list_of_words(child):
            yield (*keys, key), list(dict.fromkeys(child))
        elif isinstance(child, dict) and "start" in child:
            values = Range.parse(child, f"{path}.{key}").values()
            is_whole = _takes_whole_numbers(spec, str(key))
            yield (*keys, key), sorted({round(value) if is_whole else value for value in values})
        elif values := _numbers(child):
            yield (*keys, key), sorted(set(values))
        elif isinstance(child, dict | list | tuple):
            yield from _swept_lists(child, spec, f"{path}.{key}", (*keys, key))


def _is_list_of_words(node: Any) -> bool:
    return isinstance(node, list | tuple) and bool(node) and all(isinstance(item, str) for item in node)


def _takes_whole_numbers(spec: type[ProblemSpec], key: str) -> bool:
    """Return whether a key of the type, its target or its kernel is a whole number, so that its range is rounded."""
    field = spec.model_fields.get(key)
    if field is None:
        # Imported here, so that a sweep that names no kernel does not load them.
        from sweep.kernels.registry import is_whole_parameter

        return key == "modes" or is_whole_parameter(key)
    return _allows_int(field.annotation)


def _allows_int(annotation: Any) -> bool:
    """Return whether an annotation is `int`, also within `Annotated` or a union with None."""
    return annotation is int or any(_allows_int(argument) for argument in get_args(annotation))


def _numbers(node: Any) -> list[float]:
    """Return the items of a sequence of numbers as Python numbers, or an empty list if `node` is anything else."""
    is_sequence = isinstance(node, list | tuple | range) or (isinstance(node, np.ndarray) and node.ndim == 1)
    if not is_sequence or not all(isinstance(item, Real) and not isinstance(item, bool) for item in node):
        return []
    # Values are rounded to the digits that a label shows, so that selecting by the value shown finds it.
    return [int(item) if isinstance(item, Integral) else round_significant(item) for item in node]


def _replace(node: Any, keys: Keys, value: float | str) -> Any:
    """Return a copy of `node` that has `value` at the path `keys`."""
    if not keys:
        return value
    changed: Any = dict(node) if isinstance(node, dict) else list(node)
    changed[keys[0]] = _replace(node[keys[0]], keys[1:], value)
    return changed
