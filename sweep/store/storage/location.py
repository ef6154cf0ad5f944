"""Where a store is: a local folder or an S3 prefix."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import fsspec
from fsspec.asyn import sync

from sweep.errors import InputError
from sweep.paths import locate
from sweep.store.storage.faults import StoreError, explained, remote_code

StoreSource = str | os.PathLike[str]

PARTIAL_SUFFIX = ".partial"
"""The suffix that a local file has while it is being written, by this package or by Zarr."""
S3_URL = re.compile(r"s3://[\w.-]+(/[^*?\[\]#@:]*)?")


@dataclass(frozen=True)
class Location:
    """The folder or S3 prefix of a store, with operations on its files. A key is a file's path within the store."""

    url: str
    """An absolute path or a URL, so that it means the same to every worker."""

    @classmethod
    def of(cls, store: StoreSource) -> Self:
        """Check a path or URL that a user gave, and return its location."""
        if not isinstance(store, str | os.PathLike):
            raise InputError(f"This takes a store's path or URL, and got a {type(store).__name__}. Give the path.")
        text = os.fspath(store).removeprefix("file://")
        if "://" not in text:
            return cls(os.path.realpath(locate(text)))
        if not S3_URL.fullmatch(text):
            # The URL is not quoted, since it may hold a key.
            raise InputError(
                "The store must be a path or s3://BUCKET/PREFIX, with none of * ? [ ] # @ : after the s3://. "
                "Put credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL."
            )
        _forget_old_connections(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))
        return cls(text.rstrip("/"))

    def __str__(self) -> str:
        return self.url

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def files(self) -> Any:
        """The fsspec file system that holds the store."""
        return fsspec.filesystem("file") if self.is_local else fsspec.filesystem("s3", use_listings_cache=False)

    def path(self, key: str) -> str:
        return f"{self.url}/{key}"

    def exists(self) -> bool:
        with explained(self):
            return bool(self.files.exists(self.url))

    def names(self) -> list[str]:
        """Return the names of the files and folders at the top of the store."""
        with explained(self):
            try:
                paths = self.files.ls(self.url, detail=False)
            except FileNotFoundError:
                return []
        return [name for path in paths if (name := path.rpartition("/")[2])]

    def keys_under(self, folder: str) -> list[str]:
        """Return the path of every file below one of the store's folders, relative to that folder."""
        with explained(self):
            start = len(self.path(folder).removeprefix("s3://")) + 1
            return [path[start:] for path in self._files_under(self.path(folder))]

    def _files_under(self, path: str) -> list[str]:
        # Some S3 servers list a folder that has been emptied.
        return [name for name, entry in self.files.find(path, detail=True).items() if entry["type"] != "directory"]

    def missing(self, keys: Iterable[str]) -> list[str]:
        """Return those of the keys that have no file."""
        keys = list(keys)
        paths = [self.path(key) for key in keys]
        with explained(self):
            found = map(os.path.exists, paths) if self.is_local else sync(self.files.loop, self._exist_remotely, paths)
            return [key for key, exists in zip(keys, found, strict=True) if not exists]

    async def _exist_remotely(self, paths: list[str]) -> list[bool]:
        return await asyncio.gather(*map(self.files._exists, paths))

    def read_many(self, keys: Iterable[str]) -> dict[str, bytes | None]:
        """Return what `read` gives for each key. An object store is asked for all of them at once."""
        keys = list(keys)
        paths, whole = [self.path(key) for key in keys], [None] * len(keys)
        with explained(self):
            contents = dict(zip(keys, self.files.cat_ranges(paths, whole, whole, on_error="return"), strict=True))
        return {key: content if isinstance(content, bytes) else self.read(key) for key, content in contents.items()}

    def read(self, key: str) -> bytes | None:
        """Return the bytes of a small file in the store, or None where there is none."""
        with explained(self):
            try:
                return self.files.cat_file(self.path(key))
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
                if remote_code(error) == "NoSuchBucket":
                    raise
                return None

    def write(self, key: str, content: bytes, durable: bool = False) -> None:
        """Replace a small file in one step. A `durable` one is on the disk before this returns."""
        with explained(self):
            if not self.is_local:
                self.files.pipe_file(self.path(key), content)
                return
            staged = Path(self.path(key + PARTIAL_SUFFIX))
            staged.parent.mkdir(parents=True, exist_ok=True)
            try:
                with staged.open("wb") as file:
                    file.write(content)
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                staged.replace(self.path(key))
            finally:
                staged.unlink(missing_ok=True)
            if durable:
                sync_folder(staged.parent)

    def remove(self, key: str) -> None:
        """Delete a file or a folder, if it is there. A deleted folder does not come back after a power cut."""
        path = self.path(key)
        with explained(self):
            if not self.is_local:
                self._remove_remotely(path)
            elif Path(path).is_dir():
                shutil.rmtree(path)
                sync_folder(Path(path).parent)
            else:
                Path(path).unlink(missing_ok=True)

    def _remove_remotely(self, path: str) -> None:
        found = self._files_under(path)
        with suppress(PermissionError):
            if len(found) == 1:
                self.files.rm_file(found[0])
            elif found:
                self.files.rm(found)
        # When it deletes many keys at once, s3fs does not report those that the server refused.
        if found and self._files_under(path):
            raise StoreError(f"Cannot delete files in {self}. Give these credentials the s3:DeleteObject permission.")


@lru_cache(maxsize=1)
def _forget_old_connections(settings: frozenset[tuple[str, str]]) -> None:
    """Drop fsspec's S3 connections, which keep the credentials that they began with.

    The cache on this function makes it run only when the `settings`, which are the AWS_ variables, have changed.
    """
    fsspec.get_filesystem_class("s3").clear_instance_cache()


def sync_folder(folder: Path) -> None:
    """Flush a folder's list of files to the disk, where the file system offers that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
