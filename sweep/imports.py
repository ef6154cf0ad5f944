"""Importing large libraries only when they are needed, and quickly."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules, resolve_name
from types import ModuleType
from typing import Any


def lazy_exports(
    package: str, names: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return a package's `__getattr__`, `__dir__` and `__all__`, which import each public name on first use.

    `names` gives the place of each name, as "module:attribute". A command thus loads only the libraries that it needs.
    """

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(names[name])

    return find, lambda: list(names), list(names)


def modules_of(package: ModuleType) -> list[ModuleType]:
    """Import and return every module of a package, in the order of their names."""
    return [import_module(found.name) for found in iter_modules(package.__path__, f"{package.__name__}.")]


@contextmanager
def quick_imports() -> Iterator[None]:
    """Speed up the imports in a `with` block, by keeping the garbage collector away from what they create.

    Modules are never garbage, so it need not search them during the imports, afterwards, or at exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
