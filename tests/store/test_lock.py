import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sweep
from sweep.store import lock
from sweep.store.location import Location
from tests.faults import wait_until, workflow

RIVAL = f"sweep-{'0' * 32}.lock"


@pytest.fixture
def location(tmp_path):
    return Location.of(tmp_path)


def test_writers_that_start_together_never_overlap(location):
    start, inside, seen = threading.Barrier(4), [], []

    def contend(number):
        start.wait()
        try:
            with lock.writing(location):
                inside.append(number)
                time.sleep(0.02)
                seen.append(len(inside))
                inside.remove(number)
        except sweep.InputError:
            pass

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(contend, range(32)))
    assert len(seen) >= 8 and set(seen) == {1}
    assert location.names() == []


def test_a_second_writer_is_refused(run, location):
    with lock.writing(location), pytest.raises(sweep.InputError, match="being written by process"):
        run(workflow(), location.url)


def test_a_dead_writer_on_this_host_blocks_nobody(location):
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        pass
    claim = {"host": socket.gethostname(), "pid": process.pid, "started": 0, "renewed": time.time()}
    location.write(RIVAL, json.dumps(claim).encode())
    with lock.writing(location) as token:
        assert location.names() == [token]


def test_a_lock_from_another_host_expires(location):
    def claim(age):
        location.write(RIVAL, json.dumps({"host": "elsewhere", "pid": 1, "renewed": time.time() - age}).encode())

    claim(0)
    with pytest.raises(sweep.InputError, match="expires within 120 s"), lock.writing(location):
        pass
    claim(lock.LEASE_SECONDS + 1)
    with lock.writing(location), pytest.raises(lock.LostLockError):
        lock.require_lock(location, RIVAL)


def test_the_lease_is_renewed(location, monkeypatch):
    monkeypatch.setattr(lock, "RENEWAL_SECONDS", 0.01)
    with lock.writing(location) as token:
        first = location.read(token)
        assert wait_until(lambda: location.read(token) not in (first, None))
