"""The dashboard as one browser tab sees it: its menus, its four charts, and their updates."""

import asyncio
from concurrent.futures import Future
from functools import partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from bokeh.events import Tap

from sweep.plot.backends.canvas import Canvas
from sweep.plot.backends.files import FORMATS
from sweep.plot.chart import Chart
from sweep.plot.charts.curve_chart import message_chart
from sweep.views.markup import TEMPLATES, render
from sweep.views.privacy import file_name, without_folders
from sweep.views.state import LABELS, PANES, ChartRequest, View, request
from sweep.views.watching import MOST_VALUES, Snapshot, Watcher

POLL_MILLISECONDS = 500
MAP_HEAD_START_MILLISECONDS = 100
"""How long the other charts wait after the map is sent.

A browser paints only between messages, so without this pause they would delay the map.
"""
CONTROL_STYLE = ".bk-input-group > label { color: #616e7c; font-size: 12px; padding-bottom: 2px }"


class _Template(pn.Template):
    """A Panel template that is quicker to add to a Bokeh document."""

    def server_doc(self, doc: Any = None, *arguments: Any, **options: Any) -> Any:
        # Bokeh would otherwise visit every model again each time a part of the page is added.
        with doc.models.freeze():
            return super().server_doc(doc, *arguments, **options)


class Page:
    """The dashboard in one browser tab. All tabs share the `Watcher`, which reads the store and makes the charts."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.snapshot = watcher, watcher.snapshot
        self.document: Any = pn.state.curdoc
        self.loop = asyncio.get_running_loop()
        wanted = {name: values[0].decode(errors="replace") for name, values in pn.state.session_args.items()}
        self.view, self.refused = self.snapshot.menu.nearest_view(wanted)
        self.remedy = self.snapshot.menu.remedy(wanted)
        self.canvases = {pane: Canvas(430 if pane in PANES[:2] else 340, f"{pane} chart") for pane in PANES}
        self.canvases["map"].plot.on_event(Tap, self._on_tap)
        self.shown: dict[str, tuple[Snapshot, ChartRequest]] = {}
        """The snapshot and request behind the chart that each pane shows."""
        self.waiting: set[str] = set()
        """The panes whose next chart is being made."""
        self.controls = {}
        for field, label in LABELS.items():
            options = {"width": 170, "margin": (0, 0, 8, 0), "stylesheets": [CONTROL_STYLE]}
            self.controls[field] = pn.widgets.Select(label=label, css_classes=[f"field-{field}"], **options)
            self.controls[field].param.watch(partial(self._on_choice, field), "value")
        self.status = pn.pane.HTML(margin=0, sizing_mode="stretch_width")
        self.query = pn.widgets.TextInput(visible=False)
        # Panel's own URL sync adds to the history at each change, and ignores the Back button.
        self.query.jscallback(value="history.replaceState(null, '', '?' + cb_obj.value)")
        self.syncing = False
        """Whether the menus are being set by this class, so that their changes are not the visitor's choices."""
        self._show(self.view)
        pn.state.add_periodic_callback(self._poll, POLL_MILLISECONDS)

    def template(self) -> pn.Template:
        template = _Template(TEMPLATES.joinpath("dashboard.html").read_text(encoding="utf-8"))
        template.add_variable("store_name", file_name(self.watcher.location.url))
        template.add_variable("shared_style", render("style.css"))
        template.add_variable("panes", PANES)
        template.add_variable("formats", list(FORMATS))
        template.add_panel("status", self.status)
        template.add_panel("controls", pn.Column(*self.controls.values(), self.query))
        for pane, canvas in self.canvases.items():
            template.add_panel(pane, pn.pane.Bokeh(canvas.plot, margin=0, sizing_mode="stretch_width"))
        return template

    def _on_choice(self, field: str, event: Any) -> None:
        if not self.syncing:
            self.refused = []
            self._show(self.snapshot.menu.changed(self.view, field, event.new))

    def _on_tap(self, event: Any) -> None:
        """Make the map's cell under a click the chosen one."""
        place = self.canvases["map"].cell_at(event.x, event.y)
        if place and self._is_current("map"):
            self._show(self.snapshot.menu.at_cell(self.view, *place))

    def _poll(self) -> None:
        """Update the page if the store has changed, and tell the watcher that someone is looking."""
        self.watcher.watched.set()
        if self.snapshot is not self.watcher.snapshot:
            self.snapshot = self.watcher.snapshot
            self._show(self.snapshot.menu.nearest_view(self.view)[0])
        self._show_status()

    def _show(self, view: View) -> None:
        """Set the menus and the page's address to a view, and ask for its charts."""
        self.view, self.syncing = view, True
        # This sends all the changes in one message. `pn.io.hold` would drop any made while the browser is loading.
        with pn.io.unlocked():
            for field, control in self.controls.items():
                choices = self.snapshot.menu.choices(field, view)
                control.param.update(options={label: value for value, label in choices.items()}, value=view[field])
            self.query.value = urlencode(view)
            self._show_status()
            self._outline_chosen_cell()
        self.syncing = False
        self._request_charts()

    def _show_status(self) -> None:
        refused = [LABELS[field] for field in self.refused]
        status, fault = self.watcher.status, self.watcher.fault
        failures = status["failures"] if status else []
        self.status.object = render(
            "status.html", status=status, failures=failures, fault=fault, refused=refused, remedy=self.remedy
        )

    def _is_current(self, pane: str) -> bool:
        """Return whether a pane shows the chart that the present view asks for."""
        return pane in self.shown and self.shown[pane][1] == request(pane, self.view, MOST_VALUES)

    def _request_charts(self) -> None:
        """Ask for each chart that is out of date, starting with the map.

        A pane waits for one chart at a time, so quick changes never queue up.
        """
        panes = PANES if self._is_current("map") else ["map"]
        for pane in panes:
            wanted = self.snapshot, request(pane, self.view, MOST_VALUES)
            if pane not in self.waiting and self.shown.get(pane) != wanted:
                self.waiting.add(pane)
                made = self.watcher.chart(*wanted)
                if made.done() and not self.document.roots:
                    self._draw(pane, wanted, made)
                else:
                    made.add_done_callback(partial(self._on_chart_made, pane, wanted))

    def _on_chart_made(self, pane: str, wanted: tuple[Snapshot, ChartRequest], made: Future[Chart]) -> None:
        """Hand a finished chart from the thread that made it to the server's thread, unless the tab has closed."""
        if self.document.session_context is not None and not made.cancelled():
            # A callback is lost if this thread adds it while the server's has the document on hold.
            draw = partial(self._draw, pane, wanted, made)
            self.loop.call_soon_threadsafe(self.document.add_next_tick_callback, draw)

    def _draw(self, pane: str, wanted: tuple[Snapshot, ChartRequest], made: Future[Chart]) -> None:
        self.waiting.discard(pane)
        self.shown[pane] = wanted
        error = made.exception()
        chart = message_chart("Cannot draw this", without_folders(str(error))) if error else made.result()
        with pn.io.unlocked():
            self.canvases[pane].show(chart)
            self._outline_chosen_cell()
        if pane == "map" and self.document.roots and self._is_current("map"):
            self.document.add_timeout_callback(self._request_charts, MAP_HEAD_START_MILLISECONDS)
        else:
            self._request_charts()

    def _outline_chosen_cell(self) -> None:
        canvas = self.canvases["map"]
        canvas.outline_cell(self.snapshot.menu.place_of(self.view) if self._is_current("map") else None)
