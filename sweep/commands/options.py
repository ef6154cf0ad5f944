"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

WorkflowArgument = Annotated[str, Argument(metavar="WORKFLOW", help="A workflow file, in TOML.")]
StoreArgument = Annotated[str, Argument(metavar="STORE", help="The path or URL of a sweep's store.")]
WorkersOption = Annotated[int | None, Option(metavar="K", help="Local worker processes. [default: one for each core]")]
SchedulerOption = Annotated[str | None, Option(metavar="ADDRESS", help="Use this running Dask scheduler instead.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
