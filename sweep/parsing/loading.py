"""Loading the Python definition that a user names as `file.py:name` or `module:name`.

Loading runs the user's code. So only a workflow or a command's own arguments may be loaded, and never text that comes
from a store or a URL.
"""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sweep.parsing.fingerprint import is_users_module
from sweep.paths import locate


class MissingFileError(ValueError):
    """The file does not exist."""


class FailedLoadError(ValueError):
    """The file or module raised `error` while it ran."""

    def __init__(self, source: str, error: BaseException) -> None:
        super().__init__(f"loading it raised {describe_failure(error)}. Correct {source}")
        self.error = error


class MissingNameError(ValueError):
    """The file or module has no suitable definition of that name. `defined` lists its own functions and classes."""

    def __init__(self, source: str, name: str, defined: list[str]) -> None:
        super().__init__(f"{source} defines no {name!r}. Check the name")
        self.defined = defined


@contextmanager
def loaded_definition(
    source: str, name: str, folder: Path, *, is_file: bool, accepts: Callable[[Any], bool] | None = None
) -> Iterator[Any]:
    """Run `source`, a file found from `folder` or else a module, and yield what it defines as `name`.

    The source may import the modules next to it, which stay imported until the block ends. A definition that `accepts`
    rejects counts as missing.
    """
    path = locate(source, folder)
    if is_file and not os.path.isfile(path):  # noqa: PTH113, since Path raises for a long name
        raise MissingFileError(f"there is no file {path}. Give its path from the workflow's folder")
    with _importing_from(path.absolute().parent):
        try:
            namespace = runpy.run_path(str(path)) if is_file else {name: resolve_name(f"{source}:{name}")}
        except (Exception, SystemExit) as error:
            raise FailedLoadError(source, error) from None
        definition = namespace.get(name)
        if definition is None or (accepts and not accepts(definition)):
            module = namespace.get("__name__", source)
            defined = [key for key, value in namespace.items() if getattr(value, "__module__", None) == module]
            raise MissingNameError(source, name, defined)
        yield definition


def describe_failure(error: BaseException) -> str:
    """Describe an exception from a user's code in one line, with the place in their code that raised it."""
    ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<frozen")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    if not frames:
        return f"{type(error).__name__}: {error}"
    # Pickled code has lost its file's name, so a function is known by its own.
    place = Path(frames[-1].filename).name if frames[-1].name == "<module>" else frames[-1].name
    return f"{type(error).__name__}: {error} (in {place}, line {frames[-1].lineno})"


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the modules in `folder` be imported, and then forget them, so that the next load sees any edits."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in filter(is_users_module, sys.modules.keys() - before):
            if Path(str(sys.modules[name].__file__)).is_relative_to(folder):
                del sys.modules[name]
