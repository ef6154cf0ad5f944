"""Keeps each candidate's errors in a file, so that an interrupted search can resume."""

import hashlib
import json
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.learners.model import Recipe
from sweep.store.storage.location import Location
from sweep.tuning.folds import RIDGES, SplitTable

FORMAT = 1
"""The version of the saved errors. Raise it when a recipe's numbers change, so that older files are not used."""


class Journal:
    """The saved errors of one table and split. With no `location`, it keeps nothing.

    A file is named by a hash of all that decides its errors, so that no other search can take it for its own.
    """

    def __init__(self, location: Location | None, table_digest: str, split: SplitTable) -> None:
        self.location = location
        self.folder = _digest(FORMAT, table_digest, _digest(split.folds.tolist()), RIDGES.tolist())

    def load(self, candidate: Recipe) -> Array | None:
        """Return a candidate's errors, or None if they have not been saved."""
        content = None if self.location is None else self.location.read(self._key(candidate))
        if content is None:
            return None
        try:
            return np.array(json.loads(content), float)
        except ValueError:
            # A power cut can leave a file unfinished. Its candidate is then scored again.
            return None

    def save(self, candidate: Recipe, errors: Array) -> None:
        if self.location is not None:
            self.location.write(self._key(candidate), json.dumps(errors.tolist()).encode())

    def _key(self, candidate: Recipe) -> str:
        return f"{self.folder}/{_digest(candidate.model_dump())}.json"


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
