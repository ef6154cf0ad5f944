"""Where a store is: a local folder or an object-store URL."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import fsspec

StoreSource = str | os.PathLike[str]


@dataclass(frozen=True)
class Location:
    url: str
    """An absolute path or a URL, so that it means the same to every worker."""

    @classmethod
    def of(cls, store: StoreSource) -> Self:
        text = os.fspath(store).removeprefix("file://")
        return cls(text.rstrip("/") if "://" in text else str(Path(text).expanduser().resolve()))

    def __str__(self) -> str:
        return self.url

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def files(self) -> Any:
        """The fsspec file system that holds it."""
        if self.is_local:
            return fsspec.filesystem("file", auto_mkdir=True)
        return fsspec.url_to_fs(self.url, use_listings_cache=False)[0]

    def path(self, key: str) -> str:
        return f"{self.url}/{key}"

    def read(self, key: str) -> bytes | None:
        """The bytes of a small file in the store, or None where there is none."""
        try:
            return self.files.cat_file(self.path(key))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, key: str, content: bytes) -> None:
        """Replace a small file in one step."""
        if self.is_local:
            staged = self.path(f"{key}.partial")
            self.files.pipe_file(staged, content)
            Path(staged).replace(self.path(key))
        else:
            self.files.pipe_file(self.path(key), content)

    def remove(self, key: str) -> None:
        if self.files.exists(self.path(key)):
            self.files.rm(self.path(key), recursive=True)
