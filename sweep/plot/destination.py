"""Writing a file, whole or not at all."""

import os
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from sweep.errors import InputError, suggest


def check_destination(path: str | os.PathLike[str], extensions: Collection[str]) -> Path:
    if "://" in os.fspath(path):
        raise InputError(f"{path} is a URL, and this writes a local file. Give a path, and upload the result.")
    destination = Path(os.path.expanduser(path))  # noqa: PTH111, since Path raises on an unknown ~user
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
