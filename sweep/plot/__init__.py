"""Pictures of a cube: HoloViews objects for notebooks, which `save` writes as PDF, SVG or PNG without a browser."""

from pkgutil import resolve_name
from typing import Any

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_CHARTS = {
    "maps": ("tightness_map", "coverage_map", "tightest_map", "risk_map", "group_map"),
    "curves": (
        *("learning_curves", "bias_variance", "risk_against_ridge", "risk_against_rank"),
        *("spectrum", "trials", "group_curves"),
    ),
    "paper": ("paper_figure_2", "paper_figure_3"),
}
_READY = {"save": "saving", "search_history": "search"}
__all__ = [*(name for names in _CHARTS.values() for name in names), *_READY]


def __getattr__(name: str) -> Any:
    if name in _READY:
        return resolve_name(f"{__name__}.{_READY[name]}:{name}")
    for module, names in _CHARTS.items():
        if name in names:
            return resolve_name(f"{__name__}.notebook:as_plot")(resolve_name(f"{__name__}.{module}:{name}"))
    raise AttributeError(f"module 'sweep.plot' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
