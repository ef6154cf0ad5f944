"""The base of every table in a workflow, and the wording of its errors."""

import re
import reprlib
from collections.abc import Collection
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
    """An immutable table that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    hidden: ClassVar[frozenset[str]] = frozenset()
    """Fields that the product fills in, and so does not offer to users."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            refuse_unknown_keys(table, cls.model_fields, cls.hidden)
        return table

    @classmethod
    def parse(cls, table: Any, path: str = "", **context: Any) -> Self:
        """Validate `table`, which stands at the dotted `path`, or raise one message about its first fault."""
        try:
            return cls.model_validate(table, context=context)
        except ValidationError as error:
            fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            raise cause
        key = ".".join(part for part in (path, *fault["loc"]) if part and isinstance(part, str))
        if fault["type"] == "missing":
            raise InputError(f"{key} is missing. Add it to the workflow.")
        remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        remedy = (
            re.sub(r"\d*\.\d{8,}|\d{13,}", lambda number: f"{float(number[0]):g}", remedy)
            if "than" in fault["type"]
            else remedy
        )
        if fault["type"] in ("model_type", "dict_type"):
            remedy = "it should be a table of keys and values"
        elif isinstance(fault["input"], list) and not fault["input"]:
            remedy = "the list is empty. Give at least one value"
        value = "" if isinstance(fault["input"], dict) else f" = {reprlib.repr(fault['input'])}"
        raise InputError(f"{key}{value}: {remedy.rstrip('.')}.".removeprefix(": "))
