"""Each kernel's eigenvalues, and how the target is spread over its modes."""

from __future__ import annotations

import xarray as xr

from sweep.store.reading.cube import Cube, as_dataset, workflow_of


def spectrum(cube: Cube) -> xr.Dataset:
    """Return each kernel's eigenvalues, and how the target is spread over its modes.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    xarray.Dataset
        Over (kernel, M, mode): each mode's `eigenvalue`, the target's `coefficient` on it, that coefficient's square
        `energy`, and the target's squared norm `beyond` that mode. Over (kernel, M): the `rank`, past which the modes
        are NaN, the `tail` and the `target_norm`. It is as lazy as the cube.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr").sel(kernel="polynomials", M=7)
    >>> sweep.analysis.spectrum(cube).eigenvalue.values[:3].round(3).tolist()
    [1.0, 0.25, 0.111]
    """
    cube = as_dataset(cube)
    workflow_of(cube)
    problem = cube[["eigenvalue", "coefficient", "rank", "tail", "target_norm"]].drop_attrs(deep=False)
    problem = problem.sel(mode=slice(int(cube.M.max())))
    energy = problem.coefficient**2
    # The sum starts at the last mode, so that a small remainder is not lost in the round-off of ‖f‖².
    backwards = {"mode": slice(None, None, -1)}
    later = energy.shift(mode=-1).fillna(0).variable[backwards].cumsum("mode")[backwards]
    beyond = (problem["tail"].where(energy.notnull()) + later).transpose(*energy.dims)
    return problem.assign(
        energy=energy.assign_attrs(long_name="γ_k², the target's squared norm in mode k"),
        beyond=beyond.assign_attrs(long_name="the target's squared norm beyond mode k"),
    )
