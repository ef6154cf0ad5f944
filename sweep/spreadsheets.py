"""Keeps text in a CSV file from being run as a formula when a spreadsheet opens it."""

from typing import Any

import pyarrow.compute as pc

FORMULA_START = r"^([\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@]|[\t\r])"
SIGNED_NUMBER = r"^[+-]\d+\.?\d*$"


def escape_formulas(cells: Any) -> Any:
    """Put an apostrophe before each cell of an Arrow text column that could run. A signed number is harmless."""
    escaped = pc.replace_substring_regex(cells, FORMULA_START, r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, SIGNED_NUMBER), cells, escaped)
