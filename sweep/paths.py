"""The paths that users give."""

import os
from pathlib import Path


def locate(given: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The path `given`, from `folder` unless it is absolute or starts at a home folder."""
    return folder / os.path.expanduser(given)  # noqa: PTH111, since Path raises for a name such as ~old.csv
