"""What one visitor is looking at: a flat mapping of text to text, which is also the page's query string."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import xarray as xr

from sweep.analysis.bounds.comparison import available_bounds
from sweep.analysis.selection.defaults import default_selection, default_values
from sweep.analysis.selection.kernels import siblings
from sweep.analysis.selection.selecting import parameters_of, select
from sweep.bounds.registry import BOUNDS
from sweep.errors import InputError
from sweep.plot.axis import number
from sweep.plot.chart import Chart
from sweep.plot.charts import curves, maps
from sweep.plot.charts.slices import axis_label
from sweep.store.reading.cube import workflow_of
from sweep.store.variables import MAP

View = dict[str, str]
PANES = ("map", "curve", "trials", "detail")
LABELS = {
    **{"map": "map", "bound": "bound", "component": "component", "side": "side", "x": "across", "y": "up"},
    **{axis: axis_label(axis) for axis in MAP},
    "detail": "fourth chart",
}
MAPS = {"tightness": "tightness", "coverage": "coverage", "tightest": "tightest bound", "actual": "exact error"}
GROUP_MAPS = {"worst": "worst group's error", "gap": "gap between groups", "worst_group": "worst group"}
DETAILS = {"split": "bias and variance", "ridge": "against λ", "M": "against M", "spectrum": "spectrum"}


@dataclass(frozen=True)
class Request:
    """A chart to be made. Equal requests give equal charts."""

    function: Callable[..., Chart]
    options: tuple[tuple[str, Any], ...]

    def chart(self, cube: xr.Dataset) -> Chart:
        return self.function(cube, **dict(self.options))


class Menu:
    """The views that a cube offers."""

    def __init__(self, cube: xr.Dataset) -> None:
        self.cube, self.specs, self.parameters = cube, workflow_of(cube).kernels, parameters_of(cube)
        self.values = {axis: _labels(cube[axis].values.tolist()) for axis in MAP}

    @cached_property
    def default(self) -> View:
        x, y, _ = default_selection(self.cube)
        at = {axis: str(value) for axis, value in default_values(self.cube).items()}
        detail = "groups" if self.specs[at["kernel"]].has_groups else "split"
        first = {"map": "tightness", "bound": "certified", "component": "risk", "side": "upper"}
        return {**first, "x": x, "y": y, **at, "detail": detail}

    def choices(self, field: str, view: View) -> dict[str, str]:
        """The label of each value that a field may take, given the fields before it."""
        if field in MAP:
            if field != "kernel":
                return self.values[field]
            swept = {view["x"], view["y"]} - set(MAP)
            return {label: label for label in self.values[field] if swept <= set(self.specs[label].swept)}
        grouped = self.cube.sizes.get("group")
        if field == "map":
            return MAPS | (GROUP_MAPS if grouped else {})
        if field == "detail":
            return DETAILS | ({"groups": "error by group"} if grouped else {})
        if field in ("x", "y"):
            axes = [axis for axis in (*MAP, *self.parameters) if field == "x" or self._can_cross(view["x"], axis)]
            return {axis: axis_label(axis) for axis in axes}
        if field == "bound":
            predictions = [name for name, bound in BOUNDS.items() if bound.prediction and view["map"] != "coverage"]
            return {name: name for name in (*available_bounds(self.cube), *predictions)}
        bound = BOUNDS[view["bound"]]
        return {name: name for name in (bound.components if field == "component" else bound.sides)}

    def settle(self, wanted: Mapping[str, str]) -> tuple[View, list[str]]:
        """The nearest view that exists, and the fields whose wanted value it could not keep."""
        view: View = {}
        refused = []
        for field in LABELS:
            choices, value = self.choices(field, view), self._spelled(field, wanted.get(field))
            if value is not None and value not in choices:
                refused.append(field)
            fallbacks = (self.default[field], *(self.default[axis] for axis in "xy" if field == "y"), *choices)
            view[field] = next(option for option in (value, *fallbacks) if option is not None and option in choices)
        return view, refused

    def changed(self, view: View, field: str, value: str) -> View:
        """The view after one choice. Taking the map's other axis swaps the two."""
        swap = {"y": view["x"]} if field == "x" and value == view["y"] else {}
        return self.settle(view | swap | {field: value})[0]

    def at_cell(self, view: View, x: Any, y: Any) -> View:
        """The view with its chosen cell moved to these values of the map's axes."""
        place = {view["x"]: x, view["y"]: y}
        if parameters := {name: place.pop(name) for name in list(place) if name not in MAP}:
            family = siblings(self.cube, view["kernel"], parameters)
            place["kernel"] = next(label for label in family if parameters.items() <= self.specs[label].swept.items())
        return self.settle(view | {axis: str(value) for axis, value in place.items()})[0]

    def place_of(self, view: View) -> list[Any]:
        """The chosen cell's values of the map's two axes."""
        cell = select(self.cube[["summary_trials"]], {axis: view[axis] for axis in MAP})
        return [cell[view[axis]].item() for axis in "xy"]

    def _can_cross(self, x: str, y: str) -> bool:
        if x == y or (x in self.parameters and y == "kernel") or (y in self.parameters and x == "kernel"):
            return False
        return any({x, y} - set(MAP) <= set(spec.swept) for spec in self.specs.values())

    def _spelled(self, field: str, value: str | None) -> str | None:
        """A number as the menu spells it, so that a URL may say 1e-3 for 0.001."""
        if value is None or field not in MAP or value in self.values[field]:
            return value
        try:
            return str(select(self.cube[["summary_trials"]], {field: value})[field].item())
        except InputError:
            return value


def _labels(values: list[Any]) -> dict[str, str]:
    """Each of an axis's values as an address spells it, and as a menu does: with digits enough to tell them apart."""
    texts = list(map(str, values))
    rounded = ([number(value, digits) for value in values] for digits in (4, 6, 9) if isinstance(values[0], float))
    labels = next((labels for labels in rounded if len(set(labels)) == len(values)), texts)
    return dict(zip(texts, labels, strict=True))


def request(pane: str, view: View, most: int | None = None) -> Request:
    """The chart of one of PANES. It names only the fields that it depends on."""

    def of(function: Callable[..., Chart], *free: str, **options: Any) -> Request:
        return Request(function, tuple(({axis: view[axis] for axis in MAP if axis not in free} | options).items()))

    bound, component = view["bound"], view["component"]
    # Charts from which a setting is chosen show a table's unseen error in place of its risk.
    error = None if component == "risk" else component
    if pane == "map":
        on_map = partial(of, x=view["x"], y=view["y"], most=most)
        axes, kind = (view["x"], view["y"]), view["map"]
        if kind in GROUP_MAPS:
            return on_map(maps.group_map, *axes, show=kind)
        kinds: dict[str, tuple[Callable[..., Chart], dict[str, str | None]]] = {
            "tightness": (maps.tightness_map, {"component": component, "bound": bound, "side": view["side"]}),
            "coverage": (maps.coverage_map, {"component": component, "bound": bound}),
            "tightest": (maps.tightest_map, {"component": component, "side": view["side"]}),
            "actual": (maps.risk_map, {"component": error}),
        }
        function, options = kinds[kind]
        return on_map(function, *axes, **options)
    if pane == "trials":
        return of(curves.trials, bounds=bound, component=component)
    if (shown := "N" if pane == "curve" else view["detail"]) in MAP:
        return of(curves.learning_curves, shown, x=shown, bounds=bound, component=error)
    if shown == "spectrum":
        return of(curves.spectrum)
    return of(curves.group_curves if shown == "groups" else curves.bias_variance, "N")
