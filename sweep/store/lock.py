"""One writer at a time: a lease in the store, renewed while its holder lives."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from sweep.errors import InputError
from sweep.store.location import Location

LOCK_KEY = "sweep.lock"
LEASE_SECONDS = 120
RENEWAL_SECONDS = 20


class LostLockError(RuntimeError):
    """The store now belongs to another writer, or this process sees another folder at its path."""


@contextmanager
def writing(location: Location) -> Iterator[str]:
    """Hold the store's lock. Gives the token that tasks show before they write."""
    if (holder := _holder(location)) and _is_alive(holder):
        raise InputError(
            f"{location} is being written by process {holder['pid']} on {holder['host']}. Wait for it or stop it; "
            f"if it died on another host, its lock expires within {LEASE_SECONDS} s."
        )
    token = uuid.uuid4().hex
    me = {"token": token, "host": socket.gethostname(), "pid": os.getpid(), "started": psutil.Process().create_time()}
    stopped = threading.Event()

    def renew() -> None:
        location.write(LOCK_KEY, json.dumps(me | {"renewed": time.time()}).encode())

    def keep_renewing() -> None:
        while not stopped.wait(RENEWAL_SECONDS) and holds(location, token):
            renew()

    renew()
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield token
    finally:
        stopped.set()
        renewer.join()
        if holds(location, token):
            location.remove(LOCK_KEY)


def holds(location: Location, token: str) -> bool:
    return _holder(location).get("token") == token


def require_lock(location: Location, token: str) -> None:
    """Stop a task that has outlived its run from writing over a later run's chunks."""
    if not holds(location, token):
        raise LostLockError(f"This run no longer holds the lock of {location}.")


def _holder(location: Location) -> dict[str, Any]:
    return json.loads(location.read(LOCK_KEY) or b"{}")


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder["host"] != socket.gethostname():
        return bool(time.time() - holder["renewed"] < LEASE_SECONDS)
    try:
        process = psutil.Process(holder["pid"])
        return abs(process.create_time() - holder["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
