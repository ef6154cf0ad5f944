"""Reads and writes a model's file: an uncompressed ZIP archive of one JSON description and its arrays."""

import json
import os
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic import Field, ValidationError

from sweep.arrays import Array
from sweep.deployment.description import FORMAT, VERSION, Description
from sweep.deployment.parts import Part, require
from sweep.destination import check_destination, staged
from sweep.errors import InputError
from sweep.paths import locate

DESCRIPTION = "krr-sweep-model.json"
"""The name of the archive's first member. It stands at a fixed place in the file, and so marks it as a model."""
ZIP_MARK, NAME_START = b"PK\x03\x04", 30
MAX_FILE_BYTES, MAX_DESCRIPTION_BYTES, MAX_MEMBERS = 2**32, 2**26, 2**16
_DAMAGE = (BadZipFile, ValueError, EOFError, OSError, RuntimeError, OverflowError)
"""What zipfile and json raise for damaged content. A RuntimeError stands for encryption, or for nesting too deep."""


class ArrayReference(Part):
    """What stands for an array in the description. The `member` holds its little-endian values, row after row."""

    member: str
    dtype: Literal["float64"]
    shape: Annotated[list[Annotated[int, Field(ge=0, le=MAX_FILE_BYTES)]], Field(min_length=1, max_length=2)]


def model_destination(path: str | os.PathLike[str]) -> Path:
    """Return a user's path for a model's file. It may replace an earlier model, and nothing else that has content."""
    destination = check_destination(path, None)
    if os.path.exists(destination):  # noqa: PTH110, since Path.exists raises for a name that is too long
        with suppress(OSError):
            if destination.is_file() and (destination.stat().st_size == 0 or _is_marked(destination)):
                return destination
        raise InputError(f"{path} exists and is not a saved model, so it would be lost. Give another path.")
    return destination


def write_model(description: Description, path: str | os.PathLike[str]) -> Path:
    """Write the description's file whole or not at all, and return its path. Equal models give equal bytes."""
    destination, arrays = model_destination(path), dict[str, Array]()

    def keep(values: Array) -> dict[str, Any]:
        member = f"arrays/{len(arrays)}"
        arrays[member] = np.ascontiguousarray(values, "<f8").ravel()
        return {"member": member, "dtype": "float64", "shape": list(values.shape)}

    text = description.model_dump_json(indent=1, context=keep).encode()
    with staged(destination) as draft:
        with ZipFile(draft, "w") as archive:
            archive.writestr(ZipInfo(DESCRIPTION), text)
            for member, values in arrays.items():
                archive.writestr(ZipInfo(member), values.view(np.uint8).data)
        if excess := _excess(draft.stat().st_size, len(text), len(arrays) + 1):
            raise InputError(f"The model cannot be saved, because it has {excess}. Fit it at a lower rank.")
    return destination


def read_model(path: str | os.PathLike[str]) -> Description:
    """Read and check a model's file. Any fault in it raises an InputError."""
    source = locate(path)
    try:
        size = source.stat().st_size
        is_model = source.is_file() and _is_marked(source)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not is_model:
        raise InputError(f"{path} is not a saved model. Give a file that `sweep tune --save` or `model.save` wrote.")
    try:
        require(size <= MAX_FILE_BYTES, f"it has {_excess(size)}")
        with ZipFile(source) as archive:
            return _read_description(_Members(archive, size), path)
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    except BadZipFile as error:
        cause = f"it is cut short or altered: {error}"
    except _DAMAGE as error:
        cause = str(error) or "it is cut short"
    printable = "".join(filter(str.isprintable, cause[:300])).rstrip(".")
    raise InputError(f"{path} is a damaged model ({printable}). Copy it again, or save the model again.")


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(NAME_START + len(DESCRIPTION))
    return start.startswith(ZIP_MARK) and start[NAME_START:] == DESCRIPTION.encode()


def _excess(file_bytes: int, description_bytes: int = 0, members: int = 0) -> str | None:
    """Return words for the first size that is past its limit, if one is."""
    sizes = {
        "bytes": (file_bytes, MAX_FILE_BYTES),
        "bytes of description": (description_bytes, MAX_DESCRIPTION_BYTES),
        "members": (members, MAX_MEMBERS),
    }
    return next((f"{n:,} {unit}, and the limit is {most:,}" for unit, (n, most) in sizes.items() if n > most), None)


class _Members:
    """The members of an archive. Each is read at most once, so that they never take more memory than the file."""

    def __init__(self, archive: ZipFile, size: int) -> None:
        members = archive.infolist()
        self.archive, self.unread = archive, {member.filename: member for member in members}
        require(DESCRIPTION in self.unread, "it has no description")
        excess = _excess(size, self.unread[DESCRIPTION].file_size, len(members))
        require(not excess, f"it has {excess}")
        is_stored = all(one.compress_type == ZIP_STORED and one.compress_size == one.file_size for one in members)
        require(is_stored, "a member is compressed")
        require(sum(member.file_size for member in members) <= size, "its members are longer than the file")

    def read(self, name: str) -> bytes:
        """Return a member's content, which zipfile checks against its checksum."""
        require(name in self.unread, f"the member {name!r} is missing, or is used twice")
        return self.archive.read(self.unread.pop(name))

    def array(self, given: Any) -> Array:
        """Return the array that a reference in the description stands for."""
        reference = ArrayReference.model_validate(given)
        content = self.read(reference.member)
        require(len(content) == 8 * prod(reference.shape), "the array's length does not match its shape")
        return np.frombuffer(content, "<f8").reshape(reference.shape)


def _read_description(members: _Members, path: str | os.PathLike[str]) -> Description:
    keys = json.loads(members.read(DESCRIPTION))
    require(isinstance(keys, dict) and keys.get("format") == FORMAT, "its description does not name the format")
    version = keys.get("version")
    require(type(version) is int and version >= 1, "its description has no version")
    if version > VERSION:
        raise InputError(
            f"{path} has model format {version}, and this release reads formats up to {VERSION}. Upgrade krr-sweep."
        )
    return Description.model_validate(keys, context=members.array)
