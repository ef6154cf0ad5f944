"""Writing a plot to a file."""

from __future__ import annotations

import os
from math import inf
from pathlib import Path
from typing import Any

from sweep.destination import check_destination, write_whole
from sweep.errors import InputError
from sweep.plot.backends.files import FORMATS, SIZE, render
from sweep.plot.chart import Chart

EXTENSIONS = tuple(f".{name}" for name in FORMATS)


def save(plot: Any, path: str | os.PathLike[str], *, size: tuple[float, float] = SIZE, dpi: float = 300) -> Path:
    """Write a plot as a picture, or its numbers as CSV. This needs no browser and no display.

    Parameters
    ----------
    plot : holoviews.Overlay
        A plot, as a function of `sweep.plot` returned it. Options that were added in HoloViews are not drawn.
    path : str or path
        A local file that ends in .pdf, .svg, .png or .csv. An existing file is replaced.
    size : (float, float), default (4.8, 3.7)
        The width and height in inches. A long legend or slanted labels add to the height.
    dpi : float, default 300
        The dots per inch of a PNG file.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> plot = sweep.plot.learning_curves("results/workflow.zarr")
    >>> sweep.plot.save(plot, "curve.pdf", size=(3.4, 3.2)).name
    'curve.pdf'
    """
    chart = plot if isinstance(plot, Chart) else getattr(plot, "chart", None)
    if not isinstance(chart, Chart):
        raise InputError("This is not a plot as `sweep.plot` returned it. Save a combination with `hvplot.save`.")
    if len(size) != 2 or not all(0 < number < inf for number in (*size, dpi)):
        raise InputError(f"Cannot draw at size = {size} and dpi = {dpi}. Give a positive width, height and dpi.")
    destination = check_destination(path, EXTENSIONS)
    return write_whole(destination, render(chart, destination.suffix.lower()[1:], size, dpi))
