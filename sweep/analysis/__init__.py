"""Questions about a cube, answered from the store alone: xarray in, xarray out."""

from sweep.imports import lazy_exports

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
    "prediction_error": "observed",
    "groups": "observed",
    "findings": "headlines",
}
__getattr__, __dir__, __all__ = lazy_exports(
    __name__, {name: f"{__name__}.{module}:{name}" for name, module in _MODULES.items()}
)
