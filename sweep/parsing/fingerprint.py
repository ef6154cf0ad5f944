"""A digest of what a user's definition computes.

The digest of a pickle cannot be used, since a pickle holds file names, line numbers and random class ids.
Those differ between runs of the same code.
"""

import copyreg
import dis
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_INSTALLED = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))


def is_users_module(name: str | None) -> bool:
    """Return whether a module is the user's own, which workers may lack, and not part of Python or a library."""
    if name == "__main__" or name not in sys.modules:
        return True
    file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
    return file.endswith(".py") and not file.startswith(_INSTALLED) and "-packages" not in file


def fingerprint(definition: Any) -> str:
    """Return a digest of the code, constants and data that `definition` uses. Comments and paths do not change it."""
    return _digest(definition, {})[:16]


def _digest(node: Any, seen: dict[int, tuple[Any, str]]) -> str:
    """Return the digest of any object. `seen` caches digests by id, and holds each object so its id is not reused."""
    if node is None or node is ... or isinstance(node, str | bytes | int | float | complex):
        return _hash(node, node if isinstance(node, bytes) else repr(node).encode())
    if id(node) not in seen:
        seen[id(node)] = node, f"cycle {getattr(node, '__name__', '')}"
        digests = [_digest(part, seen) for part in _parts(node)]
        content = "".join(sorted(digests) if isinstance(node, set | frozenset) else digests)
        seen[id(node)] = node, _hash(node, content.encode())
    return seen[id(node)][1]


def _hash(node: Any, content: bytes) -> str:
    return hashlib.sha256(type(node).__name__.encode() + content).hexdigest()


def _parts(node: Any) -> Any:
    """Return the objects that decide what `node` computes. A library's function or class counts only by its name."""
    match node:
        case list() | tuple() | set() | frozenset():
            return node
        case dict() | MappingProxyType():
            return node.items()
        case np.ndarray() if not node.dtype.hasobject:
            return node.dtype.str, node.shape, node.tobytes()
        case CodeType():
            return node.co_code, node.co_consts, node.co_names, node.co_varnames, node.co_exceptiontable
        case FunctionType() if is_users_module(node.__module__) or "<locals>" in node.__qualname__:
            reached = {name: node.__globals__[name] for name in _names(node.__code__) if name in node.__globals__}
            cells = [cell.cell_contents for cell in node.__closure__ or ()]
            own = is_users_module(node.__globals__.get("__name__"))
            return node.__code__, node.__defaults__, node.__kwdefaults__, cells, reached if own else None
        case ModuleType():
            return _members(node) if is_users_module(node.__name__) else [node.__name__]
        case type() if is_users_module(node.__module__):
            return node.__bases__, _members(node)
        case FunctionType() | type():
            return [node.__qualname__]
        case property():
            return [node.fget]
        case cached_property():
            return [node.func]
        case _ if hasattr(node, "__wrapped__"):
            return [node.__wrapped__]
    reduced = copyreg.dispatch_table.get(type(node), lambda value: value.__reduce_ex__(4))(node)
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _members(namespace: Any) -> list[tuple[str, Any]]:
    """Return what a module or class defines, without the attributes that Python adds itself."""
    return [
        (name, value)
        for name, value in sorted(vars(namespace).items())
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
        if type(value).__name__ != "member_descriptor"
    ]


def _names(code: CodeType) -> list[str]:
    """Return the names of the globals that `code` reads."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return own + [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
