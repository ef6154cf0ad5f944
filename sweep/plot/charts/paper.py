"""Figures 2 and 3 of Cheng et al. (2023), for any cube."""

from dataclasses import replace
from typing import Any

from sweep.plot.chart import Chart
from sweep.plot.charts.curves import learning_curves
from sweep.plot.charts.slices import Source


def paper_figure_2(cube: Source, x: str = "N", **fixed: Any) -> Chart:
    """The paper's upper bound against Bach's and the test error, for varying `N` or `ridge`."""
    chart = learning_curves(cube, ("cheng_main", "bach"), x=x, **fixed)
    return replace(chart, title=f"Upper bounds for varying {'λ' if x == 'ridge' else x}")


def paper_figure_3(cube: Source, **fixed: Any) -> Chart:
    """The test error between both sides of the paper's bound, without its residues."""
    return replace(learning_curves(cube, "cheng_sums", **fixed), title="The test error between both bounds")
