"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

WorkflowArgument = Annotated[
    str, Argument(metavar="WORKFLOW", help="A workflow file in TOML, such as `sweep init` writes.")
]
StoreArgument = Annotated[
    str, Argument(metavar="STORE", help="The path or URL of a sweep's results, such as results/workflow.zarr.")
]
WorkersOption = Annotated[
    int | None, Option(metavar="K", help="The number of worker processes on this machine. [default: one for each core]")
]
SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the cluster of this Dask scheduler, such as tcp://HOST:8786.")
]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON.")]
