"""The codes that say whether a cell of a cube has been computed."""

from enum import IntEnum


class Status(IntEnum):
    """The codes in a cube's `status` variable. A cell is one trial at one point of the grid.

    Attributes
    ----------
    PENDING
        The cell has not been computed yet.
    DONE
        The cell has its results. Only these cells hold numbers.
    UNRESOLVED
        The error is beyond the precision of float64: the variance is enormous, or the ridge is 0 and the matrix of
        training features is singular.
    UNDEFINED
        There is no such experiment, as when N is larger than a table's number of rows.
    FAILED
        The cell's task failed. `sweep.status` gives the reason, and running the sweep again retries it.

    Examples
    --------
    >>> cube = sweep.open("results/workflow.zarr")
    >>> bool((cube.status == sweep.Status.PENDING).any())
    False
    """

    PENDING = 0
    DONE = 1
    UNRESOLVED = 2
    UNDEFINED = 3
    FAILED = 4
