"""Loading a user's own bound, which is named on the command line."""

from functools import wraps
from pathlib import Path
from traceback import extract_tb
from typing import Any

from sweep.bounds.setting import BoundFunction, Setting
from sweep.errors import InputError, suggest
from sweep.parsing.loading import FailedLoadError, MissingFileError, MissingNameError, loaded_definition
from sweep.paths import locate


def load_bound(text: str) -> str | BoundFunction:
    """Return the function that `file.py:function` names, or else `text` itself.

    This runs the file, so only a command's own arguments may come here: never text from a store or a URL.
    """
    file, colon, name = text.rpartition(":")
    if text.endswith(".py"):
        raise InputError(f"The bound {text} names no function. Write {text}:function.")
    if not colon:
        return text
    path = locate(file)
    try:
        with loaded_definition(file, name, Path(), is_file=True, accepts=callable) as definition:
            function: BoundFunction = definition
    except MissingFileError:
        raise InputError(f"The bound {text} names {file}, which is not a file. Write it as file.py:function.") from None
    except FailedLoadError as failure:
        raise _fault(text, path, failure.error) from None
    except MissingNameError as missing:
        remedy = suggest(name, missing.defined) if missing.defined else "Define it there"
        raise InputError(f"{file} has no function {name!r}. {remedy}.") from None

    @wraps(function)
    def guarded(setting: Setting) -> Any:
        try:
            return function(setting)
        except InputError:
            raise
        except Exception as error:
            raise _fault(text, path, error) from None

    guarded.__name__ = name
    return guarded


def _fault(text: str, path: Path, error: BaseException) -> InputError:
    """Return an error that says where in the user's file their bound raised `error`."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f" at line {lines[-1]}" if lines else ""
    return InputError(f"The bound {text} raised {type(error).__name__}{place}: {error}. Correct it there.")
