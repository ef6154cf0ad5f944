"""The lock that gives a store one writer at a time.

A writer puts a claim, which is a small file with a name of its own, into the store, and then looks for others' claims.
Of two that do so at once, at least one sees the other and withdraws. This needs only that a listing of the store shows
every file that has been written. The name of a writer's claim is its token.
"""

import json
import os
import random
import re
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from sweep.errors import InputError, RunError
from sweep.store.storage.faults import StoreError
from sweep.store.storage.location import Location

CLAIM_NAME = re.compile(r"sweep-[0-9a-f]{32}\.lock")
LEASE_SECONDS = 120
"""How long after its last renewal a claim expires, where its process cannot be looked up."""
RENEWAL_SECONDS = 20
ATTEMPTS = 8
"""How often a writer tries for the lock, since two that start together may both withdraw."""
LONGEST_PAUSE = 0.1
"""The most seconds between two attempts. The pause is random, so that two writers do not meet again."""


class LostLockError(RunError):
    """The store now belongs to another writer."""


@contextmanager
def writing(location: Location) -> Iterator[str]:
    """Hold the store's lock inside the block. Yields the token, with which tasks check the lock before they write."""
    token = f"sweep-{uuid.uuid4().hex}.lock"
    stopped = threading.Event()
    renewer = threading.Thread(target=_keep_renewing, args=(location, token, stopped), daemon=True)
    try:
        _acquire(location, token)
        renewer.start()
        yield token
    finally:
        stopped.set()
        if renewer.is_alive():
            renewer.join()
        _release(location, token)


def require_unlocked(location: Location, token: str | None = None) -> None:
    """Refuse a store that a live process is writing, other than under `token`."""
    _require_dead(location, _other_claims(location, token))


def holds(location: Location, token: str) -> bool:
    """Return whether the claim with this token is still in the store."""
    return bool(location.read(token))


def require_lock(location: Location, token: str) -> None:
    """Stop a task that has outlived its run from writing over a later run's chunks."""
    if not holds(location, token):
        raise LostLockError(
            f"This run has lost its lock on {location}: another run took over, or the store was moved or deleted. "
            "Run it again once no other run is writing, and it will compute whatever the store lacks."
        )


def _release(location: Location, token: str) -> None:
    """Withdraw a claim. This raises no StoreError, since the error that ended the run is the one to report."""
    try:
        location.remove(token)
    except StoreError:
        # An empty claim blocks nobody. One that cannot even be emptied expires.
        with suppress(StoreError):
            location.write(token, b"")


def _acquire(location: Location, token: str) -> None:
    """Claim the store, and delete the claims of dead writers. Raises InputError if a live writer has one."""
    # A policy may allow writing but not deleting. That must show before any result depends on it.
    location.write(token, b"")
    location.remove(token)
    for attempts_left in reversed(range(ATTEMPTS)):
        _claim(location, token)
        others = _other_claims(location, token)
        try:
            _require_dead(location, others)
            break
        except InputError:
            location.remove(token)
            if not attempts_left:
                raise
        time.sleep(random.SystemRandom().uniform(0, LONGEST_PAUSE))
    for name in others:
        location.remove(name)


def _claim(location: Location, token: str) -> None:
    """Write or renew a claim, with all that others need to judge whether its writer is alive."""
    me = {"host": socket.gethostname(), "pid": os.getpid(), "started": _start_of(psutil.Process())}
    place = {"processes": _process_space(), "store": location.url, "inode": _inode(location)}
    location.write(token, json.dumps(me | place | {"renewed": time.time()}).encode())


def _process_space() -> str:
    """Return an identifier of the set of processes that this one can look up.

    The host's name is not enough, since a container may share that name but not the host's processes.
    """
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        # A site may hide other users' processes.
        return f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.getuid()}"
    return ""


def _inode(location: Location) -> int | None:
    """Return a local store's inode, which tells it from its copies even on hosts that mount it at different paths."""
    with suppress(OSError):
        return Path(location.url).stat().st_ino
    return None


def _was_copied(claim: dict[str, Any], location: Location) -> bool:
    """Return whether the claim is on another store, and came here with a copy of that one."""
    inode = _inode(location)
    return claim.get("store", location.url) != location.url and (inode is None or claim["inode"] != inode)


def _keep_renewing(location: Location, token: str, stopped: threading.Event) -> None:
    while not stopped.wait(RENEWAL_SECONDS):
        # The lease outlasts several failed renewals.
        with suppress(StoreError):
            if not holds(location, token):
                return
            _claim(location, token)


def _other_claims(location: Location, token: str | None) -> dict[str, dict[str, Any]]:
    """Return each claim but `token` by name. One that was just withdrawn, or damaged by a power cut, is empty."""
    claims: dict[str, dict[str, Any]] = {name: {} for name in location.names() if CLAIM_NAME.fullmatch(name)}
    claims.pop(token or "", None)
    for name in claims:
        with suppress(json.JSONDecodeError, UnicodeDecodeError):
            claims[name] = json.loads(location.read(name) or b"{}")
    return claims


def _require_dead(location: Location, claims: dict[str, dict[str, Any]]) -> None:
    for claim in claims.values():
        if claim and not _was_copied(claim, location) and _is_alive(claim):
            raise InputError(
                f"{location} is being written by process {claim['pid']} on {claim['host']}. Wait for it or stop it; "
                f"if it died on another host or in a container, its lock expires within {LEASE_SECONDS} s."
            )


def _is_alive(claim: dict[str, Any]) -> bool:
    """Return whether a claim's process is running or, where it cannot be looked up, whether its lease is."""
    if claim["host"] != socket.gethostname() or claim.get("processes", _process_space()) != _process_space():
        return bool(time.time() - claim["renewed"] < LEASE_SECONDS)
    try:
        process = psutil.Process(claim["pid"])
        return abs(_start_of(process) - claim["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return False


def _start_of(process: psutil.Process) -> float:
    """Return when a process started, which tells it from a later one with the same number.

    The time is in seconds from boot, so that it does not change when the clock is reset.
    """
    return float(process.create_time() - psutil.boot_time())
