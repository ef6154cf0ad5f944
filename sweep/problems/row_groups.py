"""A table's groups of rows, reduced to small matrices that give the error of any fit on each group."""

from dataclasses import dataclass

from sweep.arrays import Array


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The groups of a table. A table without groups counts as one group, which has no name.

    The factor of a set of rows is R in the QR factorisation of [Ψᵀ y], where Ψ holds the modes at those rows and y
    their labels. A fit's squared errors on them sum to ‖R·(fit, −1)‖², which stays accurate even far below ‖y‖².
    """

    names: list[str]
    membership: Array
    """The position of each row's group, for every row of the table."""
    population_counts: Array
    """The number of each group's rows in the population, which is the rows that are not held out."""
    holdout_counts: Array
    """The number of each group's held-out rows."""
    copies: Array | None
    """A number for each row of the table that its exact copies share, or None where no row has a copy."""
    population_factors: list[Array]
    """The factor of each named group's rows in the population."""
    holdout_factors: list[Array]
    """The factor of each group's held-out rows."""
