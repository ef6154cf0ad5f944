"""Questions about a cube, answered from the store alone: xarray in, xarray out."""

from sweep.imports import lazy_exports

_MODULES = {
    "select": "engine.selection",
    "default_selection": "engine.defaults",
    "default_values": "engine.defaults",
    "tightness_map": "engine.maps",
    "coverage": "bounds.coverage",
    "failures": "bounds.coverage",
    "tightest": "bounds.coverage",
    "learning_curves": "curves.learning",
    "along": "curves.learning",
    "best_ridge": "curves.extremes",
    "double_descent": "curves.extremes",
    "decay_exponents": "curves.decay",
    "fluctuation": "bounds.assumptions",
    "spectrum": "bounds.assumptions",
    "training": "curves.errors",
    "holdout": "curves.errors",
    "prediction_error": "curves.errors",
    "groups": "curves.errors",
    "findings": "output.findings",
}
__getattr__, __dir__, __all__ = lazy_exports(
    __name__, {name: f"{__name__}.{module}:{name}" for name, module in _MODULES.items()}
)
