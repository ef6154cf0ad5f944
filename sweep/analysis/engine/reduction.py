"""A cube's trials reduced to maps: from the stored summaries where they are complete, else from the trials."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod

import numpy as np
import xarray as xr

from sweep.analysis.engine.lazy import Outputs
from sweep.arrays import Array, as_slice, blocks, shrink
from sweep.bounds.setting import Setting
from sweep.bounds.trials import in_parts
from sweep.errors import InputError
from sweep.store.reading.cube import layout_of, workflow_of
from sweep.store.reading.lazy import Positions, deferred_variables
from sweep.store.variables import MAP, for_bounds

EAGER_VALUES = 2**21
"""A cube with more values than this gives lazy maps: select from them, and only that part is computed."""
READ_VALUES = 2**22

Reduction = Callable[[Setting], dict[str, Array]]


def reduce_trials(
    cube: xr.Dataset, outputs: Outputs, from_trials: Reduction, from_summaries: Reduction | None = None
) -> xr.Dataset:
    """Maps over whichever of (kernel, M, N, ridge, noise_var) the cube still has."""
    workflow_of(cube)
    if lost := [dim for dim in MAP if dim not in cube.coords]:
        raise InputError(f"The cube has lost its {lost[0]} coordinate. Select from it without drop=True.")
    layout = layout_of(cube)
    # In format 1 a lost summary cannot be told from one that is rightly NaN.
    if layout.format_version == 1 or layout.outdated:
        from_summaries = None
    sizes = {dim: cube.sizes.get(dim, 1) for dim in MAP}
    compute = partial(_compute, cube, from_trials, from_summaries)
    variables = deferred_variables(sizes, {name: dtype for name, (dtype, _) in outputs.items()}, compute)
    maps = xr.Dataset(variables).isel({dim: 0 for dim in MAP if dim not in cube.dims})
    for name, (_, long_name) in outputs.items():
        maps[name].attrs["long_name"] = long_name
    coords = {name: c.variable for name, c in cube.coords.items() if set(c.dims) <= set(MAP) and name != "trial"}
    maps = maps.assign_coords(coords)
    return maps.load() if prod(sizes.values()) * cube.sizes.get("trial", 1) <= EAGER_VALUES else maps


def _compute(
    cube: xr.Dataset, from_trials: Reduction, from_summaries: Reduction | None, positions: Positions
) -> dict[str, Array]:
    shape, trials, tau = tuple(map(len, positions)), cube.sizes.get("trial", 1), workflow_of(cube).tau
    results: dict[str, Array] = {}

    def setting_of(kernel: int, block: tuple[slice, ...]) -> Setting:
        picks = {dim: at[span] for dim, at, span in zip(MAP[1:], positions[1:], block, strict=True)}
        return Setting(partial(_read, cube, {"kernel": (kernel,), **picks}), tau)

    for k, kernel in enumerate(positions[0]):
        summarised = from_summaries is not None and "summary_trials" in cube
        summarised = summarised and _is_summarised(setting_of(kernel, (slice(None),) * 4), trials)
        reduction, per_cell = (from_summaries, shape[4]) if summarised else (from_trials, shape[4] * trials)
        assert reduction is not None
        for block in blocks(shape[1:], (*shrink(shape[1:4], READ_VALUES / per_cell), shape[4])):
            setting = setting_of(kernel, block)
            for name, values in in_parts(setting, max(per_cell, int(setting.read("M").max())), reduction).items():
                results.setdefault(name, np.empty(shape, values.dtype))[k][block] = values
    return results


def _is_summarised(setting: Setting, trials: int) -> bool:
    if (setting.read("summary_trials") != trials).any():
        return False
    # The summaries that have no noise axis are written with the first noise level's, which may not be selected.
    return bool((np.isnan(setting.read("variance_per_noise_median")) == np.isnan(setting.read("risk_median"))).all())


def _read(cube: xr.Dataset, picks: Mapping[str, tuple[int, ...]], request: str) -> Array:
    """One variable at the picked positions. A request may add a bound and a component, after spaces."""
    name, *labels = request.split()
    if name not in cube.variables:
        raise InputError(
            f"The cube has no {name}. δ and ‖E‖ need a sweep with fluctuation = true: set that and run it again."
        )
    variable = cube.variables[name]
    index: dict[str, int | slice | Array] = {}
    for dim, label in zip(("bound", "component"), labels, strict=False):
        index[dim] = cube.indexes[dim].get_loc(label)
    for dim, at in picks.items():
        index[dim] = at[0] if dim == "kernel" else as_slice(at)
    if "mode" in variable.dims:
        index["mode"] = slice(int(_read(cube, picks, "M").max()))
    selected = variable.isel(index, missing_dims="ignore")
    values = selected.values
    return for_bounds(values.astype(float) if name in MAP else values, tuple(map(str, selected.dims)))
