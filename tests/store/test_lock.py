import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sweep
from sweep.store.storage import lock
from sweep.store.storage.location import Location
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


def test_a_container_that_shares_the_hosts_name_is_not_taken_for_dead(location):
    """Its process numbers mean nothing here."""
    claim = {"host": socket.gethostname(), "pid": 1, "started": -99, "processes": "another", "renewed": time.time()}
    location.write(RIVAL, json.dumps(claim).encode())
    with pytest.raises(sweep.InputError, match="being written"), lock.writing(location):
        pass


def test_a_copy_made_during_a_run_is_free_and_the_store_under_another_path_is_not(tmp_path):
    with lock.writing(Location.of(tmp_path / "store")):
        copy = Location.of(shutil.copytree(tmp_path / "store", tmp_path / "copy"))
        with lock.writing(copy) as token:
            assert copy.names() == [token]
        (tmp_path / "mount").symlink_to(tmp_path / "store")
        with pytest.raises(sweep.InputError, match="being written"), lock.writing(Location(str(tmp_path / "mount"))):
            pass
