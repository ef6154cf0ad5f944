"""The charts of a model card, as images that are part of the page."""

import base64
import warnings
from dataclasses import dataclass

from sweep.fairness.results import Audit


@dataclass(frozen=True)
class Picture:
    description: str
    address: str


def pictures(audit: Audit) -> dict[str, Picture]:
    """Return the picture for each of the audit's tables that has one, by the table's name."""
    if not audit.bands:
        return {}
    # Matplotlib is slow to import, and a card for regression needs none of it.
    from matplotlib import rc_context

    from sweep.plot.backends.files import render
    from sweep.plot.charts.audit import calibration_curves, threshold_curves

    charts = {"calibration": calibration_curves(audit)}
    if audit.tradeoff is not None:
        charts["thresholds"] = threshold_curves(audit)
    # The browser draws the text, since it has letters for a group's name that Matplotlib's font lacks.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        images = {name: base64.b64encode(render(chart, "svg", (5.4, 3.4))).decode() for name, chart in charts.items()}
    return {name: Picture(charts[name].heading, f"data:image/svg+xml;base64,{images[name]}") for name in charts}
