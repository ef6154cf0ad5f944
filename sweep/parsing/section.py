"""The base class of every section (a TOML table) of a workflow, and the wording of its errors."""

import re
import reprlib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from sweep.errors import InputError, suggest

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Whole = Annotated[int, Field(strict=True), BeforeValidator(lambda n: int(n) if isinstance(n, np.integer) else n)]
Count = Annotated[Whole, Field(ge=1)]


def refuse_unknown_keys(table: dict[Any, Any], known: Collection[str], hidden: Collection[str]) -> None:
    """Refuse the first key of `table` that is not known, and suggest the known keys that are not hidden."""
    for key in table:
        if key not in known:
            offered = [name for name in known if name not in hidden]
            raise ValueError(f"unknown key {key!r} (set to {reprlib.repr(table[key])}). {suggest(key, offered)}")


class Section(BaseModel):
    """An immutable section of a workflow, whose fields are its keys. It refuses any other key."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    hidden: ClassVar[frozenset[str]] = frozenset()
    """The fields that the package fills in itself, and so does not suggest to users."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            refuse_unknown_keys(table, cls.model_fields, cls.hidden)
        return table

    @classmethod
    def parse(cls, table: Any, path: str = "", **context: Any) -> Self:
        """Validate `table`, which stands at the dotted `path`, or raise an `InputError` about its first fault.

        Validators can read the keyword arguments as their `context`.
        """
        try:
            return cls.model_validate(table, context=context)
        except ValidationError as error:
            fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause
        raise InputError(_describe(fault, path))


def _describe(fault: Mapping[str, Any], path: str) -> str:
    """Word one of pydantic's errors as the key at fault, its value, and a remedy."""
    key = ".".join(part for part in (path, *fault["loc"]) if part and isinstance(part, str))
    if fault["type"] == "missing":
        return f"{key} is missing. Add it to the workflow."
    remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if "than" in fault["type"]:
        # pydantic writes a limit such as 1e30 with all its digits.
        remedy = re.sub(r"\d*\.\d{8,}|\d{13,}", lambda number: f"{float(number[0]):g}", remedy)
    if fault["type"] in ("model_type", "dict_type"):
        remedy = "it should be a table of keys and values"
    elif isinstance(fault["input"], list) and not fault["input"]:
        remedy = "the list is empty. Give at least one value"
    value = "" if isinstance(fault["input"], dict) else f" = {reprlib.repr(fault['input'])}"
    return f"{key}{value}: {remedy.rstrip('.')}.".removeprefix(": ")
