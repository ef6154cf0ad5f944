"""Commands."""

from typing import Any

COMMANDS: tuple[Any, ...] = ()
