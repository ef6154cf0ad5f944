"""Questions about a cube, answered from the store alone: xarray in, xarray out."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that `sweep status` does not wait for xarray.
_MODULES = {
    "select": "selection",
    "default_selection": "defaults",
    "default_values": "defaults",
    "tightness_map": "maps",
    "coverage": "holding",
    "failures": "holding",
    "tightest": "holding",
    "learning_curves": "curves",
    "along": "curves",
    "best_ridge": "extremes",
    "double_descent": "extremes",
    "decay_exponents": "decay",
    "fluctuation": "design",
    "spectrum": "design",
    "training": "observed",
    "holdout": "observed",
    "groups": "observed",
    "findings": "headlines",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sweep.analysis' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
