"""Decoding users' text files, in the encodings that editors and spreadsheets save."""

import logging
from typing import IO

from bs4 import UnicodeDammit

ENCODINGS = ("utf-8", "cp1252")
# Beautiful Soup would print a warning about an empty file, in addition to our own error.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(data: bytes) -> str:
    """Decode text in UTF-8, UTF-16 or Windows-1252, and drop any byte-order mark."""
    return UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""


def encoding_of(file: IO[bytes]) -> str:
    """Return the encoding of a file that may be too long to hold, judging by its first block that is not ASCII."""
    while block := file.read(2**20) + file.readline(2**20):
        if not block.isascii():
            # In UTF-16, the second byte of the line break is still to come.
            return (
                UnicodeDammit(block + b"\0" * (len(block) % 2), user_encodings=ENCODINGS).original_encoding or "utf-8"
            )
    return "utf-8"
