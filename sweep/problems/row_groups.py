"""A table's rows by group, in the form from which the error of any fit on them follows."""

from dataclasses import dataclass

from sweep.arrays import Array


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The groups of a table. A table without groups counts as one group, which has no name.

    The factor of some rows is R in [Ψᵀ y] = QR, with their labels y as the last column. A fit's squared errors on them
    sum to ‖R·(fit, −1)‖², which keeps its digits however small it is beside ‖y‖².
    """

    names: list[str]
    membership: Array
    """The position of each row's group, for every row of the table."""
    population_counts: Array
    """How many rows of the population each group has."""
    holdout_counts: Array
    """How many held-out rows each group has."""
    population_factors: list[Array]
    """The factor of each named group's rows in the population."""
    holdout_factors: list[Array]
    """The factor of each group's held-out rows."""
