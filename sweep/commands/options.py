"""Arguments and options that several commands take."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

from sweep.errors import InputError
from sweep.parsing.reading import READING_OPTIONS, as_flags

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
IntervalOption = Annotated[
    float | None,
    Option(metavar="LEVEL", help="Add the columns lower and upper, which cover this share of new rows, such as 0.9."),
]
Command = Callable[..., None]


def with_reading_options(*names: str) -> Callable[[Command], Command]:
    """Return a decorator that shows Typer an option for each of these fields of `Reading`, in place of `**reading`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        *parameters, _ = signature.parameters.values()
        for name in names:
            details = READING_OPTIONS[name].metadata
            kind = list[str] if details["lists_columns"] else str
            flag = Option(metavar=details["metavar"], help=details["help"])
            typed = Annotated[kind | None, flag]  # type: ignore[valid-type]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typed))
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return command

    return decorate


@contextmanager
def remedies_as_flags(keys: Iterable[str] = (), **renamed: str) -> Iterator[None]:
    """Rewrite the remedies of an InputError, which name keys such as missing = "drop", as the command's options."""
    try:
        yield
    except InputError as error:
        raise InputError(as_flags(str(error), keys, **renamed)) from None
