"""`sweep.run`."""

from typing import TYPE_CHECKING

from sweep.execution.cluster.forkserver import start_method_kept, warm_up

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

    from sweep.store.storage.location import StoreSource
    from sweep.workflow.schema import WorkflowSource


@start_method_kept()
def run(
    workflow: "WorkflowSource",
    store: "StoreSource | None" = None,
    *,
    workers: int | None = None,
    client: "Client | str | None" = None,
    progress: bool = True,
) -> "xr.Dataset":
    """Run, resume or grow a sweep, and open its cube.

    `workflow` is a TOML file, or a dict of the same shape. `store` is a path or URL, by default
    `results/<workflow name>.zarr`. The sweep runs on `workers` local processes (by default one for each core), or on
    the Dask cluster behind `client`, which may be a scheduler's address. Raises InputError for bad input, and RunError
    where tasks failed.
    """
    if client is None:
        warm_up()
    from sweep.execution.running import run_sweep
    from sweep.store.reading.cube import open_cube

    return open_cube(run_sweep(workflow, store, workers, client, progress).url)
