"""Naming several bounds, and adding their values to other maps."""

from collections.abc import Iterable, Mapping, Sequence

import xarray as xr

from sweep.analysis.bounds.tightness import tightness
from sweep.bounds.registry import BOUNDS, TRUE_BOUNDS, find_bound
from sweep.bounds.setting import BoundFunction

OneBound = str | BoundFunction
"""The name of a built-in bound, or a user's function."""
Bounds = OneBound | Iterable[OneBound] | Mapping[str, OneBound]
"""One bound or several. A mapping gives each the name to show."""


def named_bounds(bounds: Bounds) -> dict[str, OneBound]:
    """Return the bounds by name. A user's function whose name is taken gets a prime (') after it."""
    if isinstance(bounds, Mapping):
        return dict(bounds)
    named: dict[str, OneBound] = {}
    listed = [bounds] if isinstance(bounds, str) or callable(bounds) else bounds
    for bound in dict.fromkeys(listed):
        name = find_bound(bound).name
        while name in named or (callable(bound) and name in (*BOUNDS, "actual")):
            name += "'"
        named[name] = bound
    return named


def available_bounds(cube: xr.Dataset, component: str = "risk") -> list[str]:
    """Return the built-in bounds that have this component, and for which the cube holds what they need."""
    return [
        name
        for name in TRUE_BOUNDS
        if component in BOUNDS[name].components and all(needed in cube for needed in BOUNDS[name].needs)
    ]


def with_bounds(
    maps: xr.Dataset, cube: xr.Dataset, bounds: Mapping[str, OneBound], component: str, parts: Sequence[str]
) -> xr.Dataset:
    """Return `maps` with the named `parts` of each bound's `tightness` added as `<bound>_<part>`."""
    added = {}
    for name, bound in bounds.items():
        tight = tightness(cube, bound, component)
        for part in parts:
            variable = tight.variables[part]
            variable.attrs["long_name"] = f"{name}: {variable.attrs['long_name']}"
            added[f"{name}_{part}"] = variable
    return maps.assign(added)
