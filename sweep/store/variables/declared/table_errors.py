"""The errors of each fit on parts of a table: its held-out rows, the rows not trained on, and its groups."""

from sweep.store.variables.axes import CELL
from sweep.store.variables.declaration import FOR_GROUPS, FOR_TABLES, NoisyError, TrialVariable


def _by_table(name: str, long_name: str) -> TrialVariable:
    return TrialVariable(name, CELL, long_name, presence=FOR_TABLES, column=None)


def _by_group(name: str, long_name: str) -> TrialVariable:
    return TrialVariable(name, (*CELL, "group"), long_name, presence=FOR_GROUPS, column=None)


def _error(rows: str, long_name: str, column: int) -> NoisyError:
    """Declare `<rows>_error`, which is `<rows>_bias` + σ²·`<rows>_variance_per_noise`."""
    return NoisyError(
        f"{rows}_error", long_name, bias=f"{rows}_bias", variance_per_noise=f"{rows}_variance_per_noise", column=column
    )


VARIABLES = [
    _by_table("holdout_bias", "error on held-out rows without added noise"),
    _by_table("holdout_variance_per_noise", "error on held-out rows per unit noise variance"),
    _error("holdout", "mean squared error on the held-out rows", column=6),
    _by_group("group_bias", "a group's error without added noise"),
    _by_group("group_variance_per_noise", "a group's error per unit noise variance"),
    _error("group", "mean squared error on a group's rows", column=8),
    _by_table("unseen_bias", "error on unseen rows without added noise"),
    _by_table("unseen_variance_per_noise", "error on unseen rows per unit noise variance"),
    _error("unseen", "mean squared error on the rows that the trial did not train on", column=9),
    _by_group("unseen_group_bias", "error on a group's unseen rows without noise"),
    _by_group("unseen_group_variance_per_noise", "error on a group's unseen rows per unit noise variance"),
    _error("unseen_group", "mean squared error on a group's rows that the trial did not train on", column=10),
]
