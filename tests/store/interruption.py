"""Stopping a run after any single write, as a kill would, on a Dask cluster inside this process."""

import os
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from zarr.storage import LocalStore

import sweep
from sweep.store.storage import location
from sweep.store.storage.location import Location


class Killed(Exception):
    """The process has died, so it writes nothing more."""


@contextmanager
def client_in_process():
    """Its worker is a thread of this process, so that a test sees every write."""
    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    options = {"processes": False, "n_workers": 1, "threads_per_worker": 1, "memory_limit": 0, "silence_logs": 50}
    with LocalCluster(**private, **options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


class Fuse:
    """Lets files be written and deleted, until `count` of them have had a path that contains `part`."""

    def __init__(self, part, count):
        self.part, self.left = part, count

    def spend(self, path):
        if self.left <= 0:
            raise Killed
        self.left -= self.part in str(path)

    def install(self, patch):
        set_chunk, write, unlink = LocalStore.set, Location.write, Path.unlink

        async def guarded_set(store, key, value):
            self.spend(f"/{key}")
            await set_chunk(store, key, value)

        def guarded_write(place, key, content, **options):
            self.spend(f"/{key}")
            write(place, key, content, **options)

        def guarded_unlink(path, **options):
            if path.suffix != ".partial" and path.exists():
                self.spend(path)
            unlink(path, **options)

        class FileByFile:
            @staticmethod
            def rmtree(path):
                for folder, _, names in os.walk(path, topdown=False):
                    for name in names:
                        Path(folder, name).unlink()
                    Path(folder).rmdir()

        patch.setattr(LocalStore, "set", guarded_set)
        patch.setattr(Location, "write", guarded_write)
        patch.setattr(Path, "unlink", guarded_unlink)
        patch.setattr(location, "shutil", FileByFile)


@contextmanager
def killed_after(part, count, store, client):
    """Kill whatever runs inside after it has written or deleted `count` files whose paths contain `part`."""
    with pytest.MonkeyPatch.context() as patch:
        Fuse(part, count).install(patch)
        with suppress(Killed):
            yield
        # The worker has one thread, so this waits for the task that was under way.
        client.submit(int, pure=False).result()
    # The claim names this process, which would by now be dead.
    for claim in Path(store).glob("*.lock"):
        claim.unlink()


def run_until(part, count, workflow, store, client):
    with killed_after(part, count, store, client):
        sweep.run(workflow, store, client=client, progress=False)
