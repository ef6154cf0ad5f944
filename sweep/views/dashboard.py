"""`sweep.dashboard`: a store's live dashboard, on this machine's loopback address only."""

import asyncio
import errno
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
WARM_UP_SECONDS = 3
"""How long the address is held back, so that the first visit does not compete with counting the cells."""


@dataclass(frozen=True)
class Dashboard:
    """A running dashboard. As a context manager it stops on leaving."""

    url: str
    _thread: Thread
    _end: Callable[[], Any]

    def wait(self) -> None:
        """Serve until interrupted."""
        try:
            self._thread.join()
        except KeyboardInterrupt:
            self.stop()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._end()
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Dashboard at {self.url}"


def dashboard(store: StoreSource, port: int = DEFAULT_PORT, *, show: bool = False) -> Dashboard:
    """Serve a store's dashboard in the background, on 127.0.0.1. Port 0 takes any free one, and `show` opens a browser.

    In a script, call `wait` on the result to keep serving.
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
    try:
        server: Any = get_server(
            lambda: Page(watcher).template(),
            port=port,
            address=HOSTS[0],
            loop=IOLoop.current(),
            location=False,
            extra_patterns=[(rf"/download/({'|'.join(PANES)})\.({'|'.join(FORMATS)})", Download, {"watcher": watcher})],
        )
        # The port is known only now, where it was left free.
        server._tornado.websocket_origins.update(f"{host}:{server.port}" for host in HOSTS)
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


class Download(RequestHandler):
    """One pane of the view in the query string, as a picture or as CSV."""

    def initialize(self, watcher: Watcher) -> None:
        self.watcher = watcher

    async def get(self, pane: str, extension: str) -> None:
        # Another site's page could otherwise read the store, by pointing its own name at 127.0.0.1.
        if self.request.host_name not in HOSTS:
            raise HTTPError(403)
        menu = self.watcher.snapshot.menu
        wanted = {field: self.get_argument(field, strip=False) for field in LABELS if field in self.request.arguments}
        view, refused = menu.settle(wanted)
        if refused:
            self.set_status(400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            for field in refused:
                remedy = suggest(wanted[field], menu.choices(field, view))
                self.write(f"This store has no {field} {wanted[field]!r}. {remedy}.\n")
            return
        chart = request(pane, view, None if extension == "csv" else PICTURE_VALUES)
        self.write(await asyncio.to_thread(lambda: render(chart.chart(menu.cube), extension)))
        self.set_header("Content-Type", FORMATS[extension])
        self.set_header("Content-Disposition", f'attachment; filename="{view.get(pane, pane)}.{extension}"')
