"""The record of earlier tables, which `python -m benchmarks.metalearning record` writes."""

import json
from dataclasses import dataclass
from importlib.resources import files

RECORD = files(__package__) / "record.json"


@dataclass(frozen=True)
class EarlierTable:
    """What the record holds about one public table."""

    source: str
    """The R package that publishes the table, and the table's name in it."""
    target: str
    family: str
    """A name that it shares with any tables that hold the same or closely related data."""
    features: dict[str, float]
    scores: dict[str, dict[str, float]]
    """The `cv_error` and `test_error` of each model by name, and each candidate's `learning_error`."""


def read_record() -> list[EarlierTable]:
    """Return the tables of the record that comes with the package."""
    return [EarlierTable(**entry) for entry in json.loads(RECORD.read_text(encoding="utf-8"))["tables"]]
