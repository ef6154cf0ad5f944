"""Importing large libraries late, and quickly."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any


def lazy_exports(
    package: str, names: Mapping[str, str], load: Callable[[str], Any] = resolve_name
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, so that a command loads only the libraries that it needs."""

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return load(names[name])

    return find, lambda: list(names), list(names)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Modules are never garbage, so spare the collector from searching them: during import, later, and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
