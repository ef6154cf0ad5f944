"""Why the tasks of the latest run failed."""

import json
from typing import Any

from sweep.store.location import Location

FAILURES_KEY = "failures.json"
MAX_RECORDED = 100


def read_failures(location: Location) -> list[dict[str, Any]]:
    """Each failed task's `task` and `reason`."""
    return json.loads(location.read(FAILURES_KEY) or b"[]")


def record_failure(location: Location, task: str, reason: str) -> None:
    failures = read_failures(location)
    if len(failures) < MAX_RECORDED:
        location.write(FAILURES_KEY, json.dumps([*failures, {"task": task, "reason": reason}]).encode())


def clear_failures(location: Location) -> None:
    location.remove(FAILURES_KEY)
