"""Paths without their folders. A page may be shown to others, and a folder can name a user, a client or a project."""

import re
from pathlib import PureWindowsPath

SEPARATOR = r"(?:(?<!<)/(?! )|\\(?=[\w.\\]))"
"""A slash or a backslash, except where it closes a tag, divides, or escapes a sign."""
QUOTED_PATH = rf"""(?<!\w)(?P<quote>['"])(?P<quoted>(?:(?!(?P=quote)).)*{SEPARATOR}.*?)(?=(?P=quote)|$)"""
BARE_PATH = rf"""(?P<bare>[^\s"(\[]*{SEPARATOR}(?:(?:(?!: ).)*[/\\])?[^\s,:")\]]*)"""
"""A folder's name may have spaces, so this runs to the last separator of its clause."""
PATH = re.compile(f"{QUOTED_PATH}|{BARE_PATH}")


def file_name(path: str) -> str:
    """The last part of a POSIX path, a Windows path or a URL."""
    return PureWindowsPath(path.replace("\\", "/").rstrip("/").rpartition("/")[2]).name


def without_folders(message: str) -> str:
    """A message with each path cut to its file's name. A name with no extension may be a folder's, and becomes "…"."""

    def shortened(match: re.Match[str]) -> str:
        name = file_name(match["quoted"] or match["bare"])
        return (match["quote"] or "") + (name if re.search(r".\.\w+\.?$", name) else "…")

    return PATH.sub(shortened, message)
