"""The file in which a store records why the tasks of its last run failed."""

import json
from collections.abc import Mapping

from sweep.store.storage.location import Location

FAILURES_KEY = "failures.json"
MAX_RECORDED = 100
"""The most failures that the file lists."""


def read_failures(location: Location) -> dict[str, str]:
    """Return the reason for each failed task, by the task's description."""
    try:
        return json.loads(location.read(FAILURES_KEY) or b"{}")
    except json.JSONDecodeError:
        return {}


def write_failures(location: Location, failures: Mapping[str, str]) -> None:
    """Replace the recorded failures. Without any, the file is deleted."""
    if failures:
        location.write(FAILURES_KEY, json.dumps(dict(list(failures.items())[:MAX_RECORDED])).encode())
    else:
        location.remove(FAILURES_KEY)
