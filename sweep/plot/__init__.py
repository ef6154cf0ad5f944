"""Pictures of a cube: HoloViews objects for notebooks, which `save` writes as PDF, SVG or PNG without a browser."""

from pkgutil import resolve_name
from typing import Any

from sweep.imports import lazy_exports

_CHARTS = {
    "maps": ("tightness_map", "coverage_map", "tightest_map", "risk_map", "group_map"),
    "curves": (
        *("learning_curves", "bias_variance", "risk_against_ridge", "risk_against_rank"),
        *("spectrum", "trials", "group_curves"),
    ),
    "paper": ("paper_figure_2", "paper_figure_3"),
}
_READY = {"save": f"{__name__}.saving:save", "search_history": f"{__name__}.charts.search:search_history"}


def _load(path: str) -> Any:
    found = resolve_name(path)
    return found if path in _READY.values() else resolve_name(f"{__name__}.backends.notebook:as_plot")(found)


__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {name: f"{__name__}.charts.{module}:{name}" for module in _CHARTS for name in _CHARTS[module]} | _READY,
    _load,
)
