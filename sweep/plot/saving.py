"""`sweep.plot.save`."""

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
    """Write a plot of `sweep.plot` as .pdf, .svg or .png, or its numbers as .csv. `size` is in inches."""
    chart = plot if isinstance(plot, Chart) else getattr(plot, "chart", None)
    if not isinstance(chart, Chart):
        raise InputError("This is not a plot as `sweep.plot` returned it. Save a combination with `hvplot.save`.")
    if len(size) != 2 or not all(0 < number < inf for number in (*size, dpi)):
        raise InputError(f"Cannot draw at size = {size} and dpi = {dpi}. Give a positive width, height and dpi.")
    destination = check_destination(path, EXTENSIONS)
    return write_whole(destination, render(chart, destination.suffix.lower()[1:], size, dpi))
