"""Lets whoever started a long fit follow it, and stop it by raising an exception."""

from collections.abc import Callable
from contextvars import ContextVar

LISTENER: ContextVar[Callable[[int], None] | None] = ContextVar("listener", default=None)
"""The function that this thread calls with each amount of work that it finishes: rows, or steps of an optimiser."""


def report_progress(count: int) -> None:
    """Tell the listener, if there is one, that so much more work is done."""
    if listener := LISTENER.get():
        listener(count)
