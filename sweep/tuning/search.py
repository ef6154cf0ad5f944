"""`sweep.tune`."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from sweep.errors import InputError
from sweep.execution.cluster.forkserver import start_method_kept, warm_up
from sweep.parsing.reading import READING_OPTIONS

if TYPE_CHECKING:
    from distributed import Client

    from sweep.learners.estimator import FiniteRankKRR
    from sweep.store.storage.location import StoreSource
    from sweep.tables import Table
    from sweep.tuning.options import Options

DEFAULT_STORE = "results/tuning"


@start_method_kept()
def tune(
    table: Any,
    target: str | int,
    *,
    store: "StoreSource | None" = DEFAULT_STORE,
    workers: int | None = None,
    client: "Client | str | None" = None,
    progress: bool = True,
    **options: Any,
) -> "FiniteRankKRR":
    """Choose a kernel, rank and ridge by cross-validation, and return the winner fitted to every row.

    `table` is a file or a DataFrame, and `target` names its column to predict. The result predicts from tables with
    the same columns, and has `cv_error_`, `test_error_`, and the whole `search_`. Scores are kept in the folder
    `store` (None keeps nothing), so that the same call resumes. `workers` and `client` are as in `sweep.run`.

    The options of the search are `method` ("grid", "random" or "bayes"), `budget`, `kernels`, `search_rank`,
    `max_rank`, `folds`, `holdout` and `seed`. Those for reading the table are `inputs`, `ignore`, `categories`,
    `missing`, `decimal`, `separator`, `encoding` and `sheet`. Raises InputError for bad input.
    """
    prepared = prepare(table, target, options, local=client is None)
    from sweep.learners.estimator import FiniteRankKRR
    from sweep.tuning.running import run_search

    return FiniteRankKRR.from_search(run_search(*prepared, store, workers, client, progress))


def prepare(source: Any, target: str | int, options: dict[str, Any], local: bool) -> tuple["Table", "Options"]:
    """Check the options and read the table, while local workers import their libraries."""
    if local:
        warm_up()
    from sweep.learners.model import plain
    from sweep.tables import read_table
    from sweep.tuning.options import Options

    if not isinstance(target, str | Integral):
        raise InputError(f"The target is a {type(target).__name__}. Put it in the table, and give its column's name.")
    reading = {name: value for name, value in options.items() if name in READING_OPTIONS}
    checked = Options.parse({key: value for key, value in plain(options).items() if key not in reading})
    return read_table(source, target, **reading), checked
