"""Keeps each result of a search in a file, so that an interrupted search can resume."""

import base64
import hashlib
import json
import posixpath
from typing import Any

import numpy as np

from sweep.learners.recipe import Recipe
from sweep.store.storage.location import Location
from sweep.tuning.folds import SplitTable
from sweep.tuning.tasks import RIDGES

FORMAT = 4
"""The version of the saved results. Raise it when a recipe's numbers change, so that older files are not used."""


class Journal:
    """The saved results of one table and split. With no `location`, it keeps nothing.

    A file is named by a hash of all that decides its content, so that no other search can take it for its own.
    """

    def __init__(self, location: Location | None, table_digest: str, split: SplitTable) -> None:
        self.location = location
        folds = hashlib.sha256(split.folds.astype("<i8").tobytes()).hexdigest()
        self.folder = _digest(FORMAT, table_digest, folds, RIDGES.tolist())

    def load(self, candidate: Recipe, part: str = "") -> dict[str, Any] | None:
        """Return a candidate's errors, or the result in the subfolder `part`, or None if it has not been saved."""
        content = None if self.location is None else self.location.read(self._key(candidate, part))
        if content is None:
            return None
        try:
            return json.loads(content, object_hook=_read_array)
        except ValueError:
            # A power cut can leave a file unfinished. Its result is then computed again.
            return None

    def save(self, candidate: Recipe, result: dict[str, Any], part: str = "") -> None:
        """Save a result, which holds plain values and arrays of floats."""
        if self.location is not None:
            self.location.write(self._key(candidate, part), json.dumps(result, default=_write_array).encode())

    def _key(self, candidate: Recipe, part: str) -> str:
        return posixpath.join(self.folder, part, f"{_digest(candidate.model_dump())}.json")


def _write_array(values: Any) -> dict[str, Any]:
    return {"shape": values.shape, "float64": base64.b64encode(values.astype("<f8").tobytes()).decode()}


def _read_array(entry: dict[str, Any]) -> Any:
    if "float64" not in entry:
        return entry
    return np.frombuffer(base64.b64decode(entry["float64"]), "<f8").reshape(entry["shape"])


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
