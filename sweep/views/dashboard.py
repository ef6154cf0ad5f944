"""Serving a store's live dashboard, on this machine's loopback address only."""

from __future__ import annotations

import asyncio
import errno
import socket
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Thread
from typing import Any, Self

from panel.io.server import get_server
from tornado.ioloop import IOLoop
from tornado.web import HTTPError, RequestHandler

from sweep.errors import InputError, suggest
from sweep.plot.backends.files import FORMATS, render
from sweep.store.storage.location import Location, StoreSource
from sweep.views.page import Page
from sweep.views.state import LABELS, PANES, request
from sweep.views.watching import Watcher

HOSTS = ("127.0.0.1", "localhost")
DEFAULT_PORT = 5006
PICTURE_VALUES = 512
"""The most values along each axis of a map that is downloaded as a picture."""
WARM_UP_SECONDS = 3
"""The longest wait for the cells to be counted before `dashboard` returns. Counting would slow the first visit."""


@dataclass(frozen=True)
class Dashboard:
    """A running dashboard, as `sweep.dashboard` returns it. In a `with` statement, it stops at the end of the block.

    Attributes
    ----------
    url : str
        The address to open in a browser.

    Examples
    --------
    >>> with sweep.dashboard("results/workflow.zarr", port=0) as running:
    ...     print(running.url)
    http://127.0.0.1:.../
    """

    url: str
    _thread: Thread
    _end: Callable[[], Any]

    def wait(self) -> None:
        """Keep serving until Ctrl-C is pressed or `stop` is called. A script calls this so as not to exit at once.

        Examples
        --------
        >>> sweep.dashboard("results/workflow.zarr").wait()  # doctest: +SKIP
        """
        try:
            self._thread.join()
        except KeyboardInterrupt:
            self.stop()

    def stop(self) -> None:
        """Stop serving, and free the port. Calling this again does nothing.

        Examples
        --------
        >>> running = sweep.dashboard("results/workflow.zarr", port=0)
        >>> running.stop()
        >>> running
        <Dashboard at http://127.0.0.1:.../, stopped>
        """
        if self._thread.is_alive():
            self._end()
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}, {'running' if self._thread.is_alive() else 'stopped'}>"


def dashboard(store: StoreSource, port: int = DEFAULT_PORT, *, show: bool = False) -> Dashboard:
    """Serve a store's interactive dashboard in the background, for a browser on this machine.

    The charts follow a sweep that is still running. The server listens on 127.0.0.1 only.

    Parameters
    ----------
    store : str or path
        The path or URL of a sweep's store. An open cube is not accepted.
    port : int, default 5006
        The port to listen on, or 0 for any free one.
    show : bool, default False
        Whether to open the dashboard in the default browser.

    Returns
    -------
    Dashboard
        The running server, with its address in `url`. `stop()` ends it. In a script, call `wait()` to keep serving.

    Raises
    ------
    InputError
        If the store cannot be read, or the port cannot be used.

    Examples
    --------
    >>> running = sweep.dashboard("results/workflow.zarr", port=0)
    >>> running
    <Dashboard at http://127.0.0.1:.../, running>
    >>> running.stop()
    """
    if not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}. Give one from 1 to 65535, or 0 for any free one.")
    watcher = Watcher(Location.of(store))
    started: Future[tuple[int, Callable[[], Any]]] = Future()
    thread = Thread(target=lambda: asyncio.run(_serve(watcher, port, started)), name="sweep-dashboard", daemon=True)
    thread.start()
    try:
        port, end = started.result()
    except OSError as error:
        fault = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {error.strerror}"
        raise InputError(f"Port {port} {fault}. Choose another with --port, or any free one with --port 0.") from None
    watcher.ready.wait(WARM_UP_SECONDS)
    running = Dashboard(f"http://{HOSTS[0]}:{port}/", thread, end)
    if show:
        webbrowser.open(running.url)
    return running


async def _serve(watcher: Watcher, port: int, started: Future[tuple[int, Callable[[], Any]]]) -> None:
    """Run the server until it is told to stop.

    `started` receives the port and a function that stops the server, or else the error that kept it from starting.
    """
    try:
        # Panel must be told beforehand which pages may connect, and their addresses include the port.
        port = port or _free_port()
        server: Any = get_server(
            lambda: Page(watcher).template(),
            port=port,
            address=HOSTS[0],
            websocket_origin=[f"{host}:{port}" for host in HOSTS],
            loop=IOLoop.current(),
            location=False,
            extra_patterns=[(rf"/download/({'|'.join(PANES)})\.({'|'.join(FORMATS)})", Download, {"watcher": watcher})],
        )
        server.start()
    except Exception as error:
        watcher.stop()
        started.set_exception(error)
        return
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    started.set_result((server.port, lambda: loop.call_soon_threadsafe(stopping.set)))
    await stopping.wait()
    server.stop()
    watcher.stop()


def _free_port() -> int:
    with socket.create_server((HOSTS[0], 0)) as listener:
        return listener.getsockname()[1]


class Download(RequestHandler):
    """Answers a request for one chart as a picture or as CSV. The query string says which view it belongs to."""

    def initialize(self, watcher: Watcher) -> None:
        self.watcher = watcher

    async def get(self, pane: str, extension: str) -> None:
        # Another site's page could otherwise read the store, by pointing its own name at 127.0.0.1.
        if self.request.host_name not in HOSTS:
            raise HTTPError(403)
        menu = self.watcher.snapshot.menu
        wanted = {field: self.get_argument(field, strip=False) for field in LABELS if field in self.request.arguments}
        view, refused = menu.nearest_view(wanted)
        if refused:
            self.set_status(400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            for field in refused:
                remedy = suggest(wanted[field], menu.choices(field, view))
                missing = menu.remedy(wanted) if field == "bound" else ""
                self.write((missing or f"This store has no {field} {wanted[field]!r}. {remedy}.") + "\n")
            return
        chart = request(pane, view, None if extension == "csv" else PICTURE_VALUES)
        self.write(await asyncio.to_thread(lambda: render(chart.chart(menu.cube), extension)))
        self.set_header("Content-Type", FORMATS[extension])
        self.set_header("Content-Disposition", f'attachment; filename="{view.get(pane, pane)}.{extension}"')
