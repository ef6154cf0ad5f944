"""A user's own Python definition: found, packed by value for the workers, and named in a store without being kept."""

import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from pickle import loads
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from sweep.parsing.fingerprint import fingerprint, is_users_module
from sweep.paths import locate


@dataclass(frozen=True)
class UserCode:
    """A definition and the digest of its code. A store's copy has no payload, and so nothing to run."""

    name: str
    digest: str
    payload: bytes | None = field(default=None, repr=False, compare=False)

    def load(self) -> Any:
        """The definition itself."""
        if self.payload is None:
            raise ValueError(f"a store does not keep the code of {self.name}. Use the workflow that defines it")
        return _unpack(self.payload)


_unpack = lru_cache(maxsize=16)(loads)


def describe_failure(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place in their code that raised it."""
    ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<frozen")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    if not frames:
        return f"{type(error).__name__}: {error}"
    # Packed code has lost its file's name.
    place = Path(frames[-1].filename).name if frames[-1].name == "<module>" else frames[-1].name
    return f"{type(error).__name__}: {error} (in {place}, line {frames[-1].lineno})"


def _read(reference: str, folder: Path) -> UserCode:
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise ValueError('write "file.py:name" or "module:name"')
    path = locate(source, folder)
    if source.endswith(".py") and not os.path.isfile(path):  # noqa: PTH113, since Path raises for a long name
        raise ValueError(f"there is no file {path}. Give its path from the workflow's folder")
    with _importing_from(path.parent):
        try:
            found = runpy.run_path(str(path)).get(name) if source.endswith(".py") else resolve_name(reference)
        except (Exception, SystemExit) as error:
            raise ValueError(f"loading it raised {describe_failure(error)}. Correct {source}") from None
        if found is None:
            raise ValueError(f"{source} defines no {name!r}. Check the name")
        return _pack(found)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the modules in `folder` be imported, and then forget them, so that the next workflow sees any edits."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in filter(is_users_module, sys.modules.keys() - before):
            if Path(str(sys.modules[name].__file__)).is_relative_to(folder):
                del sys.modules[name]


def _pack(definition: Any) -> UserCode:
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in list(sys.modules.items()) if name not in registered and is_users_module(name)]
    try:
        for module in modules:
            with suppress(ValueError):
                cloudpickle.register_pickle_by_value(module)
        payload = cloudpickle.dumps(definition)
        return UserCode(getattr(definition, "__name__", type(definition).__name__), fingerprint(definition), payload)
    except Exception as error:
        raise ValueError(
            f"it cannot be sent to workers ({error}). Let it refer only to functions, numbers and arrays"
        ) from None
    finally:
        for module in modules:
            with suppress(ValueError):
                cloudpickle.unregister_pickle_by_value(module)


def _parse(given: Any, info: ValidationInfo) -> UserCode:
    if isinstance(given, UserCode):
        return given
    folder = (info.context or {}).get("folder", Path.cwd())
    if isinstance(given, dict) and given.keys() == {"name", "digest"}:
        if folder is not None:
            raise ValueError('this is a store\'s record of a definition, without its code. Write "file.py:name"')
        return UserCode(str(given["name"]), str(given["digest"]))
    if isinstance(given, str):
        return UserCode(given, "") if folder is None else _read(given, folder)
    if isinstance(given, dict | list | int | float):
        raise ValueError('write "file.py:name" or "module:name"; from Python, give the definition itself')
    return _pack(given)


Definition = Annotated[
    UserCode, PlainValidator(_parse), PlainSerializer(lambda code: {"name": code.name, "digest": code.digest})
]
