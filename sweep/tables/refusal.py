"""Gathers the problems of a table, so that one error can list them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from sweep.errors import InputError
from sweep.parsing.reading import setting

PROBLEMS_SHOWN = 40


class Refusal:
    """The problems found so far in the table that messages call `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._messages: dict[str, None] = {}
        self._ignorable: dict[str, None] = {}

    def add(self, error: InputError, ignorable: str | None = None) -> None:
        """Record a problem. `ignorable` names the column whose absence would solve it."""
        self._messages[str(error)] = None
        if ignorable is not None:
            self._ignorable[ignorable] = None

    @contextmanager
    def gathering(self, ignorable: str | None = None) -> Iterator[None]:
        """Record the InputError that ends the `with` block, if one does, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.add(error, ignorable)

    def raise_if_any(self, input_count: int = 0) -> None:
        """Raise one error for all the problems. It offers to leave their columns out, if some input would remain."""
        messages = list(self._messages)
        if len(messages) == 1:
            raise InputError(messages[0])
        if not messages:
            return
        lines = [f"{self.source} has {len(messages):,} problems:"]
        lines += [f"- {message.removeprefix(f'{self.source}, ')}" for message in messages[:PROBLEMS_SHOWN]]
        if len(messages) > PROBLEMS_SHOWN:
            lines.append(f"- and {len(messages) - PROBLEMS_SHOWN:,} more.")
        if 1 < len(self._ignorable) < input_count:
            lines.append(f"To leave out all of these columns, add {setting('ignore', list(self._ignorable))}.")
        raise InputError("\n".join(lines))
