"""Each kernel's eigenvalues, and how the target is spread over its modes."""

import xarray as xr

from sweep.store.reading.cube import Cube, as_dataset, workflow_of


def spectrum(cube: Cube) -> xr.Dataset:
    """Over (kernel, M, mode): each `eigenvalue`, the target's `coefficient` and `energy`, and what is left `beyond`.

    Modes past a problem's `rank` are NaN.
    """
    cube = as_dataset(cube)
    workflow_of(cube)
    problem = cube[["eigenvalue", "coefficient", "rank", "tail", "target_norm"]].drop_attrs(deep=False)
    problem = problem.sel(mode=slice(int(cube.M.max())))
    energy = problem.coefficient**2
    # Summed from the far end, so that a small remainder is not lost in the round-off of ‖f‖².
    backwards = {"mode": slice(None, None, -1)}
    later = energy.shift(mode=-1).fillna(0).variable[backwards].cumsum("mode")[backwards]
    beyond = (problem["tail"] + 0 * energy + later).transpose(*energy.dims)
    return problem.assign(
        energy=energy.assign_attrs(long_name="γ_k², the target's squared norm in mode k"),
        beyond=beyond.assign_attrs(long_name="the target's squared norm beyond mode k"),
    )
