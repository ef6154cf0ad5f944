"""A user's own function or basis in a workflow. Workers get a pickle of it, and a store only its name and digest."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from pickle import loads
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from sweep.parsing.fingerprint import fingerprint, is_users_module
from sweep.parsing.loading import loaded_definition


@dataclass(frozen=True)
class UserCode:
    """A definition's name, the digest of its code, and its pickle. A store's copy has no pickle, so it cannot run."""

    name: str
    digest: str
    payload: bytes | None = field(default=None, repr=False, compare=False)

    def load(self) -> Any:
        """Return the definition itself."""
        if self.payload is None:
            raise ValueError(f"a store does not keep the code of {self.name}. Use the workflow that defines it")
        return _unpack(self.payload)


_unpack = lru_cache(maxsize=16)(loads)


def _read(reference: str, folder: Path) -> UserCode:
    """Load and pack the definition that a workflow names."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise ValueError('write "file.py:name" or "module:name"')
    with loaded_definition(source, name, folder, is_file=source.endswith(".py")) as definition:
        return _pack(definition)


def _pack(definition: Any) -> UserCode:
    """Pickle a definition together with the user's modules that it refers to, which workers may not have."""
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
    """Check a workflow's value. The context's `folder` is None for a store's record, whose text is never loaded."""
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
"""The type of a key whose value is "file.py:name", "module:name" or, from Python, the definition itself."""
