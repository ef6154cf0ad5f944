"""Resolving the paths that users give."""

import os
from pathlib import Path


def locate(given: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """Return the path `given`, with a leading ~ expanded. A relative path is taken to start at `folder`."""
    return folder / os.path.expanduser(given)  # noqa: PTH111, since Path raises for a name such as ~old.csv
