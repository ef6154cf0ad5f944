"""The function `sweep.tune`, which imports the libraries of a search only once it is called."""

from __future__ import annotations

import sys
import warnings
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
    store: StoreSource | None = DEFAULT_STORE,
    workers: int | None = None,
    client: Client | str | None = None,
    progress: bool = True,
    **options: Any,
) -> FiniteRankKRR:
    """Choose a kernel, rank and ridge by cross-validation, and return the winner fitted to every row.

    Parameters
    ----------
    table : path, DataFrame or dict of arrays
        The table to learn from.
    target : str or int
        The column to predict.
    store : path, URL or None
        The folder where scores are kept, so that the same call resumes. None keeps nothing.
    workers : int, optional
        The number of local worker processes. The default is one for each core.
    client : distributed.Client or str, optional
        A running Dask cluster, or its scheduler's address, to use in place of local workers.
    progress : bool
        Whether to say what was read, and show a progress bar. If not, the notices about the table become warnings.
    **options
        The options for reading the table, which `sweep.tables.Reading` describes, and these for the search:

        - `method`: "grid" (the default), "random" or "bayes".
        - `budget`: how many kernels to try (16).
        - `kernels`: their names ("rbf,matern,laplace,polynomial,linear").
        - `search_rank`: the top rank of every kernel (256).
        - `max_rank`: the top rank of the two finalists (768).
        - `folds`: the number of folds (5).
        - `holdout`: the share of rows that are kept for the test (0.1).
        - `seed`: the seed of the folds, the landmarks and the search (0).

    Returns
    -------
    FiniteRankKRR
        The fitted winner. It predicts from tables with the same columns. Its `cv_error_` and `test_error_` are mean
        squared errors, and its `search_` is the record of the whole search.

    Raises
    ------
    InputError
        If the table or an option is wrong.

    Examples
    --------
    >>> table = {"x": range(40), "y": [x**2 for x in range(40)]}
    >>> model = sweep.tune(table, "y", budget=2, store=None, workers=1, progress=False)
    >>> model.predict([[10]]).round()
    array([100.])
    """
    data, checked = prepare(table, target, options, local=client is None)
    if progress:
        print(data.describe(), file=sys.stderr)
    else:
        for notice in data.notices:
            warnings.warn(notice, stacklevel=3)
    from sweep.learners.estimator import FiniteRankKRR
    from sweep.tuning.running import run_search

    return FiniteRankKRR.from_search(run_search(data, checked, store, workers, client, progress))


def prepare(source: Any, target: str | int, options: dict[str, Any], local: bool) -> tuple[Table, Options]:
    """Check the options and read the table. Meanwhile, `local` workers import their libraries."""
    if local:
        warm_up()
    from sweep.learners.model import with_python_scalars
    from sweep.tables import read_table
    from sweep.tuning.options import Options

    if not isinstance(target, str | Integral):
        raise InputError(f"The target is a {type(target).__name__}. Put it in the table, and give its column's name.")
    reading = {name: value for name, value in options.items() if name in READING_OPTIONS}
    checked = Options.parse({key: value for key, value in with_python_scalars(options).items() if key not in reading})
    return read_table(source, target, encode=checked.takes_vectors, **reading), checked
