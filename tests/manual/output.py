"""Comparing the output that a page shows with what was really printed."""

import re
from decimal import Decimal

NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")
TOKEN = re.compile(rf"{NUMBER.pattern}|[^\W\d]+|\S")
ELLIPSIS = re.compile(r"\.\.\.|…")
ROUND_OFF = Decimal("1e-6")


def matches(shown, printed):
    """Return whether the texts agree, apart from white space, rounding, and whatever an ellipsis stands for."""
    pieces, tokens = [TOKEN.findall(piece) for piece in ELLIPSIS.split(shown)], TOKEN.findall(printed)
    if len(pieces) == 1:
        return _agree(pieces[0], tokens)
    first, *middle, last = pieces
    if not _agree(first, tokens[: len(first)]):
        return False
    position, end = len(first), len(tokens) - len(last)
    for piece in middle:
        while position < end and not _agree(piece, tokens[position : position + len(piece)]):
            position += 1
        position += len(piece)
    return position <= end and _agree(last, tokens[end:])


def _agree(shown, printed):
    return len(shown) == len(printed) and all(map(_token_agrees, shown, printed))


def _token_agrees(shown, printed):
    if not (NUMBER.fullmatch(shown) and NUMBER.fullmatch(printed)):
        return shown == printed
    expected, actual = Decimal(shown.replace(",", "")), Decimal(printed.replace(",", ""))
    # A small whole number is a count or a coverage, so 1 must not stand for 0.95.
    if shown.isdigit() and expected < 100:
        return expected == actual
    half_of_last_digit = Decimal("0.5").scaleb(expected.as_tuple().exponent)
    return abs(expected - actual) <= half_of_last_digit + ROUND_OFF * expected
