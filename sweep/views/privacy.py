"""Removing folders from paths, since a page may be shown to others and a folder can name a user or a project."""

import re
from pathlib import PureWindowsPath

SEPARATOR = r"(?:(?<!<)/(?! )|\\(?=[\w.\\]))"
"""Matches a slash or backslash, unless it closes an HTML tag, is a division sign, or escapes a character."""
QUOTED_PATH = rf"""(?<!\w)(?P<quote>['"])(?P<quoted>(?:(?!(?P=quote)).)*{SEPARATOR}.*?)(?=(?P=quote)|$)"""
BARE_PATH = rf"""(?P<bare>[^\s"(\[]*{SEPARATOR}(?:(?:(?!: ).)*[/\\])?[^\s,:")\]]*)"""
"""Matches a path without quotes. A folder's name may have spaces, so it runs to its clause's last separator."""
PATH = re.compile(f"{QUOTED_PATH}|{BARE_PATH}")


def file_name(path: str) -> str:
    """Return the last part of a POSIX path, a Windows path or a URL."""
    return PureWindowsPath(path.replace("\\", "/").rstrip("/").rpartition("/")[2]).name


def without_folders(message: str) -> str:
    """Return a message with each path cut to its file's name.

    A name with no extension may be a folder's, so it becomes "…".
    """

    def shortened(match: re.Match[str]) -> str:
        name = file_name(match["quoted"] or match["bare"])
        return (match["quote"] or "") + (name if re.search(r".\.\w+\.?$", name) else "…")

    return PATH.sub(shortened, message)
