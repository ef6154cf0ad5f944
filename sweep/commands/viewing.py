"""`sweep dashboard` and `report`."""

from typing import Annotated, Any

from typer import Option

import sweep
from sweep.commands.options import StoreArgument
from sweep.imports import quick_imports


def dashboard(
    store: StoreArgument,
    port: Annotated[int, Option(metavar="P", help="The port on 127.0.0.1, or 0 for any free one.")] = 5006,
    show: Annotated[bool, Option("--show", help="Open it in a browser.")] = False,
) -> None:
    """Explore a store in a browser, while its sweep runs or afterwards."""
    with quick_imports():
        running = sweep.dashboard(store, port, show=show)
    print(f"Dashboard at {running.url} (Ctrl-C stops it)", flush=True)
    running.wait()


def report(
    store: StoreArgument,
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="The HTML file to write.")] = "report.html",
) -> None:
    """Write a store's findings, maps and curves as one HTML file that works offline."""
    with quick_imports():
        write_report = sweep.report
    print(f"Report: {write_report(store, out)}")


COMMANDS: tuple[Any, ...] = (report, dashboard)
