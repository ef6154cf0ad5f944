"""Checking the path of an output file, and writing the file whole or not at all."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sweep.errors import InputError, suggest
from sweep.paths import locate


def local_path(path: str | os.PathLike[str], extensions: Collection[str] | None) -> Path:
    """Return a user's output path. Raises InputError if it is a URL, or has none of any `extensions`."""
    if "://" in os.fspath(path):
        raise InputError(f"{path} is a URL, and this writes a local file. Give a path, and upload the result.")
    destination = locate(path)
    if extensions is not None and destination.suffix.lower() not in extensions:
        raise InputError(f"Cannot write {path} with that extension. {suggest(destination.suffix, extensions)}.")
    return destination


def check_destination(path: str | os.PathLike[str], extensions: Collection[str] | None) -> Path:
    """Return a user's path for an output file, checked as in `local_path`. It must not be a folder."""
    destination = local_path(path, extensions)
    if os.path.isdir(destination):  # noqa: PTH112, since Path.is_dir raises for a name that is too long
        raise InputError(f"{path} is a folder. Give the name of a file.")
    return destination


def refuse_same_file(path: str, others: Iterable[str | os.PathLike[str] | None], fault: str) -> None:
    """Refuse an output path that leads to one of the `others`, which need not exist yet. `fault` says why."""
    written = locate(path)
    for other in map(locate, filter(None, others)):
        with suppress(OSError):  # A file that does not exist can be the same only by its name.
            if os.path.realpath(written) == os.path.realpath(other) or written.samefile(other):
                raise InputError(f"{path} {fault}. Give another path.")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. That file replaces `path` if the `with` block ends without an error."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", path.parent) as folder:
            draft = Path(folder, f"new{path.suffix}")
            yield draft
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Give another path.") from None


def write_whole(path: Path, content: bytes) -> Path:
    """Write `content` to `path` so that no reader sees a partial file, and return the path."""
    with staged(path) as draft:
        draft.write_bytes(content)
    return path
