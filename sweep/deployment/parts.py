"""The base class of the parts of a model's description, and the type of their arrays."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from sweep.arrays import Array


class Part(BaseModel):
    """An immutable part of a model's description. Its fields are the keys of one JSON object in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


def require(condition: object, fault: str) -> None:
    """Raise the ValueError through which a validator reports the `fault`, unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def _read_array(dimensions: int, given: Any, info: ValidationInfo) -> Array:
    """Check an array. In a file it is a reference, which the function that is the validation's context follows."""
    follow: Callable[[Any], Array] | None = info.context
    values = np.ascontiguousarray(given, float) if follow is None else follow(given)
    require(values.ndim == dimensions, f"the array should have {dimensions} dimension(s)")
    require(np.isfinite(values).all(), "the array has a value that is not finite")
    return values


def _write_array(values: Array, info: SerializationInfo) -> Any:
    """Hand an array to the function that is the serialisation's context, and return its reference."""
    keep: Any = info.context
    return keep(values)


Vector = Annotated[Array, PlainValidator(partial(_read_array, 1)), PlainSerializer(_write_array)]
Matrix = Annotated[Array, PlainValidator(partial(_read_array, 2)), PlainSerializer(_write_array)]
