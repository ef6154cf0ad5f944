"""The state of a cell."""

from enum import IntEnum


class Status(IntEnum):
    """The codes of a cube's `status` variable. Only done cells hold numbers."""

    PENDING = 0
    DONE = 1
    UNRESOLVED = 2
    """Beyond float64: the variance is enormous, or the design is singular at λ = 0."""
    UNDEFINED = 3
    """No such experiment, such as N above a table's rows."""
    FAILED = 4
