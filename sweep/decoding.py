"""Decoding users' text files, in the encodings that editors and spreadsheets save."""

import logging

from bs4 import UnicodeDammit

# Beautiful Soup would print a warning about an empty file, in addition to our own error.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(data: bytes) -> str:
    """Decode text in UTF-8, UTF-16 or Windows-1252, and drop any byte-order mark."""
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
