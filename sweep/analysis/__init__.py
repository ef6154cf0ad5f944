"""Questions about a cube, answered from the store alone: xarray in, xarray out."""

import sys
from importlib import import_module
from types import ModuleType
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


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the submodule `tightness_map` would otherwise hide the function of that name.
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
