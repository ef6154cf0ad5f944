"""Where a store is: a local folder or an S3 prefix."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import fsspec

from sweep.errors import InputError
from sweep.paths import locate
from sweep.store.faults import explained, remote_code

StoreSource = str | os.PathLike[str]

PARTIAL_SUFFIX = ".partial"
"""Ends the name of a local file until it is whole, here and in Zarr."""
S3_URL = re.compile(r"s3://[\w.-]+(/[^*?\[\]#@:]*)?")


@dataclass(frozen=True)
class Location:
    url: str
    """An absolute path or a URL, so that it means the same to every worker."""

    @classmethod
    def of(cls, store: StoreSource) -> Self:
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
        return cls(text.rstrip("/"))

    def __str__(self) -> str:
        return self.url

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def files(self) -> Any:
        """The fsspec file system that holds it."""
        return fsspec.filesystem("file") if self.is_local else fsspec.filesystem("s3", use_listings_cache=False)

    def path(self, key: str) -> str:
        return f"{self.url}/{key}"

    def exists(self) -> bool:
        with explained(self):
            return bool(self.files.exists(self.url))

    def names(self) -> list[str]:
        """What is directly inside it."""
        with explained(self):
            try:
                paths = self.files.ls(self.url, detail=False)
            except FileNotFoundError:
                return []
        return [name for path in paths if (name := path.rpartition("/")[2])]

    def read(self, key: str) -> bytes | None:
        """The bytes of a small file in the store, or None where there is none."""
        with explained(self):
            try:
                return self.files.cat_file(self.path(key))
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
                if remote_code(error) == "NoSuchBucket":
                    raise
                return None

    def write(self, key: str, content: bytes) -> None:
        """Replace a small file in one step."""
        with explained(self):
            if not self.is_local:
                self.files.pipe_file(self.path(key), content)
                return
            staged = Path(self.path(key + PARTIAL_SUFFIX))
            staged.parent.mkdir(parents=True, exist_ok=True)
            try:
                staged.write_bytes(content)
                staged.replace(self.path(key))
            finally:
                staged.unlink(missing_ok=True)

    def remove(self, key: str) -> None:
        """Delete a file or a folder, if it is there."""
        path = self.path(key)
        with explained(self):
            if not self.is_local:
                if found := self.files.find(path):
                    self.files.rm(found)
            elif Path(path).is_dir():
                shutil.rmtree(path)
            else:
                Path(path).unlink(missing_ok=True)
