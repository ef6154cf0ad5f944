"""Chromium under Playwright, and ways to read what a page of charts shows."""

from contextlib import contextmanager

import pandas as pd
from playwright.sync_api import sync_playwright

from tests.programs import chromium_path

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# Every plot of the page that has been drawn, with its titles and the numbers behind its hover.
PLOTS = """(window.Bokeh?.documents ?? []).flatMap((doc) => [...doc.all_models]).filter((m) => m.type == "Plot")"""
READ = """(plot) => ({
  name: plot.name, title: plot.above[1].text, subtitle: plot.above[0].text,
  legend: plot.below.find((m) => m.type == "Legend").items.filter((item) => item.visible)
    .map((item) => item.label.value.trim()),
  columns: Object.fromEntries(plot.toolbar.tools[0].renderers.flatMap((layer) => Object.entries(layer.data_source.data))
    .filter(([name, values]) => values.length).map(([name, values]) => [name.replace(/^the_/, ""), [...values]])),
})"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)


class Visit:
    """A browser tab that records its requests, and its console's errors and warnings."""

    def __init__(self, browser, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1400, "height": 930}} | options)
        self.page.set_default_timeout(60_000)
        self.requests, self.complaints = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("console", lambda line: line.type in ("error", "warning") and self.complaints.append(line.text))

    def plots(self):
        found = self.page.evaluate(f"{PLOTS}.map({READ})")
        return [plot | {"table": pd.DataFrame(plot.pop("columns"))} for plot in found]

    def wait(self, pane, title="", subtitle=""):
        """Until a dashboard's pane has been painted with titles that contain these."""
        self.page.wait_for_function(
            f"""([name, title, subtitle]) => {PLOTS}.some((plot) => plot.name == name && plot.above[1].text
              && plot.above[1].text.includes(title) && plot.above[0].text.includes(subtitle)
              && Bokeh.index.find_one(plot)?.has_finished())""",
            arg=[f"{pane} chart", title, subtitle],
            polling=20,
        )
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def pane(self, pane, title="", subtitle=""):
        self.wait(pane, title, subtitle)
        return next(plot for plot in self.plots() if plot["name"] == f"{pane} chart")

    def choose(self, field, label):
        self.page.locator(f".field-{field} select").select_option(label=label)

    def point(self, row):
        """The screen position of the middle of a row's cell on the dashboard's map."""
        return self.page.evaluate(
            f"""([x, y]) => {{
              const view = Bokeh.index.find_one({PLOTS}.find((plot) => plot.name == "map chart"))
              const box = view.el.getBoundingClientRect()
              return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
            }}""",
            [(row.left + row.right) / 2, (row.bottom + row.top) / 2],
        )
