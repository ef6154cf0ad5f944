"""Why tasks failed."""

import json
from collections.abc import Mapping

from sweep.store.storage.location import Location

FAILURES_KEY = "failures.json"
MAX_RECORDED = 100


def read_failures(location: Location) -> dict[str, str]:
    """The reason for each failed task, by its description."""
    try:
        return json.loads(location.read(FAILURES_KEY) or b"{}")
    except json.JSONDecodeError:
        return {}


def write_failures(location: Location, failures: Mapping[str, str]) -> None:
    if failures:
        location.write(FAILURES_KEY, json.dumps(dict(list(failures.items())[:MAX_RECORDED])).encode())
    else:
        location.remove(FAILURES_KEY)
