"""Users' text files, in the encodings that editors and spreadsheets save."""


def decode(data: bytes) -> str:
    """Text in UTF-8, UTF-16 or Windows-1252, without any byte-order mark."""
    if data.isascii():
        # Most files are, and the import would show in the time of a short sweep.
        return data.decode()
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
