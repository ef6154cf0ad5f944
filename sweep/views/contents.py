"""Which charts a report holds. That follows from the store's shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import isqrt
from typing import Any

import xarray as xr

from sweep.analysis.comparison import available_bounds
from sweep.analysis.defaults import default_selection, default_values
from sweep.analysis.selection import parameters_of
from sweep.plot import curves, maps, paper
from sweep.plot.chart import Chart
from sweep.store.variables import MAP

MOST_KERNELS = 24
FEW_KERNELS = 4
"""Up to this many, each kernel gets a map of every bound."""
SIDE_BY_SIDE = 2
MAP_CELLS = 40_000
"""In all the maps together."""
QUICK_CELLS = 2**22
"""Until a larger store has its summaries, each map is slow, so the report draws fewer."""

SECTIONS = {
    "paper": (
        "The paper's Figures 2 and 3",
        "The experiments of Cheng et al. (2023), redrawn from this store. Their bounds drop the theorem's residues, "
        "so the error may leave them at small N.",
    ),
    "bounds": (
        "How tight each bound is",
        "Tightness is the bound over the median exact error: white is exact, blue is loose, and red is on the wrong "
        "side. Coverage is the share of trials inside the bound.",
    ),
    "error": ("The error itself", "Curves are medians over trials, and bands reach from quartile to quartile."),
    "kernels": ("Kernels side by side", "Each at the same rank, ridge and noise."),
}


@dataclass(frozen=True)
class Entry:
    """A chart, shown while the page's menus have its kernel and bound. "" stands for any."""

    section: str
    make: Callable[..., Chart]
    kernel: str = ""
    bound: str = ""
    caption: str = ""
    is_map: bool = False


def contents(cube: xr.Dataset) -> Iterator[tuple[Entry, Callable[[], Chart]]]:
    """The entries, the first kernel's first, so that a report which fills up loses only later kernels."""
    kernels = cube.kernel.values.tolist()
    entries = sorted(_entries(cube), key=lambda entry: kernels.index(entry.kernel) if entry.kernel else -1)
    most = max(isqrt(MAP_CELLS // sum(entry.is_map for entry in entries)), 24)
    return ((entry, partial(entry.make, most=most) if entry.is_map else entry.make) for entry in entries)


def _entries(cube: xr.Dataset) -> Iterator[Entry]:
    kernels = cube.kernel.values[:MOST_KERNELS].tolist()
    x, y, _ = default_selection(cube)
    varies = {axis: cube.sizes[axis] > 1 for axis in MAP}
    slow = cube.status.size > QUICK_CELLS and not cube.summary_trials.values.all()
    brief = slow or (len(kernels) > FEW_KERNELS and "kernel" not in (x, y))
    bounds = ["certified"] if brief else available_bounds(cube)
    defaults = {kernel: default_values(cube.sel(kernel=kernel)) for kernel in kernels}

    def at(function: Callable[..., Chart], kernel: str, *free: str, **options: Any) -> Callable[..., Chart]:
        return partial(function, cube, **{k: v for k, v in defaults[kernel].items() if k not in free}, **options)

    for kernel in kernels:
        only = kernel * (len(kernels) > SIDE_BY_SIDE)
        for axis in ("N", "ridge"):
            if varies[axis]:
                caption = f"Figure 2, {'left' if axis == 'N' else 'right'}"
                yield Entry("paper", at(paper.paper_figure_2, kernel, axis, x=axis), only, caption=caption)
        if varies["N"]:
            yield Entry("paper", at(paper.paper_figure_3, kernel, "N"), only, caption="Figure 3")

    for kernel in kernels[:1] if "kernel" in (x, y) else kernels:
        on_map = partial(Entry, kernel=kernel * ("kernel" not in (x, y)), is_map=True)
        for bound in bounds:
            # This bound exists at λ = 0 alone, so the default ridge would give an empty map.
            there = {"ridge": 0} if bound == "cheng_ridgeless" and "ridge" not in (x, y) else {}
            if bound != "cheng_ridgeless" or 0 in cube.ridge.values:
                for function in (maps.tightness_map, maps.coverage_map):
                    yield on_map(
                        "bounds", partial(at(function, kernel, x, y, x=x, y=y, bound=bound), **there), bound=bound
                    )
        if not slow:
            yield on_map("bounds", at(maps.tightest_map, kernel, x, y, x=x, y=y))
        yield on_map("bounds", at(maps.risk_map, kernel, x, y, x=x, y=y))
        for show in ("worst", "gap") if cube.sizes.get("group") else ():
            yield on_map("error", at(maps.group_map, kernel, x, y, x=x, y=y, show=show))

    along = next((axis for axis in ("N", "M", "ridge", "noise_var") if varies[axis]), "N")
    for kernel in kernels:
        for axis in ("N", "ridge", "M"):
            if varies[axis] or axis == along:
                yield Entry("error", at(curves.learning_curves, kernel, axis, x=axis), kernel)
        yield Entry("error", at(curves.bias_variance, kernel, along, x=along), kernel)
        if cube.sizes.get("group"):
            yield Entry("error", at(curves.group_curves, kernel, along, x=along), kernel)
        yield Entry("error", at(curves.spectrum, kernel, "M"), kernel)

    if varies["kernel"]:
        compared = at(curves.learning_curves, kernels[0], "kernel", along, x=along, by="kernel")
        yield Entry("kernels", partial(compared, kernel=kernels))
        yield Entry("kernels", at(maps.tightness_map, kernels[0], "kernel", along, x=along, y="kernel"), is_map=True)
    for parameter in parameters_of(cube)[:MOST_KERNELS]:
        yield Entry("kernels", at(curves.learning_curves, kernels[0], "kernel", x=parameter))
        yield Entry("kernels", at(maps.risk_map, kernels[0], "kernel", along, x=along, y=parameter), is_map=True)
