"""Saving a plot, whole or not at all."""

import os
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sweep.errors import InputError, suggest
from sweep.plot.chart import Chart
from sweep.plot.files import FORMATS, SIZE, render

EXTENSIONS = tuple(f".{name}" for name in FORMATS)


def save(plot: Any, path: str | os.PathLike[str], *, size: tuple[float, float] = SIZE, dpi: float = 300) -> Path:
    """Write a plot of `sweep.plot` as .pdf, .svg or .png, or its numbers as .csv. `size` is in inches."""
    chart = plot if isinstance(plot, Chart) else getattr(plot, "chart", None)
    if not isinstance(chart, Chart):
        raise InputError("This is not a plot as `sweep.plot` returned it. Save a combination with `hvplot.save`.")
    destination = check_destination(path)
    return write_whole(destination, render(chart, destination.suffix.lower()[1:], size, dpi))


def check_destination(path: str | os.PathLike[str], extensions: Collection[str] = EXTENSIONS) -> Path:
    destination = Path(path).expanduser()
    if destination.suffix.lower() not in extensions:
        raise InputError(f"Cannot write {path} with that extension. {suggest(destination.suffix, extensions)}.")
    if os.path.isdir(destination):  # noqa: PTH112, since Path.is_dir raises for a name that is too long
        raise InputError(f"{path} is a folder. Give the name of a file.")
    return destination


def write_whole(path: Path, content: bytes) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", path.parent) as folder:
            (staged := Path(folder, "new")).write_bytes(content)
            return staged.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another path.") from None
