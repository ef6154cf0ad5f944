"""A search from start to finish: candidates, finalists, the test rows, and the final fit."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

import numpy as np
from distributed import Client, KilledWorker
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.cluster.connection import connect
from sweep.kernels.base import Features, Kernel
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.model import Recipe
from sweep.store.metadata import ROOT_KEY
from sweep.store.storage.location import Location, StoreSource
from sweep.tables import Table
from sweep.tuning.folds import Split, fit_every_row, squared_test_errors
from sweep.tuning.methods import METHODS, best_of_each_family
from sweep.tuning.options import Options
from sweep.tuning.outcome import Errors, Search
from sweep.tuning.space import families
from sweep.tuning.trials import Journal, Scorer, Trial

FINALISTS = 2
"""Rougher kernels gain more from rank, so the leader at a low rank is not always the leader at a high one."""


def run_search(
    table: Table,
    options: Options,
    store: StoreSource | None,
    workers: int | None,
    client: Client | str | None,
    progress: bool,
) -> Search:
    location = None if store is None else Location.of(store)
    if location and location.read(ROOT_KEY) is not None:
        raise InputError(f"{location} is a Zarr store. Give the search's scores a folder of their own with --store.")
    split = Split.draw(table.inputs, table.labels, options.folds, options.holdout, options.seed)
    journal = Journal(location, table.digest, split)
    with (
        connect(workers, client) as client,
        _explaining_lost_work(),
        tqdm(
            total=1 + options.budget + FINALISTS, unit="trial", disable=None if progress else True, leave=False
        ) as bar,
    ):
        scorer = Scorer(client, split, journal, bar)
        linear = _score_candidates(scorer, options, *split.inputs.shape)
        contenders = scorer.trials if Linear.name in options.kernels else scorer.trials[1:]
        winner = min(contenders, key=lambda trial: trial.cv_error)
        if not np.isfinite(winner.cv_error):
            raise RunError("No candidate has a finite error. Check the table for extreme values, or try other kernels.")
        tests = [scorer.submit(squared_test_errors, trial.best) for trial in (winner, linear)]
        model, squares, linear_squares = scorer.gather([scorer.submit(fit_every_row, winner.best), *tests])
    return Search(
        options=options,
        trials=scorer.trials,
        resumed=scorer.resumed,
        winner=winner,
        errors=Errors.of(winner.cv_error, squares, split),
        baselines={"linear": Errors.of(linear.cv_error, linear_squares, split), "mean": Errors.of_the_mean(split)},
        folds=split.folds,
        model=model,
        schema=table.schema,
    )


def _score_candidates(scorer: Scorer, options: Options, rows: int, columns: int) -> Trial:
    """Score the linear model, which it returns, then the method's candidates, then the finalists."""
    top = min(options.max_rank, rows)
    low = min(options.search_rank, top)

    def score(functions: list[Kernel], rank: int, features: Features = "nystroem") -> list[Trial]:
        shared = {"features": features, "rank": rank, "random_state": options.seed}
        return scorer.score([Recipe.parse({"function": function, **shared}) for function in functions])

    # The principal axes of very many columns cost far more than landmarks do.
    (linear,) = score([Linear()], min(columns, top), "eigen" if columns <= top else "nystroem")
    if space := families(options.kernels, columns, low):
        search = METHODS[options.method]
        search(space, options.budget, options.seed, lambda batch: [trial.cv_error for trial in score(batch, low)])
        if top > low:
            ranked = sorted(scorer.trials[1:], key=lambda trial: trial.cv_error)
            score(best_of_each_family(trial.candidate.function for trial in ranked)[:FINALISTS], top)
    return linear


@contextmanager
def _explaining_lost_work() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, CancelledError, MemoryError):
        raise RunError(
            "A worker died or ran out of memory. Run the search again to resume it, with fewer workers or a lower "
            "max_rank if memory is short."
        ) from None
