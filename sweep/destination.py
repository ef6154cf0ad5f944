"""Writing a file, whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sweep.errors import InputError, suggest
from sweep.paths import locate


def local_path(path: str | os.PathLike[str], extensions: Collection[str]) -> Path:
    if "://" in os.fspath(path):
        raise InputError(f"{path} is a URL, and this writes a local file. Give a path, and upload the result.")
    destination = locate(path)
    if destination.suffix.lower() not in extensions:
        raise InputError(f"Cannot write {path} with that extension. {suggest(destination.suffix, extensions)}.")
    return destination


def check_destination(path: str | os.PathLike[str], extensions: Collection[str]) -> Path:
    destination = local_path(path, extensions)
    if os.path.isdir(destination):  # noqa: PTH112, since Path.is_dir raises for a name that is too long
        raise InputError(f"{path} is a folder. Give the name of a file.")
    return destination


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write, in a temporary folder. It replaces `path` once the block has ended without an error."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", path.parent) as folder:
            yield (draft := Path(folder, f"new{path.suffix}"))
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Give another path.") from None


def write_whole(path: Path, content: bytes) -> Path:
    with staged(path) as draft:
        draft.write_bytes(content)
    return path
