"""Loading a user's own bound, which is named on the command line."""

import ast
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from traceback import extract_tb
from typing import Any

from sweep.bounds.setting import BoundFunction, Setting
from sweep.errors import InputError, suggest
from sweep.parsing.loading import FailedLoadError, MissingFileError, MissingNameError, loaded_definition
from sweep.paths import locate


def load_bound(text: str) -> str | BoundFunction:
    """Return the function that `file.py:function` names, or else `text` itself.

    Parameters may follow the name, as in `file.py:function(C=2)`. This runs the file, so only a command's own
    arguments may come here: never text from a store or a URL.
    """
    call = re.fullmatch(r"(.*:\w+)(\([^:]*)", text)
    file, colon, name = (call[1] if call else text).rpartition(":")
    if text.endswith(".py"):
        raise InputError(f"The bound {text} names no function. Write {text}:function.")
    if not colon:
        return text
    path, parameters = locate(file), _parameters(text, call[2]) if call else {}
    try:
        with loaded_definition(file, name, Path(), is_file=True, accepts=callable) as definition:
            function: Callable[..., Any] = definition
    except MissingFileError:
        raise InputError(f"The bound {text} names {file}, which is not a file. Write it as file.py:function.") from None
    except FailedLoadError as failure:
        raise _fault(text, path, failure.error) from None
    except MissingNameError as missing:
        remedy = suggest(name, missing.defined) if missing.defined else "Define it there"
        raise InputError(f"{file} has no function {name!r}. {remedy}.") from None

    try:
        inspect.signature(function).bind("setting", **parameters)
    except TypeError as error:
        raise InputError(
            f"The bound {text} cannot be called with a setting and these parameters: {error}. Write each parameter "
            f"after its name, as in '{file}:{name}(C=2)'."
        ) from None

    @wraps(function)
    def guarded(setting: Setting, **keywords: Any) -> Any:
        try:
            return function(setting, **keywords)
        except InputError:
            raise
        except Exception as error:
            raise _fault(text, path, error) from None

    guarded.__name__ = name
    return partial(guarded, **parameters) if parameters else guarded


def _parameters(text: str, brackets: str) -> dict[str, Any]:
    """Read the keywords in `brackets`, such as "(C=2, power=0.5)". Their values are literals, and nothing is run."""
    with suppress(SyntaxError, ValueError, TypeError):
        match ast.parse(f"bound{brackets}", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=keywords):
                return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
    raise InputError(f"The parameters of the bound {text} cannot be read. Write them like (C=2, power=0.5).")


def _fault(text: str, path: Path, error: BaseException) -> InputError:
    """Return an error that says where in the user's file their bound raised `error`."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f" at line {lines[-1]}" if lines else ""
    return InputError(f"The bound {text} raised {type(error).__name__}{place}: {error}. Correct it there.")
