"""Reads what each kind of mistake costs."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.deployment.classes import class_name
from sweep.errors import InputError, suggest

COST_RANGE = 1e-12, 1e12


def cost_matrix(costs: Any, names: tuple[str, ...]) -> Array | None:
    """Return the costs over (true class, predicted class), or None if none are given. Other mistakes cost 1.

    A key of `costs` is a true class, which prices every way to miss it, or a pair of a true and a predicted class.
    """
    if costs is not None and not isinstance(costs, Mapping):
        raise InputError(f"The costs are a {type(costs).__name__}. Give a dict, such as {{{names[-1]!r}: 5}}.")
    if not costs:
        return None
    matrix = np.ones((len(names), len(names)))
    places = [(_positions(key, names), key, cost) for key, cost in costs.items()]
    # The cost of a pair overrides that of its true class.
    for place, key, cost in sorted(places, key=lambda entry: len(entry[0])):
        if not isinstance(cost, Real) or not COST_RANGE[0] <= float(cost) <= COST_RANGE[1]:
            raise InputError(f"The cost of {key!r} is {cost!r}. Give a number from 1e-12 to 1e12.")
        if len(place) == 2 and place[0] == place[1]:
            raise InputError(f"The cost of {key!r} is for a right answer. Name a true class and another class.")
        matrix[place] = cost
    np.fill_diagonal(matrix, 0)
    return matrix


def _positions(key: Any, names: tuple[str, ...]) -> tuple[int, ...]:
    """Return the positions of the one or two classes that a key names. A pair may be the text "TRUE:PREDICTED"."""
    readings = [key] if isinstance(key, tuple) and len(key) == 2 else [(key,)]
    if isinstance(key, str):
        readings += [(key[:at], key[at + 1 :]) for at, character in enumerate(key) if character == ":"]
    by_name = {name.lower(): at for at, name in enumerate(names)} | {name: at for at, name in enumerate(names)}
    for reading in readings:
        found = [by_name.get(name, by_name.get(name.lower(), -1)) for name in map(class_name, reading)]
        if -1 not in found:
            return tuple(found)
    unknown = class_name(reading[found.index(-1)])
    raise InputError(f"A cost names {unknown!r}, which is not one of the classes. {suggest(unknown, names)}.")


def named_costs(costs: Mapping[Any, Any], as_text: bool = False) -> dict[Any, float]:
    """Return the same costs with the classes by name. With `as_text`, a pair is "TRUE:PREDICTED", as JSON needs."""
    pair: Any = ":".join if as_text else tuple
    keys = (pair(map(class_name, key)) if isinstance(key, tuple) else class_name(key) for key in costs)
    return dict(zip(keys, map(float, costs.values()), strict=True))


def threshold_of(costs: Array | None, positive: int) -> float:
    """Return the probability above which the `positive` one of two classes is predicted."""
    return 0.5 if costs is None else float(costs[1 - positive, positive] / costs.sum())
