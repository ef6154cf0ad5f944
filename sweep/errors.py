"""The two ways in which a command can fail."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and commands exit with status 2."""


class RunError(RuntimeError):
    """A run that started but could not finish every cell. Commands exit with status 1."""


def suggest(name: object, choices: Iterable[object]) -> str:
    """The remedy for an unknown name: the nearest of the choices, then all of them."""
    by_lowercase = {str(choice).lower(): str(choice) for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lowercase, n=1)
    guess = f"Did you mean {by_lowercase[nearest[0]]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(by_lowercase.values())}"


class ProblemError(ValueError):
    """A kernel that cannot be built. The message starts with the key at fault, within the kernel's table."""
