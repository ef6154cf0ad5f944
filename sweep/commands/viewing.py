"""`sweep dashboard` and `report`."""

import gc
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import sweep
from sweep.commands.options import StoreArgument


def dashboard(
    store: StoreArgument,
    port: Annotated[int, Option(metavar="P", help="The port on 127.0.0.1, or 0 for any free one.")] = 5006,
    show: Annotated[bool, Option("--show", help="Open it in a browser.")] = False,
) -> None:
    """Explore a store in a browser, while its sweep runs or afterwards."""
    running = sweep.dashboard(store, port, show=show)
    # Otherwise each full collection walks every imported module, which a visitor feels as a stutter.
    gc.freeze()
    print(f"Dashboard at {running.url} (Ctrl-C stops it)", flush=True)
    running.wait()


def report(
    store: StoreArgument,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
) -> None:
    """Write a store's findings, maps and curves as one HTML file that works offline."""
    print(f"Report: {sweep.report(store, out)}")


COMMANDS: tuple[Any, ...] = (report, dashboard)
