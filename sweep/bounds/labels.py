"""Naming a bound's function, together with the values of its parameters."""

import inspect
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from numbers import Real
from typing import Any


def name_of(function: Callable[..., Any]) -> str:
    """Return a function's own name. A `partial` or an object has none, so its name is its label."""
    return getattr(function, "__name__", None) or label_of(function)


def label_of(function: Callable[..., Any]) -> str:
    """Return a function's name followed by its parameters, if it has any, as in "guess(C=2, power=0.5)"."""
    name, parameters = _name_and_parameters(function)
    listed = ", ".join(f"{key}={_shown(value)}" for key, value in parameters.items())
    return f"{name}({listed})" if listed else name


def _name_and_parameters(function: Callable[..., Any]) -> tuple[str, dict[str, Any]]:
    """Find the parameters in a `partial`, in an object's attributes, or in a function's defaults and closure."""
    if isinstance(function, partial):
        name, parameters = _name_and_parameters(function.func)
        positional = dict(zip(inspect.signature(function.func).parameters, function.args, strict=False))
        return getattr(function, "__name__", name), parameters | positional | function.keywords
    if inspect.ismethod(function):
        return function.__name__, _attributes(function.__self__)
    if not inspect.isfunction(function):
        return getattr(function, "__name__", type(function).__name__), _attributes(function)
    original = inspect.unwrap(function)
    enclosed = inspect.getclosurevars(original).nonlocals if inspect.isfunction(original) else {}
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    return function.__name__, _numbers({**enclosed, **defaults})


def _attributes(owner: Any) -> dict[str, Any]:
    """Return the fields of a dataclass, or the public numbers of any other object."""
    if is_dataclass(owner):
        return {field.name: getattr(owner, field.name) for field in fields(owner) if field.repr}
    return _numbers(getattr(owner, "__dict__", {}))


def _numbers(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(value, Real) and not name.startswith("_")}


def _shown(value: Any) -> str:
    """Return a parameter's value as short text, which is the same in every run."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.6g}"
    return name_of(value) if callable(value) else " ".join(reprlib.repr(value).split())
