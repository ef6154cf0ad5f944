"""Reads a column of dates or times as days since 1970, where only one order of day, month and year fits them all."""

import re
import warnings
from contextlib import suppress
from datetime import datetime

import numpy as np

from sweep.arrays import Array
from sweep.parsing.reading import setting
from sweep.tables.columns.text import MISSING_NUMBER, TextColumn
from sweep.tables.frame import Frame

ISO = "ISO8601"
"""What pandas calls the formats that start with the year, as 2024-03-31 and 2024-03-31T12:00:00Z do."""
TIME_FORMATS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_SHORT_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH = f"{_SHORT_MONTH}[a-z]*"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",
    rf"\d\d?[-/. ]+{_MONTH}[-/., ]+(\d\d|\d{{4}})",
    rf"{_MONTH}\.? \d\d?,? \d{{4}}",
    rf"{_SHORT_MONTH} \d{{4}}",
)
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( [ap]m)?"
LOOKS_LIKE_DATE = rf"(?i)^(({'|'.join(_DAYS)})((T|,? +)\d\d?:.*)?|\d{{4}}-(0[1-9]|1[0-2])|{_TIME})$"
_SHORT_YEAR = re.compile(r"^(\d\d?([-/. ])\w+\2)(\d\d)\b")


def holds_dates(text: TextColumn, date_format: str | None) -> bool:
    """Return whether most of a column's cells look like dates, or its first is one in the user's `date_format`."""
    present = ~text.among(MISSING_NUMBER)
    if date_format and present.any():
        with suppress(ValueError):
            return bool(datetime.strptime(text.cells[int(present.argmax())].as_py(), date_format))
    return bool(2 * text.matches(LOOKS_LIKE_DATE).sum() > present.sum())


def read_dates(frame: Frame, name: str, text: TextColumn, preferred: str | None, remedy: str) -> tuple[Array, str]:
    """Return a column's days since 1970, with NaN where one is missing, and their format.

    The format is the `preferred` one if any cell has it. `remedy` ends the error about a cell that is no date.
    """
    present = ~text.among(MISSING_NUMBER)
    _, firsts, positions = np.unique(text.positions, return_index=True, return_inverse=True)
    cells = text.cells.take(firsts).to_pylist()

    def days(date_format: str) -> Array:
        return np.where(present, _days(cells, date_format)[positions], np.nan)

    readings = {preferred: days(preferred)} if preferred else {}
    if not any(np.isfinite(values).any() for values in readings.values()):
        example = text.cells[int(text.matches(LOOKS_LIKE_DATE).argmax())].as_py() if len(present) else ""
        readings |= {date_format: days(date_format) for date_format in _possible_formats(example)}
    counts = {date_format: np.isfinite(values).sum() for date_format, values in readings.items()}
    best, *tied = (date_format for date_format in readings if counts[date_format] == max(counts.values()))
    wrong = present & np.isnan(readings[best])
    if wrong.any():
        complaint = "is not a date like the rest of its column"
        if not counts[best]:
            complaint = "is no date in a known format, and date_format does not give its own"
        raise frame.fault(name, wrong, f"{complaint}. {remedy}")
    for other in tied:
        doubtful = present & (readings[best] != readings[other])
        if doubtful.any():
            choices = " or ".join(setting("date_format", date_format) for date_format in (best, *tied))
            raise frame.fault(name, doubtful, f"could be more than one date. Say how it is written: {choices}")
    return readings[best], best


def _days(cells: list[str], date_format: str) -> Array:
    """Return the days since 1970 in UTC, with NaN for a cell that does not have the format."""
    import pandas as pd

    times = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True).tz_localize(None).to_numpy()
    return (times.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _possible_formats(example: str) -> list[str]:
    """Return the formats that a column with this cell could have."""
    from pandas.tseries.api import guess_datetime_format

    if re.match(r"\d{4}-", example):
        return [ISO]
    if re.fullmatch(f"(?i){_TIME}", example):
        return list(TIME_FORMATS)
    if re.fullmatch(rf"(?i){_SHORT_MONTH} \d{{4}}", example):
        return ["%b %Y"]
    # pandas guesses only from a year of four digits.
    short_year = _SHORT_YEAR.match(example)
    with warnings.catch_warnings(action="ignore"):
        guesses = [
            guess_datetime_format(_SHORT_YEAR.sub(r"\g<1>2000", example), dayfirst=first) for first in (True, False)
        ]
    formats = [guess for guess in guesses if guess and not re.match(r"%Y.%d", guess)]
    # The short and the full name of May are the same.
    formats += [date_format.replace("%B", "%b") for date_format in formats]
    if short_year:
        formats = [date_format.replace("%Y", "%y") for date_format in formats]
        formats += [re.sub(r"^%d(.%m.)%y", r"%y\1%d", date_format) for date_format in formats]
    # 18.00.00 looks like a date, and can only be a time.
    return list(dict.fromkeys(formats)) or ["%H.%M.%S"]
